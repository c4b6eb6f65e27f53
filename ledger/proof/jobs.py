"""Which commands to run for which criteria, and the evidence that a passing run gives."""

from collections.abc import Iterable, Sequence

from xledger.ledger import secrets
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof.basis import RUN_POINTER, Known, basis, latest_run
from xledger.ledger.review.events import Bound, CommandRan, Review, line_of
from xledger.ledger.scope import evidence
from xledger.ledger.scope.criteria import CHECK, Criterion, criteria
from xledger.ledger.scope.evidence_gate import axes
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


class Job(NamedTuple):
    """A command to run, and what else must be seen for it to pass. `CommandRan` describes the fields."""

    command: str | tuple[str, ...] = ""
    folder: str = ""
    junit: str | None = None
    tests: tuple[str, ...] = ()
    fails_before: bool = False
    test_files: tuple[str, ...] = ()
    items: tuple[tuple[str, str], ...] = ()


def job_of(ran: CommandRan) -> Job | None:
    """The job that would repeat a run. None if its command was redacted, or had a secret taken out."""
    return _as_asked(ran) if ran.command and secrets.MARK not in ran.line else None


def _as_asked(ran: CommandRan) -> Job:
    words = ran.command if isinstance(ran.command, str) else tuple(ran.command)
    tests = tuple(name for name, _ in ran.tests)
    return Job(words, ran.folder, ran.junit, tests, ran.before is not None, tuple(ran.test_files))


def plan(scope: Scope, review: Review, items: Sequence[str], asked: Job, kind: str | None) -> list[Job]:
    """The jobs for these items or, with none named, for every criterion that has a command. Each runs only once.

    Where `asked` has no command, a criterion's is its planned check, or else the one that was last run for it.
    """
    if asked.command and not items:
        fix = command("evidence:run", scope.name, "--item", "ID", "--", "COMMAND")
        raise BadUsage("bad-usage", "Say which criteria the command is for, with --item.", fix)
    chosen = [evidence.find(scope, each) for each in items] or _with_commands(scope, review)
    covered: dict[Job, dict[str, str]] = {}
    for each in chosen:
        _require_kind(scope, each, kind or ("test" if asked.command and not each.check else None))
        covered.setdefault(_job_for(scope, review, each, asked), {})[each.key] = each.terms
    return [job._replace(items=tuple(terms.items())) for job, terms in covered.items()]


def behind_the_proof(scope: Scope, review: Review) -> dict[str, Job | None]:
    """By each criterion's label, its planned check or else the job that repeats the run that met it."""
    found: dict[str, Job | None] = {}
    for each in criteria(scope.brief):
        known, run = basis(scope, review, each).known, latest_run(review, each)
        if each.check and known not in (Known.CANCELLED, Known.WAIVED, Known.TYPED_WAIVER):
            found[each.label] = _job_for(scope, review, each, Job())
        elif run and known == Known.OBSERVED:
            found[each.label] = job_of(run.ran)
    return found


def record_evidence(scope: Scope, runs: Iterable[CommandRan], kind: str | None) -> list[Payload]:
    """A criterion that changed while its command ran gets none."""
    passed = {(key, terms): ran for ran in runs if ran.passed for key, terms in ran.items}
    return [
        payload
        for each in criteria(scope.brief)
        if (ran := passed.get((each.key, each.terms)))
        for payload in evidence.record(scope, each.label, _kind_for(each, kind), RUN_POINTER + tested(ran))
    ]


def tested(ran: Bound) -> str:
    """What names the content that was tested: the digest of the work or, if there was none, the commit."""
    return ran.diff or ran.base or "none"


def _with_commands(scope: Scope, review: Review) -> list[Criterion]:
    set_aside = (Known.CANCELLED, Known.WAIVED)
    wanted = (each for each in criteria(scope.brief) if basis(scope, review, each).known not in set_aside)
    if found := [each for each in wanted if each.check or each.key in review.runs]:
        return found
    by_hand = command("evidence:run", scope.name, "--item", "ID", "--", "COMMAND")
    fix = command("verify:ac", scope.name) if scope.brief.acceptance_commands else by_hand
    raise Refusal("no-checks", f"No criterion of {scope.name} has a planned check or an earlier run.", fix)


def _job_for(scope: Scope, review: Review, criterion: Criterion, asked: Job) -> Job:
    if asked.command and not criterion.check:
        return asked
    if asked.command and line_of(asked.command) != criterion.check:
        message = f"Item {criterion.label} has a planned check, and no other command meets it: {criterion.check}"
        raise Refusal("other-command", message, command("evidence:run", scope.name, "--item", criterion.label))
    if asked.command:
        return asked._replace(command=criterion.check, folder="")
    job: Job | None
    if criterion.check:
        run = latest_run(review, criterion)
        job = (_as_asked(run.ran) if run else Job())._replace(command=criterion.check, folder="")
    else:  # after a rewording, the command that was last run is still the best guess
        job = job_of(review.runs[criterion.key].ran) if criterion.key in review.runs else None
    if job is None:
        message = f"Item {criterion.label} has no planned check, and no earlier command that can be run again."
        by_hand = command("evidence:run", scope.name, "--item", criterion.label, "--", "COMMAND")
        raise Refusal("no-checks", message, f"{by_hand}\nOr plan it under {CHECK} in {scope.place.path}.")
    given = {name: value for name, value in asked._asdict().items() if value and name not in ("command", "folder")}
    return job._replace(**given)


def _require_kind(scope: Scope, criterion: Criterion, kind: str | None) -> None:
    needed, item = axes(criterion.item), ("--item", criterion.label)
    if len(needed) > 1:
        message = f"Item {criterion.label} asks for {' and '.join(needed)} evidence, and no record is of two kinds."
        raise Refusal("wrong-kind", message, f"Split it in {scope.place.path}, or ask a person to waive it.")
    if needed and kind not in (None, *needed):
        message = f"Item {criterion.label} asks for {needed[0]} evidence, not {kind}."
        fix = command("evidence:run", scope.name, *item, "--kind", *needed, "--", "COMMAND")
        raise Refusal("wrong-kind", message, fix)


def _kind_for(criterion: Criterion, kind: str | None) -> str:
    return next(iter(axes(criterion.item)), kind or "test")
