"""Running jobs, each under watch, and making the event that says what was seen."""

import os
from collections.abc import Iterable, Sequence

from xledger.commands.adapters import git_scratch, processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services import user_commands
from xledger.commands.services.runs.junit_reports import Reported, Reports
from xledger.commands.services.runs.watch import Watch, Watched
from xledger.commands.work.open import read
from xledger.ledger.errors import BadUsage
from xledger.ledger.proof import fails_before
from xledger.ledger.proof.jobs import Job
from xledger.ledger.review.events import CommandRan, Review

_INTERPRETERS = ("python", "node", "sh", "bash", "ruby", "perl", "php", "pwsh", "deno", "bun")
_NOT_FOUND = 127


class Runner:
    """Runs one scope's commands into one log, which it starts afresh. Do not hold the write lock around it."""

    def __init__(self, caller: Caller, scope: str, log_name: str, limit: float) -> None:
        self._caller, self._scope, self._limit = caller, scope, limit
        self.log = f"{processes.LOGS}/{scope}.{log_name}.log"
        caller.checkout.write(self.log, None)

    def watched(self, jobs: Iterable[Job], review: Review) -> list[CommandRan]:
        runs = []
        for job in jobs:
            runs.append(ran := self._watched(job, review))
            review = review._replace(leftovers=review.leftovers | {*ran.leftovers})
        return runs

    def repeated(self, job: Job, review: Review, checkout: Checkout) -> CommandRan:
        """Run it only to see whether it passes in that checkout. It may write any file that git does not track."""
        ran, reported, _, watched = self._under_watch(job, review, checkout)
        fault = reported.fault or _altered(sorted({*watched.altered} - {path for path, _ in watched.leftovers}))
        return CommandRan(command=job.command, exit_code=ran.code, output_tail=ran.output_tail, fault=fault)

    def _under_watch(
        self, job: Job, review: Review, checkout: Checkout
    ) -> tuple[processes.Ran, Reported, Watch, Watched]:
        there = self._caller._replace(checkout=checkout)
        with read(there) as project:
            watch = Watch(project, review)
        ran, reported = self._run(job, checkout)
        with read(there) as project:
            watched = watch.after_run(project, list(filter(None, map(checkout.inside, reported.files))))
        return ran, reported, watch, watched

    def _watched(self, job: Job, review: Review) -> CommandRan:
        ran, reported, watch, watched = self._under_watch(job, review, self._caller.checkout)
        fault = reported.fault or _altered(watched.altered)
        code, test_files = None, job.test_files
        if job.fails_before and ran.code == 0 and not fault:
            changed = (path for path, digest in watch.files.items() if (path, digest) not in review.leftovers)
            test_files = fails_before.test_files(changed, [*job.test_files, *_script_of(job, watch.files)])
            code, fault = self._run_before(job, watch.before["base"], test_files)
        return CommandRan(
            **watched.binding,
            command=_as_recorded(job.command) if job.items else job.command,
            folder=job.folder,
            items=job.items,
            exit_code=ran.code,
            duration_seconds=ran.seconds,
            output_digest=ran.output_digest,
            output_tail=ran.output_tail,
            junit=job.junit,
            tests=reported.tests,
            before=(watch.before["base"], code) if job.fails_before else None,
            test_files=test_files,
            leftovers=watched.leftovers,
            fault=fault,
        )

    def _run_before(self, job: Job, base: str, test_files: Sequence[str]) -> tuple[int | None, str | None]:
        """Its exit code on the code from before the work, and why that does not show that it can fail."""
        checkout = self._caller.checkout
        with git_scratch.worktree(checkout, base) as scratch:
            git_scratch.lay_over(checkout, scratch, test_files)
            git_scratch.link_installed(checkout, scratch, [job.folder])
            ran, reported = self._run(job, scratch)
        if not test_files:
            self._caller.warn("No changed file was taken for a test. If it is new, name its file with --test-file.")
        return ran.code, fails_before.fault(ran.code, reported.tests, test_files)

    def _run(self, job: Job, checkout: Checkout) -> tuple[processes.Ran, Reported]:
        folder = checkout.full(job.folder) if job.folder else checkout.root
        reports = Reports(folder, job)
        command = job.command if isinstance(job.command, str) else _resolved(job.command, folder)
        if command is None or "\0" in "".join(command) or not os.path.isdir(folder):
            return processes.Ran(_NOT_FOUND, 0, "", "The program or its folder was not found."), reports.read()
        variables = {"XLEDGER_SCOPE": self._scope, "PWD": folder}
        return user_commands.run(self._caller, command, self.log, self._limit, variables, folder), reports.read()


def require_runnable(checkout: Checkout, job: Job) -> None:
    """A mistyped command is the caller's error, and must not go on record as a failure of the work."""
    if not "".join(job.command).strip():
        raise BadUsage("bad-usage", "The command is blank.", "Give the command after --.")
    if not isinstance(job.command, str) and _resolved(job.command, checkout.full(job.folder)) is None:
        fix = "Check its name and PATH. For a pipe or a variable, quote the whole line, which a shell then runs."
        raise BadUsage("no-such-program", f"There is no program {job.command[0]}.", fix)
    if job.fails_before and checkout.repository is None:
        raise BadUsage("not-in-git", "--fails-before needs the project to be in git.", "Leave it out.")


def _resolved(words: Sequence[str], folder: str) -> list[str] | None:
    program = processes.find_program(folder, words[0])
    return [program, *words[1:]] if program else None


def _altered(paths: Sequence[str]) -> str | None:
    if not paths:
        return None
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    hint = "if that is output, have git ignore it"
    named = ", ".join(paths[:3]).encode(errors="backslashreplace").decode()
    return f"{named}{more} changed while it ran, so it is unknown what it tested ({hint})"


def _script_of(job: Job, changed: Iterable[str]) -> set[str]:
    """A script that the command starts is a test, wherever it lies. Without it, any new script would fail before."""
    words = job.command.split() if isinstance(job.command, str) else job.command
    is_interpreter = os.path.basename(words[0]).rstrip("0123456789.").removesuffix(".exe") in _INTERPRETERS
    arguments = (word for word in words[1:] if not word.startswith("-"))
    script = next(arguments, "") if is_interpreter else words[0]
    return {os.path.normpath(os.path.join(job.folder, script)).replace(os.sep, "/")}.intersection(changed)


def _as_recorded(command: str | tuple[str, ...]) -> str | tuple[str, ...]:
    return processes.scrubbed(command) if isinstance(command, str) else tuple(map(processes.scrubbed, command))
