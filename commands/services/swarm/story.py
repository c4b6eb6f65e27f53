"""One story's way through a swarm: it waits, is built, has a pull request, and lands."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.failure import Unavailable
from xledger.commands.services.pulls import head, merge
from xledger.commands.services.pulls.inspect import Standard
from xledger.commands.services.swarm import dispatch, story_work, worker
from xledger.commands.services.swarm.plan import Story
from xledger.commands.services.swarm.story_pull import Status, StoryPull, publish
from xledger.commands.services.swarm.workplace import WORKFLOW, Workplace
from xledger.ledger.digest import digest
from xledger.ledger.errors import LedgerError, Refusal, command
from xledger.ledger.formats.issues import Repo
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.lock import Busy, Lock
from xledger.ledger.swarm import attempts
from xledger.ledger.swarm.runs import BUILDING, CANCELLED, IN_REVIEW, LANDED, STUCK, WAITING

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge

_NO_ROOM = Status(WAITING, "for a free worker")


class Settings(NamedTuple):
    workers: int
    drive: Mapping[str, str]
    """The value of each option that is passed on to `drive`."""
    attempts: int
    poll_seconds: float
    wait_seconds: float
    """How long the forge is waited for, for one story."""
    allow_no_ci: bool = False
    repo: str | None = None


class Swarm(NamedTuple):
    """What all the stories of a run share."""

    caller: Caller
    forge: "Forge"
    repo: Repo
    epic: str
    branch: str
    """The delivery branch."""
    settings: Settings
    pool: Executor


@contextmanager
def exclusive(caller: Caller, name: str) -> Iterator[None]:
    """Keep other runners off an epic or a story. The lock ends with its process, so a dead runner holds none."""
    lock = Lock(f"{caller.checkout.database}-swarm-{digest(name.encode())[:8]}", caller.warn)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.held(WORKFLOW, "never"))
        except Busy:
            raise Refusal("swarm-running", f"Another swarm:run has {name}.", "Let it finish, or stop it.") from None
        yield


class StoryRun:
    def __init__(self, swarm: Swarm, story: Story, pull_number: int | None) -> None:
        """`pull_number` is that of the pull request which an earlier run opened."""
        self.story = story
        """As the delivery branch has it. The runner keeps this up to date."""
        self._swarm, self._number = swarm, pull_number
        self._place = Workplace(swarm.caller, swarm.epic, story.name)
        self.was_begun = os.path.isdir(self._place.top)
        self._status = Status(WAITING)
        self._worker: tuple[Future[worker.Result], ExitStack] | None = None
        """The running attempt, and the lock on the story."""
        self._pull: StoryPull | None = None
        self._has_had_a_worker = self._has_given_up = False
        self._next_look = 0.0
        self._waiting_since: float | None = None
        """Since when it has waited for the forge."""

    @property
    def progress(self) -> tuple[str, str, str, int | None]:
        return *self._status, self._number

    @property
    def is_building(self) -> bool:
        return self._worker is not None

    @property
    def is_in_hand(self) -> bool:
        """Whether it has work that has not landed."""
        return self._status.stage in (BUILDING, IN_REVIEW) or self._pull is not None

    @property
    def is_busy(self) -> bool:
        """Whether it will move without a person."""
        return self._status.stage in (BUILDING, IN_REVIEW)

    def advance(self, start: str, shares_files_with: str | None, *, has_room: bool) -> bool:
        """Take the next step, if one is due. A new worktree begins at `start`. Returns whether it has been merged."""
        now, status = time.monotonic(), None
        try:
            if self._worker:
                status = self._look_at_the_worker(*self._worker)
            elif self.story.status in ("completed", "cancelled"):
                status = self._close()
            elif self._has_given_up or now < self._next_look:
                return False
            elif self._pull:
                self._next_look = now + self._swarm.settings.poll_seconds
                if (status := self._pull.advance()) is None:
                    cause = f"It is merged, but origin/{self._swarm.branch} does not show it as completed."
                    self._set(self._give_up(cause, "Run swarm:run again."))
                    return True
            else:
                status = self._obstacle(shares_files_with) or self._begin(start, has_room=has_room)
        except Unavailable as failure:
            self._next_look = now + max(failure.seconds, self._swarm.settings.poll_seconds)
            status = Status(IN_REVIEW, failure.message)
        except LedgerError as error:
            status = Status(STUCK, error.message, error.fix) if self._pull else self._give_up(error.message, error.fix)
        self._set(status)
        return False

    def _set(self, status: Status) -> None:
        """A pull request that is stuck is still looked at while the run lasts, since a person may mend it."""
        now = time.monotonic()
        if status.stage != IN_REVIEW:
            self._waiting_since = None
        else:
            self._waiting_since = self._waiting_since or now
            if max(now, self._next_look) - self._waiting_since > self._swarm.settings.wait_seconds:
                status = Status(STUCK, status.detail, "Run swarm:run again once that has passed.")
        self._status = status

    def _obstacle(self, shares_files_with: str | None) -> Status | None:
        story, branch = self.story, self._swarm.branch
        if story.status not in worker.NOT_BEGUN:
            verb = "scope:reopen" if story.status == "failed" else "scope:requeue"
            fix = f"Finish it, or bring this to {branch}: {command(verb, story.name, '--reason', 'REASON')}"
            return Status(STUCK, f"It is {story.status} on {branch}.", fix)
        if story.waits:
            return Status(WAITING, story.waits)
        return Status(WAITING, f"shares files with {shares_files_with}") if shares_files_with else None

    def _begin(self, start: str, *, has_room: bool) -> Status:
        """Go on with the story from where its worktree has it."""
        swarm, place = self._swarm, self._place
        if not has_room and (self._status == _NO_ROOM or not os.path.isdir(place.top)):
            return _NO_ROOM
        with ExitStack() as stack:
            stack.enter_context(exclusive(swarm.caller, place.story))
            there = place.enter(start)
            scope = story_work.standing(there, place.story).scope
            if scope.status == "completed":
                self._end(attempts.Ended(attempts.SUCCEEDED))
                if self._has_had_a_worker or not story_work.reopen_if_mended(there, place.story):
                    return self._publish(there)
            self._end(attempts.Ended(attempts.CANCELLED, "Its runner was stopped."))
            if scope.status == "blocked":
                return self._give_up(worker.why_blocked(swarm.caller, place.story), place.to_unblock)
            if not has_room:
                return _NO_ROOM
            self._begin_attempt()
            future = swarm.pool.submit(worker.attempt, swarm.caller, there, place, swarm.settings.drive)
            self._worker, self._has_had_a_worker = (future, stack.pop_all()), True
        return Status(BUILDING, worker.phase_of(swarm.caller, place.story))

    def _publish(self, there: Caller) -> Status:
        swarm, place = self._swarm, self._place
        ref = publish(there, swarm.forge, swarm.repo, place, swarm.settings.repo)
        self._pull = StoryPull(swarm.caller, swarm.forge, ref, place, Standard(swarm.settings.allow_no_ci))
        is_new, self._number = ref.number != self._number, ref.number
        return Status(IN_REVIEW, "opened" * is_new)

    def _begin_attempt(self) -> None:
        """Only the number of attempts is limited, since `drive` limits time."""
        swarm, place = self._swarm, self._place
        asked = dispatch.Begin(worker=place.agent, run=swarm.epic, progress="It goes on in the same worktree.")
        budget = attempts.Budget(swarm.settings.attempts, math.inf, math.inf)
        answer = dispatch.begin(swarm.caller, place.unit, asked, budget, WORKFLOW)
        failures = attempts.failures(answer.state)
        if not answer.decision.allows:
            fix = f"See the logs in {place.logs}, and run swarm:run again with --attempts {len(failures) + 1}."
            raise Refusal("attempts-spent", f"{answer.decision.message} The last: {failures[0]['failure']}", fix)

    def _look_at_the_worker(self, future: Future[worker.Result], lock: ExitStack) -> Status:
        if not future.done():
            return Status(BUILDING, worker.phase_of(self._swarm.caller, self._place.story))
        self._worker = None
        with lock:
            ended, fix = future.result()
            self._end(ended)
        if fix:
            return self._give_up(ended.failure or "", fix)
        return Status(
            BUILDING, f"requeued. {ended.failure}" if ended.failure else "the work is done, and is to be pushed"
        )

    def _close(self) -> Status:
        """An earlier run may have been killed between the merge and this."""
        swarm, place, self._pull = self._swarm, self._place, None
        if self.story.status == "cancelled":
            return Status(CANCELLED, "its pull request is left as it is" * bool(self._number))
        if self._status.stage != LANDED and self._number and os.path.isdir(place.top):
            try:
                pull = swarm.forge.pull(swarm.repo.ref(self._number))
                merge.settle(swarm.caller, WORKFLOW, pull)
                head.fetch(swarm.caller.checkout, pull)
                place.clear(pull.head)
            except LedgerError as error:
                swarm.caller.warn(f"{place.top} is left in place. {error.message}")
        return Status(LANDED)

    def _end(self, ended: attempts.Ended) -> None:
        """If no attempt is running, this does nothing."""
        dispatch.end(self._swarm.caller, self._place.unit, ended, action=WORKFLOW)

    def _give_up(self, cause: str, fix: str) -> Status:
        self._has_given_up = True
        return Status(STUCK, cause, fix)
