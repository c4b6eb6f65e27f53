"""Finding the edits that made a scope ask for less after it was accepted.

Nothing here can tell a better wording from a weaker one, so any rewording counts. Adding never does.
"""

from collections.abc import Iterator, Sequence

from xledger.ledger.errors import GateRefusal
from xledger.ledger.finding import finding_id, to_acknowledge
from xledger.ledger.named_tuple import NamedTuple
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
        if was_accepted:
            yield from filter(None, (_weakening(stream, event) for event in stream))
        elif accepted := _accepted(stream):
            was_accepted = True
            yield from _since_acceptance(stream, accepted)


def require_none(scope: Scope, standing: Sequence[Weakening]) -> None:
    """`standing` is the weakenings that are neither mended nor acknowledged."""
    if standing:
        lines = [f"Cannot complete {scope.name}: it asks for less than when it was accepted."]
        acknowledge = (to_acknowledge(each.id) for each in standing)
        fix = "\n".join([f"Put that back in {scope.place.path}, or ask a person to accept the change:", *acknowledge])
        message = "\n".join([*lines, *(f"  {each.message}" for each in standing)])
        raise GateRefusal(KIND, message, fix, findings=[each.id for each in standing])


def _accepted(stream: Stream[Scope]) -> set[str]:
    """The events that took it into work, on any branch, and all that build on those."""
    found: set[str] = set()
    for event in stream:
        if found.intersection(event.parents) or _is_in_work(stream.at((event.id,))):
            found.add(event.id)
    return found


def _is_in_work(scope: Scope | None) -> bool:
    return scope is not None and scope.folder not in ("proposed", "cancelled")


def _since_acceptance(stream: Stream[Scope], accepted: set[str]) -> Iterator[Weakening]:
    """An edit of the proposal, on a branch that had not seen it accepted, can only lose what the accepted work had."""
    first = (each for each in accepted if accepted.isdisjoint(stream.events[each].parents))
    drafts = stream.shared_by(first)
    for found in filter(None, (_weakening(stream, event) for event in stream if event.id not in drafts)):
        if found.event.id in accepted:
            yield found
            continue
        had = {demand for each in accepted if (scope := stream.at((each,))) for demand in _demands(scope)}
        if lost := {demand: words for demand, words in found.lost.items() if demand in had}:
            yield Weakening(found.event, lost)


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
    shared = stream.at(stream.heads_of(stream.shared_by(resolution.parents)))
    sides = list(filter(None, (stream.at((each,)) for each in resolution.parents)))
    if shared is None or any(map(shared.is_other_than, sides)):  # two scopes had one name, and both are kept
        return {}
    old = _demands(shared)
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
