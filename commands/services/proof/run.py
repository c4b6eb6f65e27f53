"""Running a command for criteria, and recording what was seen."""

import os
from collections.abc import Sequence
from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import work_digest
from xledger.commands.services.proof.commands_here import require_commands_here
from xledger.commands.services.runs.runner import Runner, require_runnable
from xledger.commands.services.scopes.facts import criteria_of
from xledger.commands.services.scopes.lifecycle import apply, require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.review_stream import add_to_review, review_of
from xledger.commands.services.service import require_choice, require_seconds, required_text, service
from xledger.commands.work.write import write
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof import jobs
from xledger.ledger.proof.jobs import Job
from xledger.ledger.proof.report import run_as_json
from xledger.ledger.review.events import CommandRan, Review, stream_of
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.evidence_gate import KINDS
from xledger.ledger.scope.state import Scope

_ACTION = "evidence:run"


class Observed(NamedTuple):
    scope: Scope
    runs: list[CommandRan]
    unmet: list[str]
    log: str

    @property
    def ok(self) -> bool:
        return all(each.passed for each in self.runs)

    def items_of(self, ran: CommandRan) -> list[str]:
        return [each.label for each in criteria(self.scope.brief) if each.key in dict(ran.items)]

    def as_json(self) -> Object:
        return {
            "ok": self.ok,
            "scope": self.scope.name,
            "evidence": [label for each in self.runs if each.passed for label in self.items_of(each)],
            "unmet": self.unmet,
            "log": self.log,
            "runs": [{"items": self.items_of(each), **run_as_json(each)} for each in self.runs],
        }


@service
def run(
    caller: Caller,
    reference: str,
    items: Sequence[str] = (),
    asked: Job = Job(),  # noqa: B008 (a tuple)
    *,
    kind: str | None = None,
    timeout: float | None = None,
) -> Observed:
    """Run the command in `asked` or, if it has none, the criteria's own. `timeout` limits each command.

    The folder and the test files in `asked` are absolute paths, or start at the project's root.
    """
    require_seconds(timeout, "timeout")
    if kind:
        require_choice(kind := kind.lower(), "kind of evidence", KINDS)
    items, asked = [required_text(each, "item") for each in items], _within_the_project(caller, asked)
    # The gates are asked first, so that no command runs for a caller who could not record its result.
    with write(caller, _ACTION, dry_run=True) as work:
        scope = load(work, reference)
        require(work, _ACTION, scope)
        require_commands_here(work, scope)
        review = review_of(work, scope)
        planned = jobs.plan(scope, work.in_checkout(stream_of(scope.first_name)).state or Review(), items, asked, kind)
        work_digest.require_work_is_here(work.project, scope, work_digest.Work(work.project).binding(review))
        limit = timeout or work.policy["acceptanceTimeoutSeconds"]
    for job in planned:
        require_runnable(caller.checkout, job)
    runner = Runner(caller, scope.name, "evidence", limit)
    runs = runner.watched(planned, review)
    if asked.command and jobs.job_of(runs[0]) is None:
        caller.warn("A secret was taken out of the recorded command, so check cannot run it again. Use a variable.")
    with write(caller, _ACTION) as work:
        scope = load(work, scope.name)
        require(work, _ACTION, scope)
        add_to_review(work, scope, *runs)
        scope = apply(work, _ACTION, scope, partial(jobs.record_evidence, runs=runs, kind=kind)).scope
        unmet = [each.criterion.label for each in criteria_of(work, scope) if not each.met]
    return Observed(scope, runs, unmet, runner.log)


def _within_the_project(caller: Caller, asked: Job) -> Job:
    """The job with paths that mean the same in any checkout, since another will run it again."""
    checkout = caller.checkout
    if asked.tests and not asked.junit:
        raise BadUsage("bad-usage", "--test needs the report to look in.", "Add --junit FILE.")
    if asked.test_files and not asked.fails_before:
        raise BadUsage("bad-usage", "--test-file is only for --fails-before.", "Add --fails-before.")
    folder = checkout.inside(os.path.join(checkout.root, asked.folder)) or ""
    test_files = []
    for path in asked.test_files:
        inside = checkout.inside(os.path.join(checkout.root, folder, path))
        if not (inside and os.path.isfile(checkout.full(inside))):
            raise BadUsage("bad-usage", f"{path} is not a file in the project.", "Correct --test-file.")
        test_files.append(inside)
    return asked._replace(folder="" if folder == "." else folder, test_files=tuple(test_files))
