"""Merging a pull request. The merge is pinned to the head that was judged, and is safe to ask for again.

The request goes on record before it is sent. So if its reply is lost, a later run knows the merge for its own.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, git, git_remote
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.failure import ForgeFailed, Unavailable
from xledger.commands.services.change_base import policy_at
from xledger.commands.services.pulls import approval, head, permission
from xledger.commands.services.pulls.inspect import Inspector, Standard
from xledger.commands.services.pulls.watch import Waiting, polls
from xledger.commands.services.triage import repos
from xledger.commands.work.local import snapshots
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.commands.work.write import write_local
from xledger.ledger.errors import LedgerError, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import checks, events, legs
from xledger.ledger.pull.events import Merging
from xledger.ledger.pull.readiness import Readiness, final_word

if TYPE_CHECKING:
    from xledger.ledger.formats.pulls import Pull

ACTION = "pr:wait-mergeable-and-merge"
MERGED, BY_SIBLING = "merged", "merged-by-sibling"

_REFUSED = ("protected-linked", "semantic-green-blocked", "cap-reached", "pr-closed", "absent-required", "merge-failed")
"""The outcomes that exit 1."""


class Conditions(NamedTuple):
    """What a caller asks beyond readiness."""

    protected: Sequence[int] = ()
    base: str | None = None
    """The branch that it must be for."""
    is_cascade: bool = False
    """Whether its head must hold all of the base."""
    needs_green_base: bool = False


class Outcome(NamedTuple):
    ref: Ref
    outcome: str
    last: Readiness | None = None
    error: LedgerError | None = None

    @property
    def exit_code(self) -> int:
        return 0 if self.error is None else 1 if self.outcome in _REFUSED else 2

    @property
    def commit(self) -> str | None:
        return self.last.pull.merge_commit if self.last and self.last.pull.is_merged else None

    def as_json(self) -> Object:
        details = self.error.details if self.error else {}
        optional = {
            "monitor_result": self.last and self.last.as_json(),
            "protected_check": details.get("protected") and {"linked": details["protected"]},
            "merge_commit": self.commit,
            "merge_stderr": self.error and self.outcome == "merge-failed" and self.error.message,
            "error": self.error and self.error.as_json(),
        }
        fixed = {"pr_number": self.ref.number, "repo": self.ref.repo, "outcome": self.outcome}
        return fixed | {"exit_code": self.exit_code} | {key: value for key, value in optional.items() if value}


def wait_and_merge(
    caller: Caller, number: int, repo: str | None, standard: Standard, conditions: Conditions, waiting: Waiting
) -> Outcome:
    """It raises nothing: each failure is an outcome."""
    ref = Ref(repo or "", number)
    try:
        ref = repos.of_pulls(caller.checkout, repo).ref(number)
        with read(caller) as project:
            permission.require_allowed(project, ACTION)
        with connected(caller.checkout) as forge:
            return merge_with(Inspector(caller, forge, ref, standard), ACTION, conditions, waiting)
    except LedgerError as error:
        return Outcome(ref, "config-error", None, error)


def merge_with(inspector: Inspector, action: str, conditions: Conditions, waiting: Waiting) -> Outcome:
    seen, refusal = list[Readiness](), None
    try:
        for found in polls(inspector, waiting):
            seen.append(found)
            if found.pull.state == "open":
                _require_conditions(inspector, found, conditions)
            if final_word(seen) == checks.NEVER_SCHEDULED.upper():
                raise Refusal("absent-required", f"{inspector.ref}: {found.ci}.", "With no CI, add --allow-no-ci.")
            if found.is_ready:
                pull, refusal = _merge(inspector, action, found)
                seen[-1] = found._replace(pull=pull)
            if seen[-1].pull.state != "open":
                return Outcome(inspector.ref, settle(inspector.caller, action, seen[-1].pull), seen[-1])
        causes = "; ".join(seen[-1].failures)
        if refusal and not causes:
            raise Refusal("merge-failed", refusal, "Run the command again.", may_pass=True)
        raise Refusal("cap-reached", f"{inspector.ref} is not ready: {causes}.", "Mend that, and run this again.")
    except LedgerError as error:
        outcome = error.code if error.code in (*_REFUSED, approval.STALE) else "config-error"
        return Outcome(inspector.ref, outcome, seen[-1] if seen else None, error)


def merging_of(project: Project, ref: Ref) -> Merging:
    return project.stream(stream_of(project, ref)).state or Merging()


def stream_of(project: Project, ref: Ref) -> str:
    return snapshots.shared_stream(project, "pull", events.name_of(str(ref)))


def unfinished_grant(project: Project, ref: Ref) -> str | None:
    """The grant that was spent on this pull request, while it may not have got its merge."""
    merging = merging_of(project, ref)
    return merging.started.grant if merging.started and not merging.merged else None


def settle(caller: Caller, action: str, pull: "Pull") -> str:
    """For a pull request that is no longer open. If the merge is the one that was asked for here, it is recorded."""
    if not pull.is_merged:
        raise Refusal("pr-closed", f"{pull.ref} was closed without a merge.", "Reopen it, or open another.")
    with write_local(caller, action) as work:
        merging = merging_of(work.project, pull.ref)
        is_ours = merging.is_unanswered and merging.started is not None and merging.started.head == pull.head
        if is_ours:
            merged = events.Merged(str(pull.ref), pull.head, pull.merge_commit)
            work.record(stream_of(work.project, pull.ref), [merged])
    with suppress(LedgerError):  # only so that the work shows as landed
        git_remote.fetch_branch(caller.checkout, pull.base)
    return MERGED if is_ours or merging.merged else BY_SIBLING


def _require_conditions(inspector: Inspector, found: Readiness, conditions: Conditions) -> None:
    pull, blocked = found.pull, "semantic-green-blocked"
    approval.require_not_stale(inspector.caller, inspector.forge, pull)
    if linked := [e.number for e in inspector.closes if e.repo == pull.repo and e.number in conditions.protected]:
        message = f"Merging {pull.ref} would close {', '.join(f'#{each}' for each in linked)}, which is protected."
        raise Refusal("protected-linked", message, "Remove the keyword, and any link to it.", protected=linked)
    if conditions.base not in (None, pull.base):
        raise Refusal(blocked, f"{pull.ref} is for {pull.base}, not {conditions.base}.", "Correct --base-branch.")
    if conditions.is_cascade and not git.descends(inspector.caller.checkout, pull.head, inspector.base):
        raise Refusal(blocked, f"{pull.ref} is behind {pull.base}.", f"Merge origin/{pull.base} into it, and push.")
    if conditions.needs_green_base:
        ci = checks.judge(inspector.forge.checks(pull.ref.home, inspector.base), clock.now(), may_be_none=False)
        if not ci.is_green:
            raise Refusal(blocked, f"On {pull.base}, {ci}.", f"Run this again once {pull.base} is green.")


def _merge(inspector: Inspector, action: str, ready: Readiness) -> tuple["Pull", str | None]:
    """Returns the pull request as it is afterwards, and any refusal that a later try may not meet."""
    caller, forge, pull = inspector.caller, inspector.forge, ready.pull
    with read(caller) as project:
        needs_names = permission.is_any_bound_to_work(project)
    names = head.names_at(caller, inspector.base, ready.scopes) if needs_names else []
    policy = policy_at(caller.checkout, pull.base, inspector.base)
    method = "merge" if legs.is_sync(pull.branch, pull.base, policy["baseBranch"]) else policy["mergeMethod"]
    with write_local(caller, action) as work:
        if not inspector.judged.is_current(work.project):
            return pull, f"A review was recorded while {pull.ref} was being judged."
        stream, change = (
            stream_of(work.project, pull.ref),
            permission.Change(pull.repo, pull.branch, names, inspector.base),
        )
        grant = permission.spend(work, action, change, unfinished_grant(work.project, pull.ref))
        review = ready.verdict.passed or ""
        work.record(stream, [events.MergeStarted(str(pull.ref), pull.head, method, list(ready.scopes), review, grant)])
    failure = None
    try:
        forge.merge(pull, method)
    except ForgeFailed as error:
        failure = error
    after = forge.pull(pull.ref)  # only this says whether a request with no reply took effect
    if failure is None or isinstance(failure, Unavailable):
        return after, failure.message if failure else f"{forge.site.name} does not show {pull.ref} as merged yet."
    with write_local(caller, action) as work:
        work.record(stream, [events.MergeRefused(str(pull.ref), failure.message)])
    # When the base has just moved, both forges give the status of any other refusal, and say only in words to retry.
    if after.state != "open" or after.head != pull.head or "again" in failure.message.lower():
        return after, failure.message
    raise Refusal("merge-failed", failure.message, failure.fix)
