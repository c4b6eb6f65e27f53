"""`swarm:run`: taking an epic's stories from the queue to the delivery branch, several at once.

The runner keeps nothing that it could not find again. What has landed is read from git, what is half done from each
story's worktree, and the pull requests from the forge. So it can be killed at any point, and its workers die with it.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from xledger.commands.adapters import environment, git, git_remote, git_worktrees, host_processes, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.failure import Unavailable
from xledger.commands.adapters.locate import checkout_at
from xledger.commands.services.pulls import head, merge, permission
from xledger.commands.services.pulls.inspect import Standard
from xledger.commands.services.swarm import delivering, dispatch, worker
from xledger.commands.services.swarm.delivering import Delivery, Status
from xledger.commands.services.swarm.plan import Plan, Story, parts_known_here, plan_at
from xledger.commands.services.swarm.worker import WORKFLOW, Workplace
from xledger.commands.services.triage import repos
from xledger.commands.work.local import snapshots
from xledger.commands.work.open import read
from xledger.commands.work.standing.delivery import delivery_of
from xledger.commands.work.write import write_local
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, LedgerError, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.review import drive
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.store.event import Payload
from xledger.ledger.store.lock import Busy, Lock
from xledger.ledger.swarm import attempts, runs
from xledger.ledger.swarm.readiness import first_overlap
from xledger.ledger.swarm.runs import BUILDING, IN_REVIEW, LANDED, STUCK, WAITING, Progress, Run
from xledger.ledger.tool_guard import postures
from xledger.projections.read import cards
from xledger.projections.read.relations import Relations

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge

_TICK_SECONDS = 0.5
_NOT_BEGUN = ("proposed", "draft", "pending", "approved")


class Settings(NamedTuple):
    workers: int
    drive_flags: Sequence[str]
    attempts: int
    poll_seconds: float
    wait_seconds: float
    """How long one pull request is waited for."""
    allow_no_ci: bool = False
    repo: str | None = None


class Finished(NamedTuple):
    run: Run

    @property
    def exit_code(self) -> int:
        return int(any(each["stage"] != LANDED for each in self.run["stories"].values()))

    def as_json(self) -> Object:
        stories = [{"name": name, **each} for name, each in self.run["stories"].items()]
        return {"epic": self.run["epic"], "ok": not self.exit_code, "exit_code": self.exit_code, "stories": stories}


def run(caller: Caller, reference: str, settings: Settings, show: Callable[[Run, str], None]) -> Finished:
    """`show` is given the run and a story's name whenever that story has moved. It raises only if it cannot start."""
    checkout = caller.checkout
    if checkout.repository is None or not git.origin(checkout):
        raise BadUsage("no-remote", "Each story becomes a pull request, and there is no remote `origin`.", "Add one.")
    stance = postures.stance(environment.variables(), {})
    postures.require_not_read_only(stance)
    postures.require_within_ceiling(stance)
    epic, parts = parts_known_here(caller, reference)
    stopping = threading.Event()
    with _only_run_of(caller, epic), connected(checkout) as forge, ThreadPoolExecutor(settings.workers) as pool:
        runner = _Runner(caller._replace(is_cancelled=stopping.is_set), forge, pool, settings, show)
        runner.start(epic, parts)
        exit_code = 130
        try:
            exit_code = runner.finish()
        finally:
            stopping.set()  # the pool then waits only until each worker has been killed
            with suppress(LedgerError):
                runner.record(runs.Stopped(exit_code))
    return Finished(runner.run)


