"""`swarm:run`: taking an epic's stories from the queue to the delivery branch, several at once.

The runner keeps nothing that it could not find again. What has landed is read from git, what is half done from each
story's worktree, and the pull requests from the forge. So it can be killed at any point, and its workers die with it.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from xledger.commands.adapters import environment, git, git_remote, git_worktrees, host_processes, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.locate import checkout_at
from xledger.commands.services.change_base import policy_at
from xledger.commands.services.pulls import permission
from xledger.commands.services.reviews.drive import source_of_reviewer
from xledger.commands.services.swarm.plan import Plan, plan_at, stories_known_here
from xledger.commands.services.swarm.story import Settings, StoryRun, Swarm, exclusive
from xledger.commands.services.swarm.workplace import WORKFLOW
from xledger.commands.services.triage import repos
from xledger.commands.work.local import snapshots
from xledger.commands.work.open import read
from xledger.commands.work.standing.delivery import delivery_of
from xledger.commands.work.write import write_local
from xledger.ledger.errors import BadUsage, LedgerError, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import notes
from xledger.ledger.store.event import Payload
from xledger.ledger.swarm import runs
from xledger.ledger.swarm.readiness import first_overlap
from xledger.ledger.swarm.runs import DONE, Run
from xledger.ledger.tool_guard import postures

_TICK_SECONDS = 0.25
_INTERRUPTED = 130

Show = Callable[[Run, str], None]
"""Is given the run and a story's name, whenever that story has moved."""


class Finished(NamedTuple):
    run: Run

    @property
    def exit_code(self) -> int:
        return int(any(each["stage"] not in DONE for each in self.run["stories"].values()))

    def as_json(self) -> Object:
        stories = [{"name": name, **each} for name, each in self.run["stories"].items()]
        return {"epic": self.run["epic"], "ok": not self.exit_code, "exit_code": self.exit_code, "stories": stories}


def run(caller: Caller, reference: str, settings: Settings, show: Show) -> Finished:
    """It raises only if it cannot start."""
    checkout = caller.checkout
    if checkout.repository is None or not git.origin(checkout):
        raise BadUsage("no-remote", "Each story becomes a pull request, and there is no remote `origin`.", "Add one.")
    postures.require_may_implement(postures.stance(environment.variables(), {}))
    epic, known_here = stories_known_here(caller, reference)
    repo, stopping = repos.of_pulls(checkout, settings.repo), threading.Event()
    with read(caller) as project:
        branch = delivery_of(project).branch
    with exclusive(caller, epic), connected(checkout) as forge, ThreadPoolExecutor(settings.workers) as pool:
        forge.require_own(repo)
        forge.repository(repo.name)  # a bad token should fail now, and not after hours of work
        plan = plan_at(caller, epic, git_remote.fetch_branch(checkout, branch), branch)
        _require_may_start(caller, settings, plan, branch)
        for name in sorted(set(known_here) - {each.name for each in plan.stories}):
            caller.warn(f"{name} is left out, since origin/{branch} does not have it in this epic.")
        worker_files.prepare(checkout_at(git_worktrees.main_root(checkout)))
        swarm = Swarm(caller._replace(is_cancelled=stopping.is_set), forge, repo, epic, branch, settings, pool)
        runner, exit_code = _Runner(swarm, plan, show), _INTERRUPTED
        try:
            exit_code = runner.finish()
        except KeyboardInterrupt:
            caller.warn("The workers are being stopped. Run the same command again, and it goes on.")
            raise
        finally:
            stopping.set()  # the pool then waits only until each worker has been killed
            with suppress(LedgerError):
                runner.record(runs.Stopped(exit_code))
    return Finished(runner.run)


