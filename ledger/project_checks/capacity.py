"""The mix of work against the targets of policy `capacityAllocation`."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.issue_rules.predicates import has_labels
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Scope
from xledger.ledger.swarm.stories import kind_of
from xledger.ledger.times import before, instant

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import CapacityAllocation

UNASSIGNED = "unassigned"
_TOLERATED_DEFICIT = 1.0


class Piece(NamedTuple):
    scope: Scope
    has_children: bool


class Bucket(NamedTuple):
    id: str
    target: float
    forward: float
    """What is pending or active."""
    backward: float
    """What was completed in the window."""
    deficit: float
    """How much more it should have had. A positive one means that it is starved."""
    rework: float
    cost: float


class Mix(NamedTuple):
    buckets: list[Bucket]
    unit: str
    classified: int
    """How many completions in the window name their bucket."""
    stale_epics: list[str]
    """Those that count by an estimate, and have not been touched for `epicStalenessDays`."""

    def starved(self, allocation: "CapacityAllocation") -> list[Bucket]:
        """None while the sample is too small to say."""
        is_enough = self.classified >= allocation["minSampleSize"]
        return [each for each in self.buckets if is_enough and each.deficit > _TOLERATED_DEFICIT]


def bucket_for(labels: Sequence[str], allocation: "CapacityAllocation") -> str | None:
    matching = (e["id"] for e in allocation["buckets"] if e.get("match") and has_labels(e["match"]["labels"], labels))
    return next(matching, allocation["defaultBucket"])


def window_start(allocation: "CapacityAllocation", now: datetime) -> datetime:
    return before(now, timedelta(days=allocation["window"] or 0))


def mix(pieces: Iterable[Piece], allocation: "CapacityAllocation", now: datetime) -> Mix:
    start, forward, backward = window_start(allocation, now), list[Piece](), list[Piece]()
    for piece in pieces:
        completed_at = instant(_metadata(piece).get("completedAt"))
        if piece.scope.folder in IN_PROGRESS:
            forward.append(piece)
        elif piece.scope.folder == "completed" and completed_at and start <= completed_at <= now:
            backward.append(piece)
    classified = [each for each in backward if _metadata(each).get("capacityBucket")]
    by_cost = allocation["unit"] == "cost" and 2 * sum(bool(_cost(each)) for each in classified) >= len(classified) > 0

    def weight(some: Iterable[Piece]) -> float:
        return round(sum(_cost(each) if by_cost else _count(each, allocation) for each in some), 4)

    def name(piece: Piece) -> str:
        return text_of(_metadata(piece).get("capacityBucket")) or allocation["defaultBucket"] or UNASSIGNED

    targets, total, buckets = {each["id"]: each["target"] for each in allocation["buckets"]}, weight(backward), []
    for bucket in dict.fromkeys([*targets, *sorted(map(name, forward + backward))]):
        coming, done = ([each for each in some if name(each) == bucket] for some in (forward, backward))
        target, rework = targets.get(bucket, 0), weight(filter(_is_rework, done))
        deficit = round(target * total - weight(done), 4)
        buckets.append(Bucket(bucket, target, weight(coming), weight(done), deficit, rework, sum(map(_cost, done))))
    untouched_since = before(now, timedelta(days=allocation["epicStalenessDays"]))
    estimated = (each.scope for each in forward if _is_estimated(each))
    stale = [each.name for each in estimated if (each.brief.stamped_at() or now) < untouched_since]
    return Mix(buckets, "cost" if by_cost else "vbrief-count", len(classified), stale)


def _metadata(piece: Piece) -> Object:
    return piece.scope.brief.metadata


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e15 else None


def _cost(piece: Piece) -> float:
    return _number(_metadata(piece).get("cost")) or 0


def _is_estimated(piece: Piece) -> bool:
    return not piece.has_children and kind_of(piece.scope, has_children=False) != "story"


def _count(piece: Piece, allocation: "CapacityAllocation") -> float:
    """A parent weighs nothing, since its children are counted."""
    if not _is_estimated(piece):
        return int(kind_of(piece.scope, has_children=piece.has_children) == "story")
    stated = _number(_metadata(piece).get("estimatedChildren"))
    return allocation["defaultEpicEstimate"] if stated is None else stated


def _is_rework(piece: Piece) -> bool:
    return _metadata(piece).get("rework") is True or _metadata(piece).get("outcome") == "rework"
