"""Whether each host's hook is registered, runnable, trusted and seen to fire. Only the last shows that it guards."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from xledger.commands.adapters import host_homes
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.services.hosts import hook_probe, hook_settings, trust
from xledger.commands.services.results import Check
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats import host_settings
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.host_settings import HOSTS, PROGRAM, Host
from xledger.ledger.times import exact, timestamp

NOWHERE = Check(
    "hooks", "warning", "no host has the hook, so nothing guards an agent's writes", command("init", "--hooks")
)
"""What to report when `checks` finds no host to check."""
_UNKNOWN: Object = dict.fromkeys(("registered", "runnable", "trusted", "fired_at"))


def checks(project: Project, *, live: bool, only: Sequence[str] = ()) -> Iterator[Check]:
    """Check the hosts named in `only`, or else each host that has the hook or had it installed from here.

    With `live`, the hook is also run.
    """
    for host, found in _registered(project, only):
        yield found if isinstance(found, Check) else _on_this_machine(project.checkout, host, found, live=live)


def registration_faults(project: Project) -> Iterator[Check]:
    """Only what is wrong in the project's own files, and so on every machine."""
    return (found for _, found in _registered(project, ()) if isinstance(found, Check))


def of_calling_session(project: Project, level: str) -> Check | None:
    """If an agent is asking, whether its own host runs the hook. `level` is how serious it is if not."""
    name, session = project.caller.host_session() or ("", None)
    if name not in HOSTS or not policy(project)["hostHooks"][name]:
        return None
    if session and not session.ended:
        return Check("this session", "ok", f"{HOSTS[name].title} runs the hook")
    is_registered = any(host.name == name for host, _ in _registered(project, ()))
    message = f"NOT GUARDED: {HOSTS[name].title} has not run the hook in this session"
    if not is_registered:
        return Check("this session", "warning", message, f"{command('init', '--hooks')}, then start a new session.")
    fix = f"Tell the user. The host must start in the project's root, trust the hook, and have {PROGRAM} on its PATH."
    return Check("this session", level, message, fix)


def why_unguarded(project: Project, host: str) -> Check | None:
    """Why a session of this host that starts now would not run the hook, as far as can be told beforehand."""
    check = next(checks(project, live=False, only=[host]))
    return check if check.level == "error" or (check.facts or {}).get("trusted") is False else None


def name_of(host: str) -> str:
    return f"hooks ({host})"


def _registered(project: Project, only: Sequence[str]) -> Iterator[tuple[Host, Object | Check]]:
    """Each host that has the hook or should, with its settings or with why there is no more to check."""
    enabled = policy(project)["hostHooks"]
    for host in (HOSTS[name] for name in only or HOSTS):
        is_expected = bool(only) or hook_settings.was_installed(project, host)
        if not enabled[host.name]:
            yield host, Check(name_of(host.name), "ok", "turned off by policy")
            continue
        try:
            _, settings = hook_settings.read(project.checkout, host)
        except BadUsage as error:
            yield host, Check(name_of(host.name), "error" if is_expected else "warning", error.message, error.fix)
            continue
        if is_expected or host_settings.programs(settings):
            faults = host_settings.faults(settings, host)
            message = f"not registered: in {host.path}, {faults and faults[0]}"
            unregistered = Check(
                name_of(host.name), "error", message, _reinstall(host), _UNKNOWN | {"registered": False}
            )
            yield host, unregistered if faults else settings


def _on_this_machine(checkout: Checkout, host: Host, settings: Object, *, live: bool) -> Check:
    said, problems = [f"registered in {host.path}"], list[tuple[str, str]]()
    if fault := hook_probe.fault(checkout, host, host_settings.tool_command(settings, host), live=live):
        problems.append(("error", f"Reinstall xledger so that {PROGRAM} is on PATH, then run: {_reinstall(host)}"))
    said.append(f"NOT runnable ({fault})" if fault else "runnable" + ", and it allows and denies as it should" * live)
    can_tell = trust.can_tell(host)
    if distrust := can_tell and trust.distrust(checkout, host, settings):
        problems.append(("warning", distrust.fix))
    said.append(f"NOT trusted ({distrust.cause})" if distrust else "trusted" if can_tell else "trust unknown")
    fired_at = _fired_at(checkout, host)
    if not fired_at and host_homes.is_installed(host.name):
        problems.append(("warning", f"Start a session of {host.title} here, then check again."))
    said.append(f"seen to fire at {fired_at}" if fired_at else "not yet seen to fire")
    if not host_settings.sees(settings, host, host.spawn_tool):
        problems.append(("warning", _reinstall(host)))
        said.append("its matcher misses the spawn of a subagent")
    level, fix = problems[0] if problems else ("ok", None)
    facts = {
        "registered": True,
        "runnable": not fault,
        "trusted": not distrust if can_tell else None,
        "fired_at": fired_at,
    }
    return Check(name_of(host.name), level, "; ".join(said), fix, facts)


def _fired_at(checkout: Checkout, host: Host) -> str | None:
    """When the hook last met a session of this host, in any worktree."""
    seen = max((each.seen for each in NotedSessions(checkout).all() if each.host == host.name), default=None)
    return None if seen is None else timestamp(exact(datetime.fromtimestamp(seen, UTC)))


def _reinstall(host: Host) -> str:
    return command("hooks:install", "--host", host.name)
