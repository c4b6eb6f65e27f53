"""Running again the commands that a change's proof rests on."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from textwrap import indent

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.results import Check
from xledger.commands.services.runs.runner import Runner
from xledger.ledger.errors import command
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof import jobs
from xledger.ledger.proof.jobs import Job
from xledger.ledger.review.events import CommandRan, Review
from xledger.ledger.scope.state import Scope


class Rerun(NamedTuple):
    scope: Scope
    review: Review
    item: str | None
    """The criterion's label. None for an acceptance command."""
    job: Job | None
    """None if its command is not on record."""

    def result(self, level: str, message: str, fix: str | None = None) -> Check:
        return Check(
            self.scope.place.path, level, f"{f'item {self.item}' if self.item else 'acceptance'}: {message}", fix
        )


def reruns_of(scope: Scope, review: Review) -> list[Rerun]:
    """Work that is still running has claimed nothing about its criteria, so only its acceptance commands are run."""
    claimed = jobs.behind_the_proof(scope, review) if scope.status == "completed" else {}
    found = [Rerun(scope, review, label, job) for label, job in claimed.items()]
    return found + [Rerun(scope, review, None, Job(line)) for line in scope.brief.acceptance_commands]


def run(caller: Caller, reruns: Sequence[Rerun], where: Checkout, limit: float) -> list[Check]:
    """A command that several criteria share runs once for their scope."""
    runners = {name: Runner(caller, name, "check", limit) for name in {each.scope.name for each in reruns}}
    results: dict[tuple[str, Job], CommandRan] = {}
    found = []
    with _put_back(where, {path for each in reruns for path, _ in each.review.leftovers}):
        for each in reruns:
            name = each.scope.name
            if each.job and (name, each.job) not in results:
                results[name, each.job] = runners[name].repeated(each.job, each.review, where)
            found.append(
                _judged(each, results[name, each.job], runners[name].log) if each.job else _not_on_record(each)
            )
    return found


def _judged(rerun: Rerun, ran: CommandRan, log: str) -> Check:
    if ran.passed:
        return rerun.result("ok", f"passed again: {ran.line}")
    message = f"{ran.failure}: {ran.line}\n{indent(ran.output_tail, '  | ')}".rstrip()
    return rerun.result("error", message, f"Mend the work. The whole output is in {log}")


def _not_on_record(rerun: Rerun) -> Check:
    fix = command("evidence:run", rerun.scope.name, "--item", rerun.item or "", "--", "COMMAND")
    return rerun.result("error", "its command cannot be run again, since a secret was taken out of it", fix)


@contextmanager
def _put_back(checkout: Checkout, outputs: Iterable[str]) -> Iterator[None]:
    """The commands write their reports again. Left like that, those would be changes that nobody has reviewed."""
    paths = [
        full for full in map(checkout.full, outputs) if checkout.inside(os.path.realpath(full)) and os.path.isfile(full)
    ]
    with tempfile.TemporaryDirectory(prefix="xledger-") as folder:
        copies = {path: shutil.copy2(path, os.path.join(folder, str(number))) for number, path in enumerate(paths)}
        try:
            yield
        finally:
            for path, copy in copies.items():
                with suppress(FileNotFoundError):  # a command has cleaned its folder away
                    shutil.copy2(copy, path)
