"""Triage decisions as Directive's log, and the queue that they rank."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from xledger.ledger import triage
from xledger.ledger.store.stream import Stream
from xledger.projections.tables import Rows

GROUPS = ("ORPHAN", "RESUME", "URGENT", "untriaged", "other", "BLOCKED")

_BY_DECISION = {None: "untriaged", "resume-eligible": "RESUME", "needs-ac": "URGENT"}


class Cached(NamedTuple):
    repo: str
    number: int
    state: str
    labels: str
    """One to a line."""
    created_at: str


class Queued(NamedTuple):
    group: int
    label: int
    rank: float
    created_at: str
    repo: str
    number: int


def rows(stream: Stream[triage.Triage]) -> Rows:
    standing, issue = triage.latest(stream.state), str(triage.issue_of(stream.name))
    found = stream.state or ()
    return {
        "candidates": [
            (r.sort_key, issue, r.fields["decision"] if r.fields is standing else None, r.line) for r in found
        ]
    }


def lines(db: Connection) -> list[str]:
    return [line for (line,) in db.execute("SELECT line FROM candidates ORDER BY sort_key")]


def standing(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT issue, standing FROM candidates WHERE standing > ''"))


def tally(db: Connection, cached: Iterable[Cached]) -> Counter[str]:
    """The open issues by decision."""
    decisions = standing(db)
    return Counter(
        decisions.get(f"{repo}#{number}", "untriaged") for repo, number, state, *_ in cached if state == "open"
    )


def queue(db: Connection, cached: Iterable[Cached], ranking: Sequence[str]) -> list[Queued]:
    """By group, then by the earliest ranking label, then by the rank of its scope, then oldest first."""
    query = """
        SELECT target, status, rank FROM scopes JOIN scope_links USING (stream)
        WHERE folder IN ('proposed', 'pending', 'active') AND kind = 'issue' ORDER BY folder DESC
    """
    scopes = {target: (status, rank) for target, status, rank in db.execute(query)}
    decisions, places = standing(db), {label.casefold(): place for place, label in reversed(list(enumerate(ranking)))}
    found = []
    for repo, number, state, labels, created_at in cached:
        status, rank = scopes.get(f"{repo}#{number}") or scopes.get(f"#{number}") or (None, None)
        if group := _group(state, status, decisions.get(f"{repo}#{number}")):
            label = _earliest(labels, places) if places else 0
            found.append(
                Queued(GROUPS.index(group), label, float("inf") if rank is None else rank, created_at, repo, number)
            )
    return sorted(found)


def _group(state: str, status: str | None, decision: str | None) -> str | None:
    if state != "open":
        return "ORPHAN" if status in ("running", "blocked") else None
    return {"running": "RESUME", "blocked": "BLOCKED"}.get(status or "") or _BY_DECISION.get(decision, "other")


def _earliest(labels: str, places: Mapping[str, int]) -> int:
    return min(places.get(label, 10**6) for label in labels.casefold().split("\n"))
