"""One story's work, in its own worktree: `drive`, then its checks, its completion and a commit.

Each step first looks whether it has been done, so an attempt goes on from wherever the last one stopped.
"""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from xledger.commands.adapters import git, git_work, git_worktrees, processes, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.proof import acceptance
from xledger.commands.services.proof import run as evidence
from xledger.commands.services.scopes import ending, transitions
from xledger.commands.services.scopes.facts import criteria_of
from xledger.commands.services.scopes.holders import label_of
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.requeue import requeue
from xledger.commands.services.scopes.review_stream import review_of
from xledger.commands.services.service import MAX_SECONDS, service
from xledger.commands.services.sessions import lease
from xledger.commands.services.swarm.inbox import AGENT_VARIABLE
from xledger.commands.work.local import snapshots
from xledger.commands.work.open import read
from xledger.commands.work.write import preview
from xledger.ledger.errors import GateRefusal, LedgerError, Refusal, command
from xledger.ledger.formats.paths import STATUSES
from xledger.ledger.proof.basis import latest_run
from xledger.ledger.pull.closing import disarmed
from xledger.ledger.review import drive
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.scope.planning import short_id
from xledger.ledger.scope.state import Scope
from xledger.ledger.swarm import attempts, cohorts
from xledger.ledger.swarm.attempts import Ended, Unit
from xledger.ledger.wording import one_line
from xledger.projections.read import cards

WORKFLOW = "swarm:run"
NOT_BEGUN = (*STATUSES["proposed"], *STATUSES["pending"])

_COULD_NOT_START = 64
_NEEDS_A_PERSON = (drive.CEILING, drive.STUCK, drive.NOT_READY)
_LONGEST_CAUSE = 600


class Standing(NamedTuple):
    scope: Scope
    review: Review
    can_prove: bool
    """Whether a criterion is unmet that has a command."""


class Result(NamedTuple):
    ended: Ended
    fix: str = ""
    """Given if the story needs a person before it can go on."""


class Workplace:
    """A story's worktree and branch. Their names follow from the story's, so a later run finds them."""

    def __init__(self, runner: Caller, epic: str, story: str) -> None:
        self.story, self.agent = story, cohorts.safe(story) or short_id(story)
        self.branch = cohorts.branch_of(self.agent, epic)
        self._runner, self.unit = runner, Unit(story, self.branch, WORKFLOW)
        self._session = f"swarm-{short_id(story)}"
        """The story's own. It is the same in every run, so it can always go on with its own work."""
        self.top = os.path.join(git_worktrees.main_root(runner.checkout), *cohorts.WORKTREES.split("/"), self.agent)
        self.log = f"{processes.LOGS}/{story}.swarm.log"
        unblock = command(
            "scope:unblock", story, f"--project-root={git_worktrees.project_in(runner.checkout, self.top)}"
        )
        self.to_unblock = f"Mend the cause in its worktree, and run this again after: {unblock}"

    def enter(self, start: str) -> Caller:
        """The story's session, in its worktree."""
        runner, session = self._runner, self._session
        self._require_nobody_else()
        there = git_worktrees.ensure(runner.checkout, self.top, self.branch, start)
        if (found := git.branch(there)) != self.branch:
            message = f"{self.top} is on {found or 'no branch'}, and not on {self.branch}."
            raise Refusal("worktree-taken", message, "Finish the work there, or remove that worktree.")
        worker_files.assign(there, self.agent, runner.session or runner.actor)
        return runner._replace(checkout=there, given_root=None, given_session=session, given_actor=session, person=None)

    def clear(self, merged: str) -> None:
        """Once the story has landed. The worktree stays if it holds anything but the head that was `merged`."""
        checkout = self._runner.checkout
        there = git_worktrees.existing(checkout, self.top)
        if there is None:
            return
        caller, head = self._runner._replace(checkout=there), git.head(there)
        loose = set(git_worktrees.uncommitted(there)) - set(_left_by_runs(caller, standing(caller, self.story).review))
        if loose or git.branch(there) != self.branch or not git.descends(checkout, merged, head):
            raise Refusal("worktree-in-use", "It holds more than was merged.", "Remove it once that is safe.")
        if there.has(processes.LOGS):
            shutil.copytree(there.full(processes.LOGS), checkout.full(processes.LOGS), dirs_exist_ok=True)
        git_worktrees.remove(checkout, self.top, self.branch, head)

    def _require_nobody_else(self) -> None:
        with read(self._runner) as project:
            card = cards.named(project.db, [self.story]).get(self.story)
            own = (each for each in snapshots.shared(project, "attempt") if card and each["scopeId"] == card.first_name)
            other = next((e["workflowId"] for e in own if attempts.active(e) and e["workflowId"] != WORKFLOW), None)
        if other:
            fix = f"If its worker has died, end that attempt: {command('swarm:pre-dispatch', '--action', 'cancel')}"
            raise Refusal("held", f"An attempt at it is running, under {other}.", fix)
        if card and card.folder == "active" and not (card.holder and card.holder.session == self._session):
            fix = f"Let them finish it, or give it back: {command('scope:requeue', self.story, '--reason', 'REASON')}"
            raise Refusal("held", f"{label_of(card.holder) if card.holder else 'Someone'} has it.", fix)
        has_branch = git.commit(self._runner.checkout, f"refs/heads/{self.branch}")
        if card and card.folder in ("completed", "cancelled") and not has_branch:
            raise Refusal("held", f"It is {card.status} on another branch.", "Let that work land.")


