"""Deciding the completions in a change again, at the merged state and under the stricter policy."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from xledger.commands.adapters import git_delivery, git_history
from xledger.commands.services import signatures
from xledger.commands.services.change_base import Base
from xledger.commands.services.results import Check
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.work_digest import Work
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import lifecycle
from xledger.ledger.errors import Refusal, command
from xledger.ledger.gates import needs_review
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof.basis import Known, bases
from xledger.ledger.review.events import Bound, Review, ReviewRecorded, stream_of
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import event_files
from xledger.ledger.store.event import Event, parsed, unseal

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy


class Current(NamedTuple):
    """Which of some scopes' reviews and runs are of exactly the work that a checkout holds."""

    judged: frozenset[tuple[str, str]] = frozenset()
    """The base and the digest that each is bound to."""
    has_pass: bool = False
    """Whether a passing review is among them. That of a later scope covers the code of the earlier ones."""

    def union(self, other: "Current") -> "Current":
        return Current(self.judged | other.judged, self.has_pass or other.has_pass)


def still_current(work: UnitOfWork, scopes: Sequence[Scope], base: str) -> Current:
    files, found = Work(work.project, base), list[Bound]()
    for review in filter(None, (work.in_checkout(stream_of(each.first_name)).state for each in scopes)):
        bound = filter(None, [review.latest, review.acceptance, *(run.ran for run in review.runs.values())])
        found += (each for each in bound if files.is_current(review, each))
    has_pass = any(isinstance(each, ReviewRecorded) and each.outcome == "passed" for each in found)
    return Current(frozenset((each.base, each.diff) for each in found), has_pass)


class MergedFacts(CurrentFacts):
    """`current` is what is so before the merge that `check` makes, or after it.

    If the commands `run_again`, no earlier run is stale.
    """

    def __init__(
        self, work: UnitOfWork, policy: "Policy", signers: str | None, current: Current, *, run_again: bool
    ) -> None:
        super().__init__(work)
        self._policy, self._signers, self._current, self._run_again = policy, signers, current, run_again

    @property
    def policy(self) -> "Policy":
        return self._policy

    @property
    def signers(self) -> str | None:
        return self._signers or signatures.allowed_signers(self.work.project)

    def review(self, scope: Scope) -> Review | None:
        return self.work.in_checkout(stream_of(scope.first_name)).state

    def is_current(self, review: Review, judged: Bound) -> bool:
        is_covered = self._current.has_pass if isinstance(judged, ReviewRecorded) else self._run_again
        return is_covered or (judged.base, judged.diff) in self._current.judged


def decide(completed: Sequence[Scope], facts: MergedFacts) -> Iterator[Check]:
    for scope in completed:
        try:
            lifecycle.require_recorded("scope:complete", scope, facts)
            _require_signed_waivers(scope, facts)
        except Refusal as refusal:
            message = refusal.message.removeprefix(f"Cannot complete {scope.name}: ")
            yield Check(scope.place.path, "error", f"its completion does not hold: {message}", refusal.fix)
        else:
            yield Check(scope.place.path, "ok", "its completion passes the gates")


def _require_signed_waivers(scope: Scope, facts: MergedFacts) -> None:
    """The evidence gate asks for a signature only while the criterion is open, and a completion closes them all."""
    if (signed := facts.signed_waivers(scope)) is None:
        return
    for each in bases(scope, facts.review(scope) or Review()):
        if each.known in (Known.WAIVED, Known.TYPED_WAIVER) and each.criterion.key not in signed:
            label = each.criterion.label
            waive = ("--item", label, "--disposition", "waived", "--reason", "REASON", "--key", "KEY", "--confirm")
            message = f"the waiver of item {label} is not signed by a signer whom the base allows."
            raise Refusal("signature-required", message, command("evidence:waive", scope.name, *waive))


def reviews_left_out(work: UnitOfWork, completed: Sequence[Scope]) -> Iterator[Check]:
    """Failed reviews and runs that this machine has and the change lacks. CI cannot see those, so they only warn."""
    for scope in completed:
        name = stream_of(scope.first_name)
        live, here = work.stream(name).state or Review(), work.in_checkout(name).state or Review()
        failed_runs = (key for key, run in live.runs.items() if not run.ran.passed and run != here.runs.get(key))
        if live.failures > here.failures or any(failed_runs):
            message = "a review or a run of it has failed since, and is not in this change"
            yield Check(scope.place.path, "warning", message, command("scope:reopen", scope.name, "--reason", "REASON"))


def reviews_deleted(work: UnitOfWork, completed: Sequence[Scope], base: Base) -> Iterator[Check]:
    """Reviews and runs that one commit of the change added and a later one deleted. The whole diff shows neither.

    A failed review counts whatever its scope, since a later change could complete that without it.
    """
    paths = {stream_of(scope.first_name): scope.place.path for scope in completed}
    level = "error" if needs_review(base.policy) or needs_review(work.policy) else "warning"
    for file, commit in git_history.ever_added(work.checkout, base.commit, event_files.FOLDER).items():
        content = b"" if work.checkout.has(file) else git_delivery.content_at(work.checkout, commit, file) or b""
        for name in sorted(_streams_that_count(content, paths)):
            fix = f"Event files are only ever added. Restore it: git checkout {commit} -- {shlex.quote(file)}"
            yield Check(paths.get(name, name), level, "a commit of this change deletes a review or a run of it", fix)


def _streams_that_count(content: bytes, wanted: Collection[str]) -> set[str]:
    with suppress(ValueError, LookupError, TypeError):  # what was no event file is no loss
        events = (unseal(*each) for each in event_files.lines_in(content))
        return {each.stream for each in events if each.stream in wanted or _is_failed_review(each)}
    return set()


def _is_failed_review(event: Event) -> bool:
    return event.type == ReviewRecorded.TYPE and bool(event.data) and parsed(event.data or b"")["outcome"] == "failed"
