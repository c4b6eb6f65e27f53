"""Setting agent hosts up. Each service takes the names of some hosts, or none to mean the usual ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec

from xledger.commands.adapters import host_homes
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.hook_program import is_hooked
from xledger.commands.services.hosts import hook_settings, hook_status, instructions, mcp_settings
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work.changes import Changes
from xledger.commands.work.open import read
from xledger.commands.work.policy import policy
from xledger.commands.work.tracked import folders
from xledger.commands.work.write import write_local
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.host_settings import HOSTS, Host
from xledger.ledger.named_tuple import NamedTuple

_BY_DEFAULT = ("claude", "cursor", "codex")
"""`hooks:install` takes these if none is named, as it always has."""


class Installed(NamedTuple):
    changed: dict[str, bool]
    """For each host, whether its settings changed."""
    notes: list[str]
    """What the user still has to do."""

    def as_json(self) -> Object:
        return {"changed": self.changed, "notes": self.notes}


class Uninstalled(NamedTuple):
    changed: dict[str, bool]

    def as_json(self) -> Object:
        return {"changed": self.changed}


class SetUp(NamedTuple):
    files: dict[str, dict[str, str | None]]
    """For each host, the files that hold its `hooks`, its `mcp` server and its `instructions`."""
    notes: list[str]

    def as_json(self) -> Object:
        return {"hosts": self.files, "notes": self.notes}


@service
def install(caller: Caller, hosts: Sequence[str] = ()) -> Installed:
    with write_local(caller, "hooks:install") as work:
        changed = {host.name: hook_settings.install(work, host) for host in _allowed(work, hosts or _BY_DEFAULT)}
    return Installed(changed, list(_left_to_do(caller.checkout, list(changed))))


@service
def set_up(caller: Caller, hosts: Sequence[str] = ()) -> SetUp:
    """Give each host, or each that is found, the hook, the MCP server and the instructions."""
    files, has_mcp = {}, find_spec("mcp") is not None
    with write_local(caller, "hooks:install") as work:
        for host in _allowed(work, hosts or _found(work.checkout)):
            if not _tried(work, partial(hook_settings.install, work, host), f"{host.title} was not set up."):
                continue
            is_served = has_mcp and _tried(
                work, partial(mcp_settings.register, work, host), "Add the MCP server by hand."
            )
            instructions.add_block(work, read_first := instructions.file_read_by(work.checkout, host))
            files[host.name] = {
                "hooks": host.path,
                "mcp": host.mcp_path if is_served else None,
                "instructions": read_first,
            }
        if "claude" in files:
            folders.ignore(work, [b".claude/worktrees/"])  # or `git add` takes a subagent's worktree for a submodule
    notes = list(_left_to_do(caller.checkout, list(files)))
    if not files:
        notes.append(f"No agent host was set up. Name one: xledger init --hooks --host {'|'.join(HOSTS)}")
    elif not has_mcp:
        notes.append("The MCP server needs the extra `mcp`. Install it, and run this again.")
    return SetUp(files, notes)


@service
def uninstall(caller: Caller, hosts: Sequence[str] = ()) -> Uninstalled:
    with write_local(caller, "hooks:uninstall") as work:
        having = (name for name, host in HOSTS.items() if name in _BY_DEFAULT or is_hooked(work.checkout, host))
        return Uninstalled({name: hook_settings.uninstall(work, HOSTS[name]) for name in hosts or list(having)})


@service
def verify(caller: Caller, hosts: Sequence[str] = (), *, kind: str = "agent", live: bool = False) -> list[Check]:
    """`kind` is the kind of hooks to check: `agent`, `git` or `all`. With `live`, the hook is also run."""
    if kind == "git":
        return [Check("hooks", "ok", "xledger needs no git hooks")]
    with read(caller) as project:
        found = list(hook_status.checks(project, live=live, only=hosts))
        session = None if hosts else hook_status.of_calling_session(project, "error" if live else "warning")
    return [*found, *filter(None, [session])] if found else [hook_status.NOWHERE._replace(level="error")]


def _tried(work: Changes, step: Callable[[], object], otherwise: str) -> bool:
    """One file that cannot be added to must not keep the other hosts from being set up."""
    try:
        step()
    except BadUsage as error:
        work.notes.append(f"{error.message} {otherwise}")
        return False
    return True


def _found(checkout: Checkout) -> list[str]:
    """The hosts that are on this machine, or that the project has settings for."""
    return [name for name, host in HOSTS.items() if host_homes.is_installed(name) or any(map(checkout.has, host.marks))]


def _allowed(work: Changes, names: Sequence[str]) -> list[Host]:
    enabled = policy(work.project)["hostHooks"]
    work.notes += (f"Policy hostHooks turns {name} off, so it was skipped." for name in names if not enabled[name])
    return [HOSTS[name] for name in names if enabled[name]]


def _left_to_do(checkout: Checkout, names: Sequence[str]) -> Iterator[str]:
    if "codex" in names:
        yield "Codex skips a new hook until you trust it: start codex here, and answer its question."
        yield from hook_settings.codex_sandbox_advice(checkout)
    if "copilot" in names:
        yield f"Copilot's cloud agent reads {HOSTS['copilot'].path} too, so it then needs xledger installed."