@contextmanager
def _only_run_of(caller: Caller, name: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(_lock(caller, name).held(WORKFLOW, "never"))
        except Busy:
            raise Refusal("swarm-running", f"Another swarm:run has {name}.", "Let it finish, or stop it.") from None
        yield


def _lock(caller: Caller, name: str) -> Lock:
    """For an epic or a story. It ends with its process, so whoever gets it knows that no other runner has that work."""
    return Lock(f"{caller.checkout.database}-swarm-{digest(name.encode())[:8]}", caller.warn)


class _Runner:
    """Only the workers run in other threads. All that touches the remote, or adds a worktree, is done in this one."""

    plan: Plan
    run: Run

    def __init__(
        self,
        caller: Caller,
        forge: "Forge",
        pool: ThreadPoolExecutor,
        settings: Settings,
        show: Callable[[Run, str], None],
    ) -> None:
        self._caller, self._forge, self._pool, self._settings, self._show = caller, forge, pool, settings, show
        self._repo = repos.of_pulls(caller.checkout, settings.repo)
        self._building: dict[str, tuple[Future[attempts.Ended], ExitStack]] = {}
        self._deliveries: dict[str, Delivery] = {}
        self._given_up, self._cleared = set[str](), set[str]()
        self._next_poll = 0.0

    def start(self, epic: str, parts: list[str]) -> None:
        caller = self._caller
        self._forge.require_own(self._repo)
        self._forge.repository(self._repo.name)  # a bad token should fail now, not after hours of work
        with read(caller) as project:
            self._branch = delivery_of(project).branch
            self._stream = snapshots.shared_stream(project, "swarm", epic)
        self.plan = plan_at(caller, epic, git_remote.fetch_branch(caller.checkout, self._branch), self._branch)
        with read(caller) as project:
            permission.require_allowed(project, "pr:open")
            try:
                permission.require_allowed(project, WORKFLOW)
                permission.loop_grant(project)
            except LedgerError as error:
                self._tell(f"Pull requests will be opened, and not merged. {error.message} {error.fix}")
            relations = Relations(project.db)
            planned = {each.name for each in self.plan.stories}
            for name in (each for each in parts if each not in planned and not relations.of(each, "child")):
                self._tell(f"{name} is left out, since origin/{self._branch} does not have it in this epic.")
        worker_files.prepare(checkout_at(git_worktrees.main_root(caller.checkout)))
        names = {each.name: each.title for each in self.plan.stories}
        own = host_processes.own()
        process = own.pid, own.name, own.started, own.space
        self.record(runs.Started(epic, self.plan.title, self._settings.workers, process, names))

    def finish(self) -> int:
        while True:
            self._collect()
            has_landed = time.monotonic() >= self._next_poll and self._poll()
            for story in self.plan.stories:
                self._consider(story)
            is_awaited = any(self.run["stories"][name]["stage"] == IN_REVIEW for name in self._deliveries)
            if not (self._building or is_awaited or has_landed):
                return Finished(self.run).exit_code
            futures = [future for future, _ in self._building.values()]
            if futures:
                wait(futures, _TICK_SECONDS, FIRST_COMPLETED)
            else:
                time.sleep(min(_TICK_SECONDS, max(0, self._next_poll - time.monotonic())))

    def record(self, payload: Payload) -> None:
        with write_local(self._caller, WORKFLOW) as work:
            work.record(self._stream, [payload])
            self.run = work.stream(self._stream).state  # type: ignore[assignment]

    def _consider(self, story: Story) -> None:
        name, place = story.name, Workplace(self._caller, self.plan.epic, story.name)
        if name in self._building:
            self._report(story, Status(BUILDING, self._phase_of(name)))
        elif story.status == "completed":
            self._deliveries.pop(name, None)
            self._report(story, Status(LANDED))
            self._clear(place)
        elif name not in self._deliveries and name not in self._given_up:
            try:
                status = self._obstacle(story, place) or self._begin(story, place)
            except Unavailable as failure:
                status = Status(STUCK, failure.message, failure.fix)  # it is tried again while the run lasts
            except LedgerError as error:
                status = self._give_up(name, error.message, error.fix)
            self._report(story, status)

    def _obstacle(self, story: Story, place: Workplace) -> Status | None:
        if story.status not in _NOT_BEGUN:
            verb = "scope:reopen" if story.status == "failed" else "scope:requeue"
            fix = f"Finish it, or bring this to {self._branch}: {command(verb, story.name, '--reason', 'REASON')}"
            return Status(STUCK, f"It is {story.status} on {self._branch}.", fix)
        if story.waits:
            return Status(WAITING, story.waits)
        in_hand = (each for each in self.plan.stories if each.name in (*self._building, *self._deliveries))
        if other := next((each for each in in_hand if first_overlap(story.paths, each.paths)), None):
            return Status(WAITING, f"shares files with {other.name}")
        return None

    def _begin(self, story: Story, place: Workplace) -> Status:
        """Go on with the story from where its worktree has it."""
        is_full = len(self._building) >= self._settings.workers
        if is_full and not os.path.isdir(place.top):
            return Status(WAITING, "for a free worker")
        if not place.is_begun:
            with read(self._caller) as project:
                card = cards.named(project.db, [story.name]).get(story.name)
            if card and card.status not in _NOT_BEGUN:
                raise Refusal("held", f"It is {card.status} on another branch.", "Let that work land.")
        there = place.enter(self.plan.commit)
        scope = worker.standing(there, story.name).scope
        if scope.status == "blocked":
            fix = f"In {place.top}: mend the cause, run {command('scope:unblock', story.name)}, and run this again."
            raise Refusal("blocked", "It is blocked.", fix)
        if scope.status != "completed" and is_full:
            return Status(WAITING, "for a free worker")
        with ExitStack() as stack:
            stack.enter_context(_only_run_of(self._caller, story.name))
            if scope.status == "completed":
                self._end(place, attempts.Ended(attempts.SUCCEEDED))
                return self._deliver(story, place, there)
            self._end(place, attempts.Ended(attempts.CANCELLED, "Its runner was stopped."))
            last_failure = self._begin_attempt(place)
            flags = self._settings.drive_flags
            future = self._pool.submit(worker.attempt, self._caller, there, place, flags, last_failure)
            self._building[story.name] = future, stack.pop_all()
        return Status(BUILDING, self._phase_of(story.name))

    def _begin_attempt(self, place: Workplace) -> str:
        """Returns why the last attempt failed, if it did. Only their number is limited, since `drive` limits time."""
        asked = dispatch.Begin(worker=place.agent, run=self.plan.epic, progress="It goes on in the same worktree.")
        budget = attempts.Budget(self._settings.attempts, math.inf, math.inf)
        answer = dispatch.begin(self._caller, place.unit, asked, budget, WORKFLOW)
        failures = attempts.failures(answer.state)
        last = failures[0]["failure"] or "" if failures else ""
        if not answer.decision.allows:
            fix = f"See {place.log}, mend the cause, and run this again with --attempts {len(failures) + 1}."
            raise Refusal("attempts-spent", f"{answer.decision.message} The last: {last}", fix)
        return last

    def _collect(self) -> None:
        """Take in the workers that have ended. A story that failed is begun again, if its budget allows."""
        for name, (future, lock) in [each for each in self._building.items() if each[1][0].done()]:
            place, ended = Workplace(self._caller, self.plan.epic, name), future.result()
            self._end(place, ended)
            lock.close()
            del self._building[name]
            story = next((each for each in self.plan.stories if each.name == name), None)
            if story and ended.status == attempts.FAILED:
                self._report(story, Status(WAITING, f"requeued. {ended.failure}"))
            elif story and ended.status != attempts.SUCCEEDED:
                cause, _, fix = (ended.failure or "").partition(" Fix: ")
                unblock = f"mend the cause, run {command('scope:unblock', name)}, and run this again."
                fix = f"In {place.top}: {unblock}" if ended.status == attempts.BLOCKED else fix or f"See {place.log}."
                self._report(story, self._give_up(name, cause, fix))

    def _deliver(self, story: Story, place: Workplace, there: Caller) -> Status:
        settings = self._settings
        ref = delivering.publish(there, self._forge, self._repo, place, settings.repo)
        standard = Standard(settings.allow_no_ci)
        self._deliveries[story.name] = Delivery(self._caller, self._forge, ref, place, standard, settings.wait_seconds)
        self._next_poll = 0
        return Status(IN_REVIEW, "opened")

    def _poll(self) -> bool:
        """Look at each pull request, and at the delivery branch. Returns whether that has moved."""
        for story in (each for each in self.plan.stories if each.name in self._deliveries):
            status = self._deliveries[story.name].advance()
            if status.stage == LANDED:  # only the delivery branch can say so
                status = Status(
                    STUCK, f"It is merged, but {self._branch} lacks its completion.", "See xledger attention."
                )
                self._refresh()
                if any(each.name == story.name and each.status == "completed" for each in self.plan.stories):
                    return True
            self._report(story, status)
        self._next_poll = time.monotonic() + self._settings.poll_seconds
        return self._refresh()

    def _refresh(self) -> bool:
        try:
            tip = git_remote.fetch_branch(self._caller.checkout, self._branch)
            if has_moved := tip != self.plan.commit:
                self.plan = plan_at(self._caller, self.plan.epic, tip, self._branch)
        except LedgerError as error:
            self._tell(error.message)
            return False
        for name in self._deliveries.keys() - {each.name for each in self.plan.stories}:
            del self._deliveries[name]
        return has_moved

    def _clear(self, place: Workplace) -> None:
        """An earlier run may have been killed between the merge and this."""
        number = self.run["stories"][place.story]["pull"]
        if place.story not in self._cleared and number and os.path.isdir(place.top):
            self._cleared.add(place.story)
            try:
                pull = self._forge.pull(self._repo.ref(number))
                merge.settle(self._caller, WORKFLOW, pull)
                head.fetch(self._caller.checkout, pull)
                place.clear(pull.head)
            except LedgerError as error:
                self._tell(f"{place.top} is left in place. {error.message}")

    def _end(self, place: Workplace, ended: attempts.Ended) -> None:
        """If no attempt is running, this does nothing."""
        dispatch.end(self._caller, place.unit, ended, action=WORKFLOW)

    def _give_up(self, name: str, cause: str, fix: str) -> Status:
        self._given_up.add(name)
        return Status(STUCK, cause, fix)

    def _phase_of(self, name: str) -> str:
        with read(self._caller) as project:
            scope = project.stream(name).state
            review = project.stream(stream_of(scope.first_name if scope else name)).state or Review()
        if review.stopped and review.stopped.exit_code == drive.CLEAN:
            return "its review passed"
        return f"pass {drive.pass_of(review)}: {drive.phase_due(review, builds=True)}"

    def _report(self, story: Story, status: Status) -> None:
        known: Progress | None = self.run["stories"].get(story.name)
        if known is None or (known["stage"], known["detail"], known["fix"]) != status:
            number = self._deliveries[story.name].ref.number if story.name in self._deliveries else None
            self.record(runs.Progressed(story.name, story.title, *status, number))
            self._show(self.run, story.name)

    def _tell(self, line: str) -> None:
        (self._caller.tell or self._caller.warn)(line)
