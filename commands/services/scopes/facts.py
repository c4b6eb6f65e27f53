"""Loading the facts that the gates ask about, from the ledger and the checkout.

Most transitions meet no review, token, signature or dependency, so the code for each is imported only if one does.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from xledger.commands.services.scopes.lookup import relatives
from xledger.commands.work import scan
from xledger.commands.work.local import leases, snapshots
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats.paths import IN_PROGRESS, PROJECT_DEFINITION, is_safe, stem_of
from xledger.ledger.gates import judged_criteria
from xledger.ledger.lease.gate import Lease
from xledger.ledger.lifecycle import REPLAYED
from xledger.ledger.policy.defaults import FAIL_CLOSED
from xledger.ledger.scope import same_name
from xledger.ledger.scope.criteria import DISPOSITION
from xledger.ledger.scope.evidence_gate import Judgement, Signed, judgements
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import log, notes
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.stream import Stream
from xledger.projections.read import scopes

if TYPE_CHECKING:
    from xledger.commands.services.work_digest import Work
    from xledger.ledger.handoff.events import Handoff
    from xledger.ledger.policy.fields import Policy
    from xledger.ledger.project_checks.invariants import Modules
    from xledger.ledger.review.events import Bound, Review


class CurrentFacts:
    """The facts as they are now, this unit of work's own events included. `ledger/gates.py` describes each."""

    def __init__(self, work: UnitOfWork, adding: int = 1) -> None:
        self.work, self.caller, self.now, self.adding = work, work.caller, work.now, adding

    @property
    def policy(self) -> "Policy":
        return self.work.policy

    @property
    def signers(self) -> str | None:
        from xledger.commands.services import signatures

        return signatures.allowed_signers(self.work.project)

    def lease(self) -> Lease | None:
        return leases.current(self.work.project)

    def in_progress(self) -> int:
        """Scopes that were added or moved by hand count at once, and so do those that this command has moved."""
        db = self.work.db
        moved = (each.state for each in self.work.changed_streams() if kind_of(each.name) == "scope")
        now = scan.unrecorded_folders(self.work.project, IN_PROGRESS) | {e.name: e.folder for e in moved if e}
        recorded = sum(scopes.count_in(db, folder) for folder in IN_PROGRESS)
        return recorded + sum((now[name] in IN_PROGRESS) - (scopes.folder_of(db, name) in IN_PROGRESS) for name in now)

    def modules(self) -> "Modules":
        from xledger.ledger.project_checks.invariants import modules_in

        definition = self.work.briefs.in_file(PROJECT_DEFINITION)
        return modules_in(definition.brief if definition else None)

    def memory(self) -> str:
        from xledger.commands.services.project_memory import scan as scan_memory

        return scan_memory(self.work).standing

    def dependencies(self, scope: Scope) -> dict[str, Scope | None]:
        from xledger.projections.read import queue

        names = (queue.named(self.work.db, stem_of(each)) for each in scope.brief.dependencies)
        return {name: self.work.briefs.in_file(name) if is_safe(name) else None for name in names}

    def elsewhere(self, name: str) -> tuple[str, str] | None:
        from xledger.commands.work.standing.places import Places

        scope = self.work.briefs.peek(name)
        here = scope and self.work.briefs.in_file(name)
        if scope is None or (here and here.status == scope.status):
            return None
        return scope.status, str(Places(self.work.project).of_stream(name) or "another branch")

    def needs(self, name: str) -> list[str]:
        from xledger.projections.read import queue

        return queue.needs(self.work.db, name)

    def milestones(self, scope: Scope) -> Iterator[tuple[Scope, list[Scope]]]:
        return ((each, relatives(self.work, each, "child")) for each in relatives(self.work, scope, "parent"))

    def review(self, scope: Scope) -> "Review | None":
        if not self.work.has_events(name := f"review/{scope.first_name}"):
            return None
        stream = self.work.with_team(name)
        stream.require_known()
        return stream.state

    def authorization(self, milestone: Scope) -> "Review | None":
        stream = self.work.in_checkout(f"review/{milestone.first_name}")
        stream.require_known()
        return stream.state

    def is_current(self, review: "Review", judged: "Bound") -> bool:
        return self.files.is_current(review, judged)

    @cached_property
    def files(self) -> "Work":
        from xledger.commands.services.work_digest import Work

        return Work(self.work.project)

    def history(self, scope: Scope) -> list[Stream[Scope]]:
        streams = self.work.briefs.as_found_by_gates
        return same_name.history(scope, streams, streams(scope.name))

    def is_acknowledged(self, finding: str) -> bool:
        from xledger.commands.services import signatures

        found = signatures.acknowledgement(self.signers, self.work.with_team(name := f"finding/{finding}"))
        if found:
            self.work.bring(name)  # a gate relies on it, so it has to travel with this change
        return found is not None

    def notes(self, scope: Scope, actions: Iterable[str]) -> dict[str, str]:
        """What the gates of these actions rested on, for the audit. Under the defaults that is mostly nothing."""
        if not (replayed := set(actions) & set(REPLAYED)):
            return {}
        found = {notes.POLICY: " ".join(name for name in FAIL_CLOSED if self.policy.get(name))}
        if review := self.review(scope):
            found[notes.REVIEWS] = " ".join(self.work.stream(f"review/{scope.first_name}").heads)
            if "scope:complete" in replayed and review.acceptance and not self.is_current(review, review.acceptance):
                found[notes.STALE] = "acceptance"
        return {key: value for key, value in found.items() if value}

    def handoff(self, scope: Scope) -> "Handoff | None":
        if not log.has_stream(self.work.db, tokens := token_stream(self.work, scope)):
            return None
        from xledger.ledger.handoff.rules import standing

        handoff, streams = self.work.stream(tokens).state, self.work.briefs.under_all_names(scope.name)
        anchor = handoff.offer.anchor if handoff else ()
        whole = (self.work.project.whole_stream(each.name) for each in streams)  # the anchor may have been shelved
        seen = {event_id for each in whole for event_id in each.ancestry(each.events.keys() & anchor)}
        return standing(handoff, scope, streams, seen)

    def signed_waivers(self, scope: Scope) -> Signed:
        if DISPOSITION not in scope.brief.text:
            return None
        from xledger.commands.services import signatures

        return signatures.signed_waivers(self.signers, self.work.stream, scope)


def criteria_of(work: UnitOfWork, scope: Scope) -> list[Judgement]:
    """How each criterion stands, just as the evidence gate would judge it now."""
    return judged_criteria(scope, CurrentFacts(work))


def recorded_criteria(work: UnitOfWork, scope: Scope) -> list[Judgement]:
    """How each criterion stands by its record alone, for a scope whose work may be done or in another checkout."""
    return judgements(scope, CurrentFacts(work).signed_waivers(scope))


def token_stream(work: UnitOfWork, scope: Scope) -> str:
    return snapshots.shared_stream(work.project, "token", scope.first_name)