@service
def standing(caller: Caller, name: str) -> Standing:
    with preview(caller) as work:
        scope = load(work, name)
        review, unmet = review_of(work, scope), (e.criterion for e in criteria_of(work, scope) if not e.met)
        return Standing(scope, review, any(each.check or latest_run(review, each) for each in unmet))


@service
def phase_of(runner: Caller, name: str) -> str:
    with read(runner) as project:
        card = cards.named(project.db, [name]).get(name)
        review = project.stream(stream_of(card.first_name if card else name)).state or Review()
    if review.stopped and review.stopped.exit_code == drive.CLEAN:
        return "its review passed"
    return f"pass {drive.pass_of(review)}: {drive.phase_due(review, builds=True)}"


@service
def why_blocked(runner: Caller, name: str) -> str:
    with read(runner) as project:
        card = cards.named(project.db, [name]).get(name)
    return f"It is blocked: {card.block_reason}" if card and card.block_reason else "It is blocked."


def attempt(runner: Caller, caller: Caller, place: Workplace, flags: Sequence[str]) -> Result:
    """`caller` is the story's session, and `flags` are for `drive`. Work that fails is given back to the queue."""
    try:
        ended = _build(runner, caller, place, flags)
        if ended.status == attempts.FAILED and standing(caller, place.story).scope.folder == "active":
            requeue(caller, [place.story], ended.failure or "Its worker died.")
        return Result(ended, place.to_unblock if ended.status == attempts.BLOCKED else "")
    except LedgerError as error:  # no worker is to blame, so it does not count against the budget
        return Result(Ended(attempts.CANCELLED, error.message), error.fix)
    finally:
        with suppress(LedgerError):
            lease.release(caller)


def commit(caller: Caller, name: str) -> None:
    """All but what test runs have left behind, which the review has not seen."""
    scope, review, _ = standing(caller, name)
    message = disarmed(one_line(scope.brief.title)) or name
    git_worktrees.commit(caller.checkout, message, left_out=_left_by_runs(caller, review))


def _build(runner: Caller, caller: Caller, place: Workplace, flags: Sequence[str]) -> Ended:
    name = place.story
    scope, review, _ = standing(caller, name)
    if scope.folder == "proposed":
        transitions.promote(caller, name, WORKFLOW)
    # A person has lifted the block of a drive that gave up, so its count of passes starts again.
    how = [] if review.stopped and review.stopped.exit_code in _NEEDS_A_PERSON else ["--resume"]
    has_passed_before = review.stopped is not None and review.stopped.exit_code == drive.CLEAN
    how += ["--rebuild"] * (has_passed_before and scope.folder != "active")  # it was requeued or reopened since
    argv = [sys.executable, "-P", "-m", "xledger", "drive", name, *how, *flags, *caller.flags()]
    variables, there = {"DEFT_PROJECT_ROOT": "", AGENT_VARIABLE: place.agent}, caller.checkout.root
    ran = processes.run(
        runner.checkout, argv, place.log, MAX_SECONDS, variables, _nothing, there, os.devnull, runner.is_cancelled
    )
    if ran.code == drive.CLEAN:
        return _prove_and_complete(caller, name)
    stop, said = standing(caller, name).review.stopped, one_line(ran.output_tail)[-_LONGEST_CAUSE:]
    if ran.code == _COULD_NOT_START:
        raise Refusal("drive-failed", f"drive could not start. {said}", "Do as that says, and run this again.")
    if stop and stop.exit_code == ran.code:
        return Ended(attempts.BLOCKED if ran.code in _NEEDS_A_PERSON else attempts.FAILED, stop.reason)
    return Ended(attempts.FAILED, f"Its worker died ({f'signal {-ran.code}' if ran.code and ran.code < 0 else said}).")


def _prove_and_complete(caller: Caller, name: str) -> Ended:
    def unproven(cause: str) -> Ended:
        return Ended(attempts.FAILED, f"It passed its review, but is not proven: {one_line(cause)[:_LONGEST_CAUSE]}")

    if standing(caller, name).can_prove:
        for ran in (each for each in evidence.run(caller, name).runs if not each.passed):
            return unproven(f"`{ran.line}` failed, since {ran.failure}. {ran.output_tail[-_LONGEST_CAUSE // 2 :]}")
    if standing(caller, name).scope.brief.acceptance_commands:
        verified = acceptance.verify(caller, name)
        if isinstance(verified, acceptance.Finished) and not verified.ok:
            return unproven(verified.log_tail[-_LONGEST_CAUSE:])
    try:
        ending.end(caller, "scope:complete", [name])
    except GateRefusal as refusal:
        if refusal.code != "evidence-missing":
            raise
        return unproven(f"{refusal.message} See: {command('scope:show', name)}")
    return Ended(attempts.SUCCEEDED)


def _left_by_runs(caller: Caller, review: Review) -> list[str]:
    return sorted({path for path, _ in review.leftovers} & git_work.untracked_files(caller.checkout))


def _nothing() -> None:
    """`drive` renews its own lease."""
