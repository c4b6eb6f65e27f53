"""Who built a scope, and whether a review comes from someone else."""

from collections.abc import Iterable, Iterator

from xledger.ledger.authority.persons import OPERATOR
from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.lease.owners import DRIVE, labelled
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof.basis import RUN_POINTER
from xledger.ledger.review.events import Review
from xledger.ledger.scope import events
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.notes import BY_POLICY, BY_PROMPT, PERSON, REVIEWER, TAKEN_FROM
from xledger.ledger.store.stream import Stream


class Party(NamedTuple):
    actor: str | None
    session: str | None
    person: str | None

    @property
    def names(self) -> set[str]:
        """Empty for a caller who gave no name."""
        return {name for name in self if name and name != OPERATOR}

    def __str__(self) -> str:
        return labelled(self.person if self.person and self.actor == OPERATOR else self.actor or "")


def party_of(event: Event) -> Party:
    return Party(event.actor, event.session, (event.authority or {}).get(PERSON))


def builders(history: Iterable[Stream[Scope]], review: Review) -> list[Party]:
    """Those who held the scope and did not hand it on, recorded a build, or first gave a test for a criterion.

    So neither a lead who only starts work for someone else is among them, nor a reviewer who runs a test again.
    """
    holders: list[Party] = []
    first_tests: dict[str, Party] = {}
    for event, payload in _payloads(history):
        match payload:
            case events.Claimed() if TAKEN_FROM not in (event.authority or {}):
                holders[-1:] = [party_of(event)]
            case events.Activated() | events.Claimed():
                holders.append(party_of(event))
            case events.EvidenceRecorded() if payload.kind == "test" or payload.pointer.startswith(RUN_POINTER):
                first_tests.setdefault(payload.item, party_of(event))
    return list(dict.fromkeys([*holders, *map(party_of, review.builds), *first_tests.values()]))


def dependence(reviewer: Party, built_by: Iterable[Party]) -> str | None:
    """Why a review by this party is not independent. None if it is."""
    if all(name.startswith(DRIVE) for name in reviewer.names):
        return "gave no name, so it may be the builder"
    return "built it" if any(reviewer.names & each.names for each in built_by) else None


def self_review(history: Iterable[Stream[Scope]], review: Review) -> str | None:
    """Why the standing pass is not independent. `drive`'s reviewer is, if the builder did not choose it."""
    event = review.reviewed
    if not (event and review.latest and review.latest.outcome == "passed"):
        return None
    if (event.authority or {}).get(REVIEWER) in (BY_POLICY, BY_PROMPT):
        return None
    return dependence(party_of(event), builders(history, review))


def require_independent(scope: Scope, cause: str | None, who: str) -> None:
    if cause:
        message = f"{scope.name} needs a review by someone who did not build it, and {who} {cause}."
        review = command("review:record", scope.name, "--file", "VERDICT.json", "--actor", "NAME")
        raise GateRefusal("self-review", message, f"Ask someone else to review it, in a session of their own: {review}")


def _payloads(history: Iterable[Stream[Scope]]) -> Iterator[tuple[Event, object]]:
    return ((event, stream.subject.payload(event)) for stream in history for event in stream)
