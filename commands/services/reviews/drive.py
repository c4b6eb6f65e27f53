"""The review loop. It keeps all of its state in the ledger, so it can be killed at any point and resumed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from xledger.commands.adapters import git
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import delivery_branch, work_digest
from xledger.commands.services.reviews.agents import Agents, Command, command_of
from xledger.commands.services.reviews.host_agent import HOSTS, HostAgent
from xledger.commands.services.runs.watch import Watch
from xledger.commands.services.scopes.lifecycle import apply, require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.review_stream import add_to_review, review_of
from xledger.commands.services.service import service
from xledger.commands.services.sessions.driving import session_of_drive
from xledger.commands.work.open import read
from xledger.commands.work.policy import policy as policy_of
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import lifecycle
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, LedgerError, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review import drive as rules
from xledger.ledger.review.events import (
    BuildRecorded,
    DriveStarted,
    DriveStopped,
    ReadinessRecorded,
    Review,
    ReviewRecorded,
    stream_of,
)
from xledger.ledger.review.reports import PhaseResult
from xledger.ledger.scope import transitions
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.lock import Busy, Lock
from xledger.ledger.wording import first_few

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import DrivePolicy

_ACTION = "drive"
_FILES_SHOWN = 5


class Settings(NamedTuple):
    """What the caller asks of a drive. Policy `drive` supplies each command or limit that is None."""

    commands: Mapping[str, str | None]
    """The command line for each of `build`, `review` and `fix`."""
    max_reviews: int | None = None
    timeout: float | None = None
    resume: bool = False
    no_build: bool = False
    rebuild: bool = False
    agent: str | None = None
    """The host, and any flags for it, that does each phase which has no command."""


class Phase(NamedTuple):
    """A phase that has been run and recorded."""

    name: str
    pass_number: int
    result: str
    seconds: float | None

    def as_json(self) -> Object:
        return {"phase": self.name, "pass": self.pass_number, "result": self.result, "seconds": self.seconds}


class Progress(NamedTuple):
    """Callbacks for what the user should hear while the loop runs, which can take hours."""

    phase_done: Callable[[Phase], None]
    warn: Callable[[str], None]
    """Takes the warnings about what will be committed. `Caller.warn` may hold them until it is too late."""


class Driven(NamedTuple):
    scope: str
    exit_code: int
    reason: str
    phases: list[Phase]
    log: str

    def as_json(self) -> Object:
        return self._asdict() | {"phases": [each.as_json() for each in self.phases]}


@service
def drive(caller: Caller, reference: str, settings: Settings, progress: Progress) -> Driven:
    """Build a scope, then review and fix it until a review passes or a rule stops the loop.

    It raises only if the loop cannot start. Any later failure is a stop, with an exit code and a reason.
    """
    with session_of_drive(caller) as driver:
        if driver.checkout.has("specs"):
            from xledger.commands.services.imports.cohorte import scope_to_drive

            reference = scope_to_drive(driver, reference, partial(_require_commands, driver, settings))
        loop = _prepare(driver, reference, settings, progress)
        with _only_drive_of(driver, loop.name):
            if agent := next((each for each in loop.agents.commands.values() if isinstance(each, HostAgent)), None):
                agent.prepare(driver, progress.warn)
            loop.start(resume=settings.resume, rebuild=settings.rebuild)
            stop = loop.run()
    return Driven(loop.name, stop.exit_code, stop.reason, loop.phases, loop.agents.log)


def _prepare(caller: Caller, reference: str, settings: Settings, progress: Progress) -> "_Loop":
    """Settle the limits and find each command that will be needed. Nothing is recorded yet."""
    if caller.checkout.repository is None:
        raise BadUsage("no-git", "Each fix is committed, and this is no git checkout.", "git init")
    with write(caller, _ACTION, dry_run=True) as work:
        scope, policy = _load(work, reference), work.policy["drive"]
        ceiling = settings.max_reviews or policy["max"]
        lines = _lines_of(policy)
        if not settings.rebuild and (settings.no_build or review_of(work, scope).built):
            del lines["build"]
        if ceiling <= 1:
            del lines["fix"]
        elif delivery_branch.is_protected(work.project, branch := git.branch(work.checkout)):
            progress.warn(f"Each fix will be committed to {branch}, where policy allows no commits.")
    commands = _commands(caller, settings, policy, lines)
    agents = Agents(caller, scope.name, commands, settings.timeout or policy["timeoutSeconds"])
    return _Loop(agents, ceiling, progress, source_of_reviewer(settings.commands.get("review"), settings.agent, policy))


def _lines_of(policy: "DrivePolicy") -> dict[str, str | None]:
    return {"build": policy["build"], "review": policy["review"], "fix": policy["fix"]}


def _commands(
    caller: Caller, settings: Settings, policy: "DrivePolicy", lines: Mapping[str, str | None]
) -> dict[str, Command]:
    """A flag outranks the policy, and a phase's own command outranks an agent."""
    chosen = {
        phase: settings.commands.get(phase) or (None if settings.agent else line) for phase, line in lines.items()
    }
    return {phase: command_of(caller, phase, line, settings.agent or policy["agent"]) for phase, line in chosen.items()}


