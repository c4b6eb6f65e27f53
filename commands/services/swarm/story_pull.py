"""Taking a completed story through its pull request, one look at a time."""

import time
from typing import TYPE_CHECKING

from xledger.commands.adapters import git, git_remote
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.pulls import head, merge, permission
from xledger.commands.services.pulls.inspect import Inspector, Standard
from xledger.commands.services.pulls.opening import Wanted, open_pull
from xledger.commands.services.pulls.watch import Waiting
from xledger.commands.services.swarm import story_work
from xledger.commands.services.swarm.workplace import WORKFLOW, Workplace
from xledger.commands.work.open import read
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.issues import Ref, Repo
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import checks
from xledger.ledger.pull.readiness import Readiness
from xledger.ledger.swarm.runs import IN_REVIEW, STUCK

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge

_SECONDS_TO_SCHEDULE = 120
"""How long a forge may take to start the first check."""


class Status(NamedTuple):
    stage: str
    detail: str = ""
    fix: str = ""


def publish(caller: Caller, forge: "Forge", repo: Repo, place: Workplace, given_repo: str | None) -> Ref:
    """`caller` is the story's session. Commits that a person has added to the pull request are left as they are."""
    story_work.commit_if_due(caller, place.story)
    ours = git.head(caller.checkout)
    if latest := next(iter(forge.pulls_from(repo, place.branch, "all")), None):
        if latest.head != ours and latest.state == "open":
            head.fetch(caller.checkout, latest)
        if git.descends(caller.checkout, latest.head, ours):
            return latest.ref
        if latest.is_merged:  # the story was reopened since, and its old branch is in the way
            git_remote.delete_if_at(caller.checkout, place.branch, latest.head)
    opened = open_pull(caller, Wanted([place.story], given_repo)).pull
    assert opened
    return opened.ref


class StoryPull:
    def __init__(self, runner: Caller, forge: "Forge", ref: Ref, place: Workplace, standard: Standard) -> None:
        self._ref, self._runner, self._place, self._opened = ref, runner, place, time.monotonic()
        self._watcher = Inspector(runner, forge, ref, standard)
        # Other stories have landed since this one was tested, so its commands run once more, on the merged code.
        self._merger = Inspector(runner, forge, ref, standard._replace(run_commands=True))

    def advance(self) -> Status | None:
        """Merge it if it is ready and a grant allows that. Returns None once it is merged."""
        found = self._watcher.look()
        if found.pull.state != "open":
            merge.settle(self._runner, WORKFLOW, found.pull)
            return None
        return self._merge(found.pull.url) if found.is_ready else self._held_up(found)

    def _merge(self, url: str) -> Status | None:
        try:
            with read(self._runner) as project:
                permission.require_allowed(project, WORKFLOW)
                permission.loop_grant(project, merge.unfinished_grant(project, self._ref))
        except LedgerError as error:
            return Status(
                STUCK, f"It is ready to merge. {error.message}", f"Merge {url} yourself, or let the runner. {error.fix}"
            )
        outcome = merge.merge_with(self._merger, WORKFLOW, merge.Conditions(), Waiting(0, 0))
        if outcome.error is None:
            return None
        if outcome.outcome == "cap-reached" and outcome.last:
            return self._held_up(outcome.last)
        if outcome.error.details.get("may_pass"):
            return Status(IN_REVIEW, outcome.error.message)
        raise outcome.error

    def _held_up(self, found: Readiness) -> Status:
        causes, ci = "; ".join(found.failures), found.ci.state
        if found.holdout in ("findings", "errored") or ci in (checks.FAILED, checks.CANCELLED):
            return Status(STUCK, causes, f"Mend it in {self._place.top}. The next run reviews that, and pushes it.")
        if found.holdout == "review":
            return Status(STUCK, causes, f"Have a member of the team approve {found.pull.url}")
        if ci == checks.NEVER_SCHEDULED and time.monotonic() - self._opened > _SECONDS_TO_SCHEDULE:
            return Status(STUCK, causes, "Start its checks or, if this project has no CI, add --allow-no-ci.")
        return Status(IN_REVIEW, causes)
