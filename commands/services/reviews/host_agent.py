"""Running Claude Code or Codex for a phase of `drive`, with no script of the user's in between."""

from collections.abc import Callable

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import work_digest
from xledger.commands.services.hosts import hook_status
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.picking_up import comments_for
from xledger.commands.services.service import service
from xledger.commands.services.sessions import ritual
from xledger.commands.work.open import read
from xledger.commands.work.write import preview
from xledger.ledger.formats import agent_output
from xledger.ledger.formats.agent_output import Output
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review import prompts

HOSTS = ("claude", "codex")

_BUILT = '{"surfaces": {"agent": "done"}}'


class HostAgent(NamedTuple):
    host: str
    program: str
    flags: list[str]
    """The user's own. They come last, so that they override ours."""

    def prepare(self, caller: Caller, warn: Callable[[str], None]) -> None:
        """Raise if the agent could not write, and warn if nothing would stop it from writing anywhere."""
        ritual.ready(caller)
        with read(caller) as project:
            unguarded = hook_status.why_unguarded(project, self.host)
        if unguarded:
            warn(f"NOT GUARDED: {unguarded.name}: {unguarded.message}. Fix: {unguarded.fix}")

    def argv(self, caller: Caller, report_folder: str) -> list[str]:
        """The prompt goes on stdin, since a brief can be longer than a command line may."""
        if self.host == "claude":
            ours = ["--print", "--output-format=stream-json", "--verbose", "--permission-mode=acceptEdits"]
            ours += ["--allowedTools=Bash,mcp__xledger", f"--add-dir={report_folder}"]
            return [self.program, *ours, *self.flags]
        ours = ["exec", "--json", "--config", "sandbox_mode=workspace-write"]
        ours += [f"--add-dir={each}" for each in (report_folder, caller.checkout.home)]
        return [self.program, *ours, *self.flags, "-"]


@service
def prompt(caller: Caller, name: str, phase: str, findings: list[str], report: str) -> str:
    with preview(caller) as work:
        scope, base = load(work, name), work_digest.Work(work.project).base
        return prompts.prompt(phase, scope, findings, comments_for(work, scope), report=report, base=base)


def report_from(phase: str, output: Output) -> bytes:
    """For an agent that wrote no report. A review needs a verdict, but a build only has to come to its end."""
    if not output.is_finished:
        return b""
    if phase == "review":
        return (agent_output.report_in(output.answer, "blocking") or "").encode(errors="replace")
    return (agent_output.report_in(output.answer, "gaps") or _BUILT).encode(errors="replace")
