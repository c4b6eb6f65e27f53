"""Resolving a conflict in favour of one of its sides."""

from collections import defaultdict
from functools import partial
from itertools import combinations

from xledger.ledger.errors import Refusal, command
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.events import Resolved
from xledger.ledger.scope.evidence_gate import judgements
from xledger.ledger.scope.merge import merge
from xledger.ledger.scope.state import Conflict, Creation, Scope
from xledger.ledger.store.event import Event, Heads
from xledger.ledger.store.stream import Stream


class Settled(NamedTuple):
    scope: Scope
    resolved: Resolved
    heads: Heads
    """The ends of the sides that are this scope's."""


def sides(stream: Stream[Scope]) -> list[Event]:
    """The last event of each side."""
    conflicts = stream.state.conflicts if stream.state else ()
    return [stream.events[head] for head in sorted({head for each in conflicts for head in _parties(stream, each)})]


def _parties(stream: Stream[Scope], conflict: Conflict) -> Heads:
    """Where three heads or more were merged, the conflict names only two of them, and one may stand for several."""

    def disputes(pair: Heads) -> bool:
        both = stream.merged(pair)
        return both is not None and Conflict(conflict.field, pair) in both.conflicts

    points = (stream.subject.surviving(stream, point) for point in stream.points())
    merges = (point for point in points if len(point) > 2 and {*conflict.heads} <= {*point})
    rivals = {head for point in merges for pair in combinations(point, 2) if disputes(pair) for head in pair}
    return (*rivals,) or conflict.heads


def resolve(stream: Stream[Scope], keep: str, reason: str | None = None) -> dict[str, Settled]:
    """The outcome of resolving a conflict for the side that holds the event `keep`, by the stream that each goes to.

    Changes that do not conflict are kept from every side. If a losing side is another scope that happens to have the
    same name, it moves to a new stream.
    """
    now = stream.state
    if now is None or not now.conflicts:
        return {}
    ancestries = {side.id: stream.ancestry([side.id]) for side in sides(stream)}
    chosen = [side for side, ancestry in ancestries.items() if any(each.startswith(keep) for each in ancestry)]
    if len(chosen) != 1:
        choices = "\n".join(command("ledger:resolve", stream.name, "--keep", side[:12]) for side in ancestries)
        raise Refusal("not-a-side", f"{keep} is not an event of exactly one side of the conflict.", choices)
    others = [side for side in ancestries if side not in chosen]

    def won_by(winner: str) -> Scope | None:
        order = [winner, *_earlier_losers(stream, [winner]), *(side for side in ancestries if side != winner)]
        return stream.merged(order, partial(merge, ours_is_chosen=True))

    settled = won_by(chosen[0])
    assert settled is not None
    resolved, own = {}, [chosen[0]]
    for heads in _by_creation(stream, others).values():
        other = stream.merged([*heads, *_earlier_losers(stream, heads)])
        if other and other.is_other_than(settled):
            resolved[_other_name(stream, other.head)] = Settled(other, settling(other, other.head, reason), (*heads,))
        else:
            own += heads
    if not resolved and stream.heads_of(ancestries) != stream.heads:
        # Other work is kept, also what was done since. Only where the brief still shows a losing side does it change.
        kept, settled = settled, now
        for loser in others:
            settled = merge(won_by(loser), settled, kept, ours_is_chosen=True)
    settled = _reopen_items_closed_by_ending(settled if resolved else settled._replace(unproven=now.unproven))
    return {stream.name: Settled(settled, settling(settled, chosen[0], reason), (*own,)), **resolved}


def earlier_copies(stream: Stream[Scope]) -> list[str]:
    """The names that earlier resolutions gave to scopes that are in dispute over this name again.

    Only those count whose work the next resolution takes along.
    """
    by_creation = _by_creation(stream, [side.id for side in sides(stream)])
    # With several sides to one scope, the resolution chooses among them, and what it takes along depends on the choice.
    alone = (heads for heads in by_creation.values() if len(heads) == 1)
    return [_other_name(stream, head) for heads in alone for head in _earlier_losers(stream, heads)]


def _by_creation(stream: Stream[Scope], heads: list[str]) -> dict[Creation | None, list[str]]:
    """The heads, grouped by which of the scopes under this name each belongs to."""
    found = defaultdict[Creation | None, list[str]](list)
    for head in heads:
        if scope := stream.at((head,)):
            found[scope.creation].append(head)
    return found


def _earlier_losers(stream: Stream[Scope], heads: list[str]) -> list[str]:
    """The points at which the scope of these heads lost this name before. One in conflict with them is left out."""
    scope, found = stream.at((heads[0],)), list[str]()
    for event in (each for each in stream if each.type == Resolved.TYPE):
        kept = stream.at((event.id,))
        if not (scope and kept and kept.is_other_than(scope)):
            continue
        for parent in event.parents:
            is_same_scope = (loser := stream.at((parent,))) and loser.creation == scope.creation
            if is_same_scope and (both := stream.merged([*heads, *found, parent])) and not both.conflicts:
                found.append(parent)
    return found


def _other_name(stream: Stream[Scope], head: str) -> str:
    return f"{stream.name[:230]}-{head[:6]}"


def _reopen_items_closed_by_ending(scope: Scope) -> Scope:
    """Reopen the items that the losing side closed by failing or cancelling the scope.

    If the scope is completed and a criterion is now unmet, it counts as not having passed the gate. One that the merge
    added leaves it only unproven, since nobody went past a gate.
    """
    brief = scope.brief.draft()
    closed_by_ending = [
        each
        for each in criteria(brief)
        if scope.is_open(each) and each.item.status in scope.closed_by_ending - {scope.status}
    ]
    for each in closed_by_ending:
        each.item.fields["status"] = scope.status if scope.status in scope.closed_by_ending else "pending"
    scope = scope._replace(brief=brief) if closed_by_ending else scope
    unmet = {each.criterion.key for each in judgements(scope) if not each.met}
    return scope._replace(gated=False) if scope.status == "completed" and unmet - scope.left_unproven() else scope


def settling(scope: Scope, keep: str, reason: str | None) -> Resolved:
    """The event that makes `scope` the outcome of a conflict."""
    holder, creation = scope.holder and (*scope.holder,), scope.creation and (*scope.creation,)
    authored = scope.brief.text, scope.place.directory, scope.place.suffix, scope.status, reason
    return Resolved(*authored, keep, scope.gated, holder, creation)
