"""The table of triage decisions, from which come Directive's log of them and the order of the queue."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from sqlite3 import Connection

import orjson

from xledger.ledger import triage
from xledger.ledger.formats.exact_json import normal
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.stream import Stream
from xledger.projections.tables import Rows

GROUPS = ("ORPHAN", "RESUME", "URGENT", "untriaged", "other", "BLOCKED")

_GROUP_BY_STATUS: dict[str | None, str] = {"running": "RESUME", "blocked": "BLOCKED"}
_GROUP_BY_DECISION = {None: "untriaged", "resume-eligible": "RESUME", "needs-ac": "URGENT"}
_NO_RANKING_LABEL = 10**6
_NO_RANK = float("inf")


class Cached(NamedTuple):
    """What the queue needs to know of a cached issue. The cache gives plain tuples in this order, for speed."""

    repo: str
    number: int
    state: str
    labels: str
    """One to a line."""
    created_at: str


class Queued(NamedTuple):
    """An issue in the queue. The fields are in the order that the queue is sorted by."""

    group: int
    """An index into `GROUPS`."""
    label: int
    """The position of its best label among the policy's ranking labels."""
    surplus: float
    """How far its kind of work is ahead of its target."""
    rank: float
    """The rank of its scope."""
    created_at: str
    repo: str
    number: int


class Steering(NamedTuple):
    """What the policy's rules say of the queue. They never move an issue whose scope is active."""

    groups: Mapping[str, str | None] = {}
    """By `owner/name#7`, the group of an issue that they move. None takes it out."""
    deficit: Callable[[list[str]], float] | None = None
    """Given an issue's labels."""


def rows(stream: Stream[triage.Triage]) -> Rows:
    """A row for each line of the log. Only the row of the decision that stands has a value in `standing`."""
    latest, issue = triage.latest(stream.state), str(triage.issue_of(stream.name))
    return {
        "candidates": [
            (row.sort_key, issue, row.fields["decision"] if row.fields is latest else None, row.line)
            for row in stream.state or ()
        ]
    }


def log_lines(db: Connection) -> list[str]:
    return [line for (line,) in db.execute("SELECT line FROM candidates ORDER BY sort_key")]


def standing(db: Connection) -> dict[str, str]:
    """The decision that stands on each issue, by `owner/name#7`."""
    return dict(db.execute("SELECT issue, standing FROM candidates WHERE standing > ''"))


def deferrals(db: Connection) -> dict[str, str]:
    """The condition on which each deferred issue comes back, if it has one."""
    query = "SELECT issue, line FROM candidates WHERE standing = 'defer' AND line LIKE '%resume_on%'"
    return {issue: orjson.loads(normal(line)).get("resume_on") or "" for issue, line in db.execute(query)}


def folders_by_issue(db: Connection) -> dict[str, str]:
    """The folder of each issue's scope. If it has several, an active one wins."""
    query = (
        "SELECT target, folder FROM scopes JOIN scope_links USING (stream) WHERE kind = 'issue' ORDER BY folder DESC"
    )
    return dict(db.execute(query))


def tally(db: Connection, cached: Iterable[Cached], steering: Steering) -> Counter[str]:
    """How many open issues have each decision. Those that the rules keep out of the queue are not counted."""
    decisions = standing(db)
    names = (f"{repo}#{number}" for repo, number, state, *_ in cached if state == "open")
    return Counter(decisions.get(each, "untriaged") for each in names if steering.groups.get(each, True))


def queue(db: Connection, cached: Iterable[Cached], ranking_labels: Sequence[str], steering: Steering) -> list[Queued]:
    scopes, decisions = _open_scopes_by_issue(db), standing(db)
    positions: dict[str, int] = {}
    for position, name in enumerate(ranking_labels):
        positions.setdefault(name.casefold(), position)
    found = []
    for repo, number, state, labels, created_at in cached:
        name = f"{repo}#{number}"
        status, rank = scopes.get(name) or scopes.get(f"#{number}") or (None, _NO_RANK)
        group = _group(state, status, decisions.get(name))
        if group := group if status in _GROUP_BY_STATUS else steering.groups.get(name, group):
            surplus = -steering.deficit(labels.split("\n")) if steering.deficit else 0
            label = _earliest_label(labels, positions) if positions else 0
            found.append(Queued(GROUPS.index(group), label, surplus, rank, created_at, repo, number))
    return sorted(found)


def _open_scopes_by_issue(db: Connection) -> dict[str, tuple[str, float]]:
    """The status and the rank of each issue's scope. If it has several, the order lets the furthest along win."""
    query = """
        SELECT target, status, rank FROM scopes JOIN scope_links USING (stream)
        WHERE folder IN ('proposed', 'pending', 'active') AND kind = 'issue' ORDER BY folder DESC
    """
    return {issue: (status, _NO_RANK if rank is None else rank) for issue, status, rank in db.execute(query)}


def _group(issue_state: str, scope_status: str | None, decision: str | None) -> str | None:
    """None for an issue that does not belong in the queue."""
    if issue_state != "open":
        return "ORPHAN" if scope_status in ("running", "blocked") else None
    return _GROUP_BY_STATUS.get(scope_status) or _GROUP_BY_DECISION.get(decision, "other")


def _earliest_label(labels: str, positions: Mapping[str, int]) -> int:
    return min(positions.get(label, _NO_RANKING_LABEL) for label in labels.casefold().split("\n"))
