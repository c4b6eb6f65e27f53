"""A story's worktree, branch and session. Their names follow from the story's, so a later run finds them."""

import os
import shutil

from xledger.commands.adapters import git, git_worktrees, processes, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.holders import label_of
from xledger.commands.services.swarm.story_work import left_by_runs
from xledger.commands.work.local import snapshots
from xledger.commands.work.open import read
from xledger.ledger.errors import Refusal, command
from xledger.ledger.scope.planning import short_id
from xledger.ledger.swarm import attempts, cohorts
from xledger.ledger.swarm.attempts import Unit
from xledger.projections.read import cards

WORKFLOW = "swarm:run"


class Workplace:
    def __init__(self, runner: Caller, epic: str, story: str) -> None:
        self.story, self.agent = story, cohorts.safe(story) or short_id(story)
        self.branch = cohorts.branch_of(self.agent, epic)
        self._runner, self.unit = runner, Unit(story, self.branch, WORKFLOW)
        self._session = f"swarm-{short_id(story)}"
        """The story's own. It is the same in every run, so it can always go on with its own work."""
        self.top = os.path.join(git_worktrees.main_root(runner.checkout), *cohorts.WORKTREES.split("/"), self.agent)
        self.log = f"{processes.LOGS}/{story}.swarm.log"
        root = git_worktrees.project_in(runner.checkout, self.top)
        self.logs = os.path.join(root, *processes.LOGS.split("/"))
        """Where the output of its agents and its checks is."""
        unblock = command("scope:unblock", story, f"--project-root={root}")
        self.to_unblock = f"Mend the cause in its worktree, and run swarm:run again after: {unblock}"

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
        loose = set(git_worktrees.uncommitted(there)) - set(left_by_runs(caller, self.story))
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
