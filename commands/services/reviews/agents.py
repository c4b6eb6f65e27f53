"""Running the commands that `drive` is given: the agents that build, review and fix a scope."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from xledger.commands.adapters import git_work, processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import user_commands
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats import cohorte
from xledger.ledger.review import reports
from xledger.ledger.review.reports import PhaseResult


def argv_of(caller: Caller, phase: str, line: str | None) -> list[str]:
    """A phase's command line as a program and its arguments. No shell is involved."""
    if not (line and line.strip()):
        message = f"There is no command for the {phase}."
        raise BadUsage("bad-usage", message, f"Give --{phase}, or set policy drive.{phase}.")
    try:
        program, *args = processes.split(line)
    except ValueError as error:
        raise BadUsage("bad-usage", f"--{phase}: {error}.", "Quote the command as a shell would need.") from None
    if not (found := processes.find_program(caller.checkout.root, program)):
        fix = "Name a program on PATH, or give an executable file's path from the project's root."
        raise BadUsage("bad-usage", f"--{phase}: {program} is not a program that can be run.", fix)
    return [found, *args]


class Agents(NamedTuple):
    caller: Caller
    scope: str
    commands: Mapping[str, list[str]]
    """By phase. If there is none for the build, that phase is skipped."""
    limit: float
    """How many seconds each command may take."""

    @property
    def log(self) -> str:
        return f"{processes.LOGS}/{self.scope}.drive.log"

    def run(self, phase: str, pass_number: int, findings: Sequence[str]) -> PhaseResult:
        """A command that writes no report, or runs out of time, is tried once more."""
        seconds = 0.0
        for _ in range(2):
            ran, content = self._run_once(phase, pass_number, findings)
            seconds += ran.seconds
            if ran.code is not None and content.strip():
                return replace(reports.of_phase(phase, content, ran.code), seconds=seconds)
        cause = f"ran past {self.limit:g} seconds" if ran.code is None else f"wrote no report (exit {ran.code})"
        return replace(reports.failed_phase(phase, f"tried twice, it {cause}"), seconds=seconds)

    def commit_fix(self, pass_number: int) -> None:
        for argv in git_work.commands_to_commit_all(f"loop({self.scope}): fix pass {pass_number}"):
            if user_commands.run(self.caller, argv, self.log, self.limit).code != 0:
                raise Refusal("commit-failed", "Git could not commit the fix.", f"See {self.log}, then --resume.")

    def _run_once(self, phase: str, pass_number: int, findings: Sequence[str]) -> tuple[processes.Ran, bytes]:
        """How the command ended, and the report that it wrote."""
        with tempfile.TemporaryDirectory() as folder:
            report_path, findings_path = os.path.join(folder, "report.json"), os.path.join(folder, "findings.txt")
            with open(findings_path, "w", encoding="utf-8") as file:
                file.writelines(f"{finding}\n" for finding in findings)
            variables = self._variables(phase, pass_number, report_path, findings_path)
            try:
                ran = user_commands.run(self.caller, self.commands[phase], self.log, self.limit, variables)
            except OSError as error:
                raise BadUsage("cannot-run", f"Cannot run the {phase}: {error}.", f"Correct --{phase}.") from None
            if not os.path.isfile(report_path):
                return ran, b""
            with open(report_path, "rb") as report:
                return ran, report.read(cohorte.MAX_BYTES + 1)

    def _variables(self, phase: str, pass_number: int, report_path: str, findings_path: str) -> dict[str, str]:
        # A reviewer must not write to the scope, so it gets no token, not even one that we inherited.
        writer_token = None if phase == "review" else self.caller.writer_token
        variables = {
            "XLEDGER_SCOPE": self.scope,
            "XLEDGER_REPORT": report_path,
            "XLEDGER_PHASE": phase,
            "XLEDGER_PASS": str(pass_number),
            "XLEDGER_FINDINGS": findings_path,
            "XLEDGER_WRITER_TOKEN": writer_token or "",
        }
        if session := self.caller.session:
            variables["DEFT_SESSION_ID"] = session
        return variables