def _require_commands(caller: Caller, settings: Settings) -> None:
    """For work that has never been built."""
    with read(caller) as project:
        policy = policy_of(project)["drive"]
    is_skipped = {"build": settings.no_build, "fix": (settings.max_reviews or policy["max"]) <= 1}
    _commands(
        caller, settings, policy, {phase: e for phase, e in _lines_of(policy).items() if not is_skipped.get(phase)}
    )


def source_of_reviewer(line: str | None, agent: str | None, policy: "DrivePolicy") -> str:
    """Given `--review` and `--agent`. A caller who only names a host does not choose what the reviewer is asked."""
    if line:
        return notes.BY_POLICY if line == policy["review"] else notes.BY_FLAG
    if policy["review"]:
        return notes.BY_FLAG if agent else notes.BY_POLICY
    if agent in (None, policy["agent"]):
        return notes.BY_POLICY
    return notes.BY_PROMPT if agent in HOSTS and not policy["agent"] else notes.BY_FLAG


@contextmanager
def _only_drive_of(caller: Caller, name: str) -> Iterator[None]:
    """Keep other drives off this scope. The lock is the scope's own, so other commands can still write."""
    path = f"{caller.checkout.database}-{digest(name.encode())[:8]}"
    with ExitStack() as stack:
        try:
            stack.enter_context(Lock(path, caller.warn).held(_ACTION, "never"))
        except Busy:
            raise Refusal("driven", f"Another process is driving {name}.", "Let it finish, or stop it.") from None
        yield


