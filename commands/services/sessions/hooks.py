"""Installing the hook in agent hosts. Each service takes the names of some hosts, or none to mean all."""

from collections.abc import Sequence
from typing import NamedTuple

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import hook_install
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work.open import read
from xledger.commands.work.policy import policy
from xledger.commands.work.write import write_local
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.host_settings import HOSTS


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


@service
def install(caller: Caller, hosts: Sequence[str] = ()) -> Installed:
    changed = {}
    with write_local(caller, "hooks:install") as work:
        enabled = policy(work.project)["hostHooks"]
        for name in hosts or HOSTS:
            if enabled[name]:
                changed[name] = hook_install.install(work, HOSTS[name])
    for name in hosts or HOSTS:
        if not enabled[name]:
            caller.warn(f"Policy hostHooks turns {name} off, so it was skipped.")
    if "codex" in changed and caller.checkout.repository:
        return Installed(changed, [f"{hook_install.codex_advice(caller.checkout)}."])
    return Installed(changed, [])


@service
def uninstall(caller: Caller, hosts: Sequence[str] = ()) -> Uninstalled:
    with write_local(caller, "hooks:uninstall") as work:
        return Uninstalled({name: hook_install.uninstall(work, HOSTS[name]) for name in hosts or HOSTS})


@service
def verify(caller: Caller, hosts: Sequence[str] = (), *, kind: str = "agent", live: bool = False) -> list[Check]:
    """`kind` is the kind of hooks to check: `agent`, `git` or `all`. With `live`, the hook is also run."""
    if kind == "git":
        return [Check("hooks", "ok", "xledger needs no git hooks")]
    with read(caller) as project:
        found = list(hook_install.checks(project, live=live, only=hosts))
    return found or [hook_install.NOWHERE._replace(level="error")]
