"""Running the commands that `drive` is given: the agents that build, review and fix a scope."""

import os
import tempfile
from collections.abc import Mapping, Sequence

from xledger.commands.adapters import git_work, processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import user_commands
from xledger.commands.services.reviews import host_agent
from xledger.commands.services.reviews.host_agent import HostAgent
from xledger.commands.services.sessions import driving, ritual
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats import agent_output, cohorte
from xledger.ledger.formats.shell import program_of
from xledger.ledger.lease import identity
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review import reports
from xledger.ledger.review.reports import PhaseResult

_LAST_WORDS = 200
Command = list[str] | HostAgent


def command_of(caller: Caller, phase: str, line: str | None, agent: str | None) -> Command:
    """A phase's own command line if it has one, or else the agent."""
    if line and line.strip():
        return _argv_of(caller, phase, line)
    if not (agent and agent.strip()):
        fix = f"Give --agent {'|'.join(host_agent.HOSTS)} or --{phase}, or set policy drive.agent or drive.{phase}."
        raise BadUsage("bad-usage", f"There is no command for the {phase}.", fix)
    if program_of(agent.split()[0]) not in host_agent.HOSTS:
        fix = f"Use {' or '.join(host_agent.HOSTS)}. For any other, give --build, --review and --fix."
        raise BadUsage("bad-usage", f"--agent: {agent.split()[0]} is not an agent that drive knows.", fix)
    program, *flags = _argv_of(caller, "agent", agent)
    return HostAgent(program_of(program), program, flags)


def _argv_of(caller: Caller, phase: str, line: str) -> list[str]:
    """A command line as a program and its arguments. No shell is involved."""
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
    commands: Mapping[str, Command]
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
                return reports.of_phase(phase, content, ran.code).but(seconds=seconds)
        cause = f"ran past {self.limit:g} seconds" if ran.code is None else f"wrote no report (exit {ran.code})"
        if ran.code and isinstance(self.commands[phase], HostAgent) and ran.output_tail:
            cause += f", and said: {ran.output_tail.splitlines()[-1][:_LAST_WORDS]}"
        return reports.failed_phase(phase, f"tried twice, it {cause}").but(seconds=seconds)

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
            if isinstance(command := self.commands[phase], HostAgent):
                ran, said = self._run_agent(command, phase, findings, variables)
            else:
                ran, said = self._start(phase, command, variables), b""
                driving.count_tokens(self.caller, self.scope, phase)
            if not os.path.isfile(report_path):
                return ran, said
            with open(report_path, "rb") as report:
                return ran, report.read(cohorte.MAX_BYTES + 1).strip() or said

    def _run_agent(
        self, agent: HostAgent, phase: str, findings: Sequence[str], variables: dict[str, str]
    ) -> tuple[processes.Ran, bytes]:
        """How the agent ended, and the report that its answer amounts to."""
        ritual.ready(self.caller)  # so that the agent spends no turns on it
        report = variables["XLEDGER_REPORT"]
        folder, log = os.path.dirname(report), self.caller.checkout.stat(self.log)
        with open(prompt := os.path.join(folder, "prompt.txt"), "w", encoding="utf-8", errors="replace") as file:
            file.write(host_agent.prompt(self.caller, self.scope, phase, list(findings), report))
        # Claude Code takes CLAUDECODE for a sign that it was started by mistake, from inside itself.
        variables = variables | {"CLAUDECODE": ""} | ({"DEFT_HOOK_READ_ONLY": "1"} if phase == "review" else {})
        ran = self._start(phase, agent.argv(self.caller, folder), variables, prompt)
        with open(self.caller.checkout.full(self.log), "rb") as lines:
            lines.seek(log.st_size if log else 0)
            output = agent_output.read(lines)
        driving.count_tokens(self.caller, self.scope, phase, agent.host, output.session)
        return ran, host_agent.report_from(phase, output)

    def _start(
        self, phase: str, argv: list[str], variables: Mapping[str, str], stdin: str = os.devnull
    ) -> processes.Ran:
        try:
            return user_commands.run(self.caller, argv, self.log, self.limit, variables, stdin=stdin)
        except OSError as error:
            raise BadUsage("cannot-run", f"Cannot run the {phase}: {error}.", f"Correct --{phase}.") from None

    def _variables(self, phase: str, pass_number: int, report_path: str, findings_path: str) -> dict[str, str]:
        # A reviewer must not write to the scope, so it gets no token, not even one that we inherited.
        writer_token = None if phase == "review" else self.caller.writer_token
        return {
            "XLEDGER_SCOPE": self.scope,
            "XLEDGER_REPORT": report_path,
            "XLEDGER_PHASE": phase,
            "XLEDGER_PASS": str(pass_number),
            "XLEDGER_FINDINGS": findings_path,
            "XLEDGER_WRITER_TOKEN": writer_token or "",
            **dict.fromkeys((identity.VARIABLE, identity.DRIVE_VARIABLE), self.caller.session or ""),
        }