def _require_may_start(caller: Caller, settings: Settings, plan: Plan, branch: str) -> None:
    policy = policy_at(caller.checkout, f"origin/{branch}", plan.commit)
    reviewer = source_of_reviewer(settings.drive.get("review"), settings.drive.get("agent"), policy["drive"])
    if policy["requireIndependentReview"] and reviewer == notes.BY_FLAG:
        message = "Policy asks for an independent review, and a reviewer that the caller chooses is not one."
        raise Refusal("self-review", message, f"Put it in policy drive.review on {branch}, and leave out the flag.")
    with read(caller) as project:
        permission.require_allowed(project, "pr:open")
        try:
            permission.require_allowed(project, WORKFLOW)
            permission.loop_grant(project)
        except LedgerError as error:
            caller.warn(f"Pull requests will be opened, and not merged. {error.message} {error.fix}")


class _Runner:
    """Only the workers run in other threads. All that touches the remote, or adds a worktree, is done in this one."""

    run: Run

    def __init__(self, swarm: Swarm, plan: Plan, show: Show) -> None:
        self._swarm, self._plan, self._show = swarm, plan, show
        self._stories: dict[str, StoryRun] = {}
        self._fetched_at = time.monotonic()
        own, titles = host_processes.own(), {each.name: each.title for each in plan.stories}
        process = own.pid, own.name, own.started, own.space
        self.record(runs.Started(plan.epic, plan.title, swarm.settings.workers, process, titles))
        self._follow(plan)

    def finish(self) -> int:
        """Go on until no story can move by itself."""
        while True:
            commit = self._plan.commit
            # Work that an earlier run began comes first, so that nothing which shares its files starts beside it.
            for story in sorted(self._stories.values(), key=lambda each: not each.was_begun):
                self._advance(story)
            is_busy = any(each.is_busy for each in self._stories.values())
            if not is_busy or time.monotonic() - self._fetched_at >= self._swarm.settings.poll_seconds:
                self._fetch()
            if self._plan.commit == commit:
                if not is_busy:
                    return Finished(self.run).exit_code
                time.sleep(_TICK_SECONDS)

    def record(self, payload: Payload) -> None:
        with write_local(self._swarm.caller, WORKFLOW) as work:
            stream = snapshots.shared_stream(work.project, "swarm", self._plan.epic)
            work.record(stream, [payload])
            state: Run | None = work.stream(stream).state
        assert state
        self.run = state

    def _advance(self, story: StoryRun) -> None:
        others = [each for each in self._stories.values() if each is not story]
        sharing = (e.story.name for e in others if e.is_in_hand and first_overlap(story.story.paths, e.story.paths))
        has_room = sum(each.is_building for each in others) < self._swarm.settings.workers
        if story.advance(self._plan.commit, next(sharing, None), has_room=has_room):
            self._fetch()  # it is merged, but only the delivery branch can say that it has landed
            story.advance(self._plan.commit, None, has_room=False)
        known, name = self.run["stories"].get(story.story.name), story.story.name
        if known is None or (known["stage"], known["detail"], known["fix"], known["pull"]) != story.progress:
            self.record(runs.Progressed(name, story.story.title, *story.progress))
            self._show(self.run, name)

    def _fetch(self) -> None:
        swarm, self._fetched_at = self._swarm, time.monotonic()
        try:
            if (tip := git_remote.fetch_branch(swarm.caller.checkout, swarm.branch)) != self._plan.commit:
                self._follow(plan_at(swarm.caller, swarm.epic, tip, swarm.branch))
        except LedgerError as error:
            swarm.caller.warn(error.message)

    def _follow(self, plan: Plan) -> None:
        """A person may add, cancel or land a story while the swarm runs."""
        self._plan, planned = plan, {each.name: each for each in plan.stories}
        for name, story in planned.items():
            known = self.run["stories"].get(name)
            self._stories.setdefault(name, StoryRun(self._swarm, story, known["pull"] if known else None)).story = story
        for name in self._stories.keys() - planned.keys():
            self._stories[name].story = self._stories[name].story._replace(status="cancelled")
