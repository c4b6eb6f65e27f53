import os

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, progress
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.hooks import host_option
from xledger.commands.services.store import init as initializing
from xledger.commands.services.store.init import Initialized
from xledger.ledger.errors import command
from xledger.ledger.formats.host_settings import HOSTS
from xledger.ledger.wording import counted

_PARTS = {"hooks": "hook", "mcp": "MCP server", "instructions": "instructions"}
_HISTORY_NOUNS = {"arrived": "arrival", "moved": "move", "edited": "edit", "removed": "removal"}


@verb("init", takes_actor=True)
@click.option("--from-git", is_flag=True, help="First turn the mainline history of the lifecycle folders into events.")
@click.option("--agents-md", is_flag=True, help="Also add a short block to AGENTS.md, which tells agents how to work.")
@click.option(
    "--hooks", is_flag=True, help="Also give each agent host that is found its hook, MCP server and instructions."
)
@host_option
@click.option("--strict", is_flag=True, help="Also run policy:preset strict, so that only proven work completes.")
def init(caller: Caller, from_git: bool, agents_md: bool, hooks: bool, hosts: tuple[str, ...], strict: bool) -> Reply:
    """Start a project, or adopt the xbrief/ or vbrief/ tree that is there.

    In git it goes at the top of the repository, unless --project-root names a subfolder. Adoption changes no brief,
    and it is safe to run again.
    """
    if hosts and not hooks:
        raise click.UsageError("--host needs --hooks.")
    result = initializing.init(
        caller, from_git=from_git, agents_md=agents_md, hooks=hosts if hooks else None, progress=progress
    )
    lines = [_summary(result)]
    if result.adoption.is_new_project and os.path.realpath(".").startswith(os.path.join(caller.checkout.root, "")):
        alone = command("init", "--project-root", ".")
        lines.append(f"Its root is {caller.checkout.root}. For a project of this folder alone: {alone}")
    if brought := [counted(count, kind.removesuffix("s")) for kind, count in result.from_cohorte.items()]:
        lines.append(f"From cohorte's files in specs/: {', '.join(brought)}.")
    if result.hosts:
        for name, files in result.hosts.files.items():
            lines.append(
                f"{HOSTS[name].title}: "
                + ", ".join(f"{_PARTS[part]} in {path}" for part, path in files.items() if path)
            )
        lines += result.hosts.notes
    if strict:
        from xledger.commands.services.authority import policy

        policy.preset(caller, "strict")
        lines.append("The policy is strict: work completes once it is proven, and someone else has reviewed it.")
    if not result.agents_are_instructed:
        lines.append("To tell agents how to work here, in AGENTS.md: xledger init --agents-md")
    return Reply(result.as_json(), "\n".join(lines))


def _summary(result: Initialized) -> str:
    adoption = result.adoption
    text_files = "".join(f" Adopted {counted(count, kind)}." for kind, count in adoption.text_files.items())
    if adoption.is_new_project:
        return f'Started a project in {adoption.layout}/.{text_files} Next: xledger scope:create --title "..."'
    line = _what_was_adopted(result)
    if adoption.outside_changes:
        line += f"; recorded {counted(adoption.outside_changes, 'outside change')}"
    line += ": " + " ".join(f"{folder}={count}" for folder, count in result.folder_totals.items())
    return f"{line}.{text_files}" if text_files else line


def _what_was_adopted(result: Initialized) -> str:
    if any(result.reconstructed.values()):
        counts = (counted(count, _HISTORY_NOUNS[kind]) for kind, count in result.reconstructed.items())
        return f"Reconstructed {', '.join(counts)}"
    if result.adoption.scopes:
        return f"Adopted {counted(result.adoption.scopes, 'scope')} from {result.adoption.layout}/"
    return "Nothing new to adopt"