class _Loop:
    """One run of the loop. It takes the write lock to record each step, and never holds it while an agent runs."""

    def __init__(self, agents: Agents, ceiling: int, progress: Progress, reviewer: str) -> None:
        self.agents, self.ceiling, self.progress = agents, ceiling, progress
        self.reviewer = reviewer
        """Where the review command came from."""
        self.caller, self.name = agents.caller, agents.scope
        self.review = Review()
        """As it stood after the last event that this run recorded."""
        self.phases: list[Phase] = []

    def start(self, *, resume: bool, rebuild: bool) -> None:
        with write(self.caller, _ACTION) as work:
            scope = _load(work, self.name)
            if resume:
                rules.require_resumable(scope, review_of(work, scope), self.ceiling)
            scope = _set_running(work, scope)
            self._record(work, scope, DriveStarted(resume, rebuild))
            if self.review.stopped:
                return
            if resume and not rebuild and _has_current_pass(work, scope, self.review):
                self._stop(work, scope, DriveStopped(rules.CLEAN, "Its review has passed already."))
            if not resume and (uncommitted := work_digest.changed(work.project)):
                self.progress.warn(f"The first fix will also commit {', '.join(first_few(uncommitted, _FILES_SHOWN))}.")

    def run(self) -> DriveStopped:
        try:
            while self.review.stopped is None:
                self._commit_fix_if_due()
                self._run_phase(rules.phase_due(self.review, builds="build" in self.agents.commands))
        except LedgerError as error:
            stop = rules.stop_for(error)
            # Whatever ended the loop, such as a lost lease, may keep the stop from being recorded too.
            with suppress(LedgerError), write(self.caller, _ACTION) as work:
                self._stop(work, _load(work, self.name), stop)
            return stop
        return self.review.stopped

    def _commit_fix_if_due(self) -> None:
        """A fix is recorded before it is committed. If HEAD has not moved since, the commit has yet to be made."""
        fix = self.review.fix
        if fix and fix.commit == git.head(self.caller.checkout):
            self.agents.commit_fix(len(self.review.fingerprints))

    def _run_phase(self, phase: str) -> None:
        pass_number, latest = rules.pass_of(self.review), self.review.latest
        with read(self.caller) as project:
            watch = Watch(project, self.review) if phase == "review" else None
        result = self.agents.run(phase, pass_number, latest.blocking_items if latest else ())
        with write(self.caller, _ACTION) as work:
            scope = _load(work, self.name)
            # While the agent ran, someone else may have ended the work or tripped the breaker.
            action = lifecycle.DRIVE_REVIEW if phase == "review" else "build:record"
            require(work, action, scope, partial(transitions.require_folder, verb="drive", needed="active"))
            with work.noting({notes.REVIEWER: self.reviewer} if phase == "review" else {}):
                self._record(work, scope, _bind(work, scope, result, watch))
        self.phases.append(Phase(phase, pass_number, _summary(result), result.seconds))
        self.progress.phase_done(self.phases[-1])

    def _record(self, work: UnitOfWork, scope: Scope, payload: PhaseResult | DriveStarted) -> None:
        """Record an event and any stop that follows from it in one commit, so that a crash cannot part them."""
        self.review = add_to_review(work, scope, payload)
        stop = (
            rules.stop_after(self.review, payload)
            or _stop_at_a_gate(work, scope)
            or rules.stop_at_ceiling(self.review, self.ceiling)
        )
        if stop:
            self._stop(work, scope, stop)
        else:
            self._show_in_spec(work, scope)

    def _stop(self, work: UnitOfWork, scope: Scope, stop: DriveStopped) -> None:
        if stop.exit_code != rules.CLEAN and scope.folder == "active":
            apply(work, "scope:block", scope, partial(rules.block, stop=stop))
        self.review = add_to_review(work, scope, stop)
        self._show_in_spec(work, scope)

    def _show_in_spec(self, work: UnitOfWork, scope: Scope) -> None:
        if work.checkout.has("specs"):
            from xledger.commands.services.imports.cohorte import keep_current

            keep_current(work, scope, self.review, builds="build" in self.agents.commands)


def _load(work: UnitOfWork, reference: str) -> Scope:
    """The scope, if the caller may drive it. Each step asks again, since it can change hands while an agent runs."""
    scope = load(work, reference)
    require(work, _ACTION, scope)
    return scope


def _set_running(work: UnitOfWork, scope: Scope) -> Scope:
    """Activate the scope, or lift an earlier drive's block. A pending scope that is NOT-READY stays pending."""
    if scope.folder != "active":
        activate = partial(transitions.activate, reason="drive", worktree=work.checkout.root)
        try:
            return apply(work, "scope:activate", scope, activate).scope
        except Refusal as refusal:
            # NOT-READY has an exit code of its own. The gates on work refuse it too, and stop the loop with that code.
            if refusal.code != "not-ready":
                raise
    elif scope.status == "blocked":
        unblock = partial(
            rules.unblock, history=work.stream(scope.name), reviews=work.stream(stream_of(scope.first_name))
        )
        return apply(work, "scope:unblock", scope, unblock).scope
    return scope


def _stop_at_a_gate(work: UnitOfWork, scope: Scope) -> DriveStopped | None:
    try:
        require(work, lifecycle.WORK, scope)
    except Refusal as refusal:
        return rules.stop_for(refusal)
    return None


def _has_current_pass(work: UnitOfWork, scope: Scope, review: Review) -> bool:
    latest = review.latest
    if latest is None or latest.outcome != "passed" or latest.plan != meaning(scope.brief):
        return False
    return work_digest.Work(work.project).is_current(review, latest)


def _bind(work: UnitOfWork, scope: Scope, result: PhaseResult, watch: Watch | None) -> PhaseResult:
    """Add what the result was about: the commit of a build, the plan of a verdict, and the work of a review."""
    if isinstance(result, BuildRecorded):
        return result.but(commit=git.head(work.checkout))
    if isinstance(result, ReviewRecorded) and watch:
        result = result.but(**watch.after_review(work.project))
    return result.but(plan=meaning(scope.brief))


def _summary(result: PhaseResult) -> str:
    if isinstance(result, ReadinessRecorded):
        return result.verdict
    if isinstance(result, ReviewRecorded):
        return result.fault or result.outcome
    return result.fault or "done"
