"""Deciding an act on a scope: its own rule, then the gates that look beyond it. Verbs and `next` both ask here.

Reviews and tokens are imported only where there are any, since most transitions meet neither.
"""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.local import snapshots
from xledger.commands.work.policy import policy
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.formats.paths import is_safe, stem_of
from xledger.ledger.kinds import kind_of
from xledger.ledger.scope import transitions
from xledger.ledger.scope.evidence_gate import judgements
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import log
from xledger.ledger.store.event import Payload
from xledger.projections.read import scopes

if TYPE_CHECKING:
    from xledger.commands.old.call import Call
    from xledger.ledger.handoff.rules import Handoff
    from xledger.ledger.review.events import Review


class Acts:
    def __init__(self, briefs: Briefs, call: "Call") -> None:
        self.briefs = briefs
        self.call = call
        self.work = briefs.work
        self.project = briefs.work.project

    @cached_property
    def policy(self) -> dict[str, Any]:
        return policy(self.project, self.briefs)

    def load(self, reference: str) -> Scope:
        """The scope, for a verb that is allowed to write to it."""
        scope = self.briefs.load(resolve(self.project, reference))
        if self.call.claimed and (handoff := self.handoff(scope.name)):
            from xledger.ledger.handoff.rules import require_writer

            require_writer(handoff, scope.name, self.call.writer_token)
        return scope

    @cached_property
    def unrecorded(self) -> list[str]:
        """The scopes that were added, moved or replaced by hand."""
        return list(scan.unrecorded_folders(self.project))

    def in_progress(self) -> int:
        """Scopes that were added or moved by hand count at once, and so do those that this work has moved."""
        db, folders = self.work.db, transitions.IN_PROGRESS
        count = sum(scopes.count_in(db, folder) for folder in folders)
        moved = (each.state for each in self.work.changed_streams() if kind_of(each.name) == "scope")
        now = scan.unrecorded_folders(self.project, folders) | {each.name: each.folder for each in moved if each}
        return count + sum((now[name] in folders) - (scopes.folder_of(db, name) in folders) for name in now)

    def admit(self, adding: int, *, force: bool = False) -> dict[str, int] | None:
        return transitions.admit(self.in_progress(), adding, self.policy["wipCap"], force=force)

    def promote(self, scope: Scope, reason: str | None = None, override: dict[str, int] | None = None) -> list[Payload]:
        payloads = transitions.promote(scope, reason, override)
        self._require_not_ended(scope)
        return payloads

    def activate(self, scope: Scope, reason: str | None = None) -> list[Payload]:
        payloads = transitions.activate(scope, reason, self.work.checkout.root)
        self._require_not_ended(scope)
        self._require_not_anothers(scope)
        self.require_dependencies(scope)
        for milestone in self.relatives(scope, "parent") if self.policy["requireMilestoneAuthorization"] else ():
            from xledger.ledger.review import gate

            plan = gate.plan_of(milestone, self.relatives(milestone, "child"))
            gate.require_authorised(scope, milestone, self.review(milestone.name), plan)
        return payloads

    def complete(
        self, scope: Scope, reason: str | None = None, delivery: dict[str, str] | None = None
    ) -> list[Payload]:
        bucket = self.policy["capacityAllocation"].get("defaultBucket")
        payloads = transitions.complete(scope, reason, bucket, delivery)
        self._require_not_anothers(scope)
        if payloads and (self.policy["requireReview"] or self._has_reviews(scope)):
            from xledger.commands.services.reviews import diff
            from xledger.ledger.review import gate

            gate.require_ready(scope, review := self.require_attempt(scope))
            is_current = partial(diff.is_current, self.project, review.reports)
            if self.policy["requireReview"]:
                gate.require_pass(scope, review, is_current)
            gate.require_acceptance(scope, review, is_current)
        return payloads

    def require_attempt(self, scope: Scope) -> "Review":
        """The breaker: whether the work may be built, reviewed or completed."""
        from xledger.ledger.review import gate

        gate.require_attempt(scope, review := self.review(scope.name), breaker=self.policy["remediationBreaker"])
        return review

    def require_workable(self, scope: Scope) -> None:
        """Whether to put more work into it: the breaker allows it, and nobody has judged it not ready."""
        if self._has_reviews(scope):
            from xledger.ledger.review.gate import require_ready

            require_ready(scope, self.require_attempt(scope))

    def require_dependencies(self, scope: Scope) -> None:
        if not scope.brief.dependencies:
            return
        from xledger.ledger.scope.dependencies import require_met
        from xledger.projections.read import queue

        names = (queue.named(self.work.db, stem_of(each)) for each in scope.brief.dependencies)
        statuses = {name: self._standing(found) if (found := self.peek(name)) else None for name in names}
        require_met(scope, statuses, partial(queue.needs, self.work.db))

    def warn_of_overlap(self, scope: Scope) -> None:
        if paths := scope.brief.fence[0]:
            from xledger.projections.read import queue

            if others := queue.overlapping(self.work.db, scope.name, paths):
                self.work.notes.append(f"The file scope of {scope.name} overlaps that of {', '.join(others[:5])}.")

    def peek(self, name: str) -> Scope | None:
        """Another scope as its file has it, even if it is not fit to build on."""
        return self.briefs.record_edits(name).stream.state if is_safe(name) else None

    def relatives(self, scope: Scope, kind: str) -> list[Scope]:
        """Its parents or its children, whichever side names the other."""
        from xledger.projections.read import queue

        names = {link.target for link in scope.brief.links() if link.kind == kind}
        names.update(queue.linking(self.work.db, "child" if kind == "parent" else "parent", scope.name))
        return list(filter(None, map(self.peek, sorted(names - {scope.name}))))

    def linked_to_issues(self, *folders: str) -> list[Scope]:
        """The scopes in these folders that come from an issue or a pull request, as their files have them."""
        from xledger.ledger.formats.issues import origins
        from xledger.projections.read import queue

        names = {*queue.from_issues(self.work.db, folders), *scan.recently_changed(self.project, folders)}
        for name in names:
            if unreadable := self.briefs.comparison(name).unreadable:
                raise unreadable[0].refusal()
        found = (each for each in map(self.peek, sorted(names)) if each and each.folder in folders)
        return [each for each in found if origins(each.brief) or origins(each.brief, "pr")]

    def review(self, name: str) -> "Review":
        from xledger.ledger.review.events import Review, stream_of

        stream = self.work.stream(stream_of(name))
        stream.require_known()
        return stream.state or Review()

    def record_review(self, scope: Scope, *payloads: Payload) -> "Review":
        from xledger.ledger.review.events import stream_of

        self.briefs.apply(scope.name, [])
        self.work.record(stream_of(scope.name), payloads)
        return self.review(scope.name)

    def token_stream(self, name: str) -> str:
        return snapshots.shared_stream(self.project, "token", name)

    def handoff(self, name: str) -> "Handoff | None":
        if not log.has_stream(self.work.db, self.token_stream(name)):
            return None
        from xledger.ledger.handoff.rules import standing

        return standing(self.work.stream(self.token_stream(name)).state, self.work.stream(name))

    def why_blocked(self, name: str) -> str:
        stream = self.work.stream(name)
        blocks = [stream.subject.payload(event) for event in stream if event.type == "scope.blocked"]
        return getattr(next(reversed(blocks), None), "reason", None) or "no reason was given"

    def _standing(self, scope: Scope) -> str:
        """A move by hand does not finish work that the gates would have refused."""
        is_unproven = self.policy["requireReview"] or not all(each.met for each in judgements(scope))
        return "completed by hand" if scope.status == "completed" and not scope.gated and is_unproven else scope.status

    def _require_not_anothers(self, scope: Scope) -> None:
        if handoff := self.handoff(scope.name):
            from xledger.ledger.handoff.rules import require_addressee

            require_addressee(handoff, scope.name, {self.call.actor, self.call.session})

    def _has_reviews(self, scope: Scope) -> bool:
        name = f"review/{scope.name}"
        return log.has_stream(self.work.db, name) or any(event.stream == name for event in self.work.events)

    def _require_not_ended(self, scope: Scope) -> None:
        if self._has_reviews(scope):
            from xledger.ledger.review.gate import require_not_ended

            require_not_ended(scope, self.review(scope.name))
