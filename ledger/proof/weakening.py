"""Finding the edits that made a scope ask for less after it was accepted.

Nothing here can tell a better wording from a weaker one, so any rewording counts. Adding never does.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xledger.ledger.errors import GateRefusal
from xledger.ledger.finding import finding_id, to_acknowledge
from xledger.ledger.proof.basis import is_cancelled
from xledger.ledger.scope import departures, events
from xledger.ledger.scope.criteria import criteria, stated_clauses
from xledger.ledger.scope.evidence_gate import is_test
from xledger.ledger.scope.file_state import is_redacted
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream

KIND = "criteria-weakened"

Demand = tuple[str, ...]
"""One thing that a brief asks for. The first two words say of which criterion or command."""


class Weakening(NamedTuple):
    event: Event
    lost: dict[Demand, str]
    """What the brief no longer asked for, each with the words for its loss."""

    @property
    def id(self) -> str:
        return finding_id(KIND, self.event)

    @property
    def message(self) -> str:
        # A criterion that has gone takes its check with it, which needs no words of its own.
        first_of_each = {demand[:2]: words for demand, words in reversed(self.lost.items())}
        return "; ".join(reversed(first_of_each.values()))

    def is_mended(self, scope: Scope | None) -> bool:
        return scope is not None and self.lost.keys() <= _kept(scope)


def weakenings(history: Sequence[Stream[Scope]]) -> Iterator[Weakening]:
    """`history` is the scope's stream under each name that it has had, oldest first."""
    was_accepted = False
    for stream in history:
        acceptances = _acceptances(stream)
        if acceptances or was_accepted:
            drafts = set() if was_accepted else set.intersection(*(stream.ancestry([each]) for each in acceptances))
            yield from filter(None, (_weakening(stream, event) for event in stream if event.id not in drafts))
        was_accepted = was_accepted or bool(acceptances)


def require_none(scope: Scope, standing: Sequence[Weakening]) -> None:
    """`standing` is the weakenings that are neither mended nor acknowledged."""
    if standing:
        lines = [f"Cannot complete {scope.name}: it asks for less than when it was accepted."]
        acknowledge = (to_acknowledge(each.id) for each in standing)
        fix = "\n".join([f"Put that back in {scope.place.path}, or ask a person to accept the change:", *acknowledge])
        message = "\n".join([*lines, *(f"  {each.message}" for each in standing)])
        raise GateRefusal(KIND, message, fix, findings=[each.id for each in standing])


def _acceptances(stream: Stream[Scope]) -> list[str]:
    """The events that first took it into work. There are several if several branches did."""
    first: list[str] = []
    accepted: set[str] = set()
    for event in stream:
        if accepted.intersection(event.parents):
            accepted.add(event.id)
        elif (scope := stream.at((event.id,))) and scope.folder not in ("proposed", "cancelled"):
            accepted.add(event.id)
            first.append(event.id)
    return first


def _weakening(stream: Stream[Scope], event: Event) -> Weakening | None:
    payload, after = stream.subject.payload(event), stream.at((event.id,))
    if not (isinstance(payload, events.Authored) and after) or events.is_inherited(event) or is_redacted(stream, after):
        return None
    if isinstance(payload, events.Migrated):  # it changes the text, and says the same
        return None
    asked = _added_by_sides(stream, event) if isinstance(payload, events.Resolved) else _asked_before(stream, event)
    kept = _kept(after) if asked else set()
    lost = {demand: words for demand, words in asked.items() if demand not in kept}
    return Weakening(event, lost) if lost else None


def _asked_before(stream: Stream[Scope], event: Event) -> dict[Demand, str]:
    before = stream.at(event.parents)
    if before is None and event.parents:  # it was removed, and this brings it back
        before = stream.at(stream.heads_of(departures.before_departures(stream, event.parents)))
    return _demands(before) if before else {}


def _added_by_sides(stream: Stream[Scope], resolution: Event) -> dict[Demand, str]:
    """What a resolution could drop by choosing a side. What a side had dropped itself is a weakening of that side."""
    if len(resolution.parents) < 2:
        return {}
    shared = stream.at(stream.heads_of(set.intersection(*(stream.ancestry([each]) for each in resolution.parents))))
    if shared is None:  # two scopes had one name, and both are kept
        return {}
    sides, old = filter(None, (stream.at((each,)) for each in resolution.parents)), _demands(shared)
    return {demand: words for side in sides for demand, words in _demands(side).items() if demand not in old}


def _kept(scope: Scope) -> set[Demand]:
    """Its demands, and the clauses that its items stand for."""
    items = (each for each in criteria(scope.brief) if not is_cancelled(scope, each))
    return {*_demands(scope), *(("clause", text) for each in items for text in (each.title, each.clause))}


def _demands(scope: Scope) -> dict[Demand, str]:
    demands: dict[Demand, str] = {}
    for each in criteria(scope.brief):
        if is_cancelled(scope, each):
            continue
        named = f"item {each.label} ({each.title})"
        demands["item", each.wording] = f"{named} was reworded, cancelled or deleted"
        if each.clause:
            demands["item", each.wording, "clause", each.clause] = f"the clause of {named} was reworded or deleted"
        if each.check:
            demands["item", each.wording, "check", each.check] = f"{named} lost its check: {each.check}"
        if is_test(each):
            demands["item", each.wording, "test"] = f"{named} no longer asks for a test"
    if not scope.brief.items():  # then its clauses are all that it asks for
        for number, text in stated_clauses(scope.brief).items():
            demands["clause", text] = (
                f"clause {number} ({text}) was deleted, or has no item with the id clause.{number}"
            )
    for line in scope.brief.acceptance_commands:
        demands["command", line] = f"an acceptance command was changed or deleted: {line}"
    return demands
