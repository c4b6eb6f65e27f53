"""Adding the hook to an agent host's settings, removing it, and checking that it works."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from xledger.commands.adapters import hook_program
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.results import Check
from xledger.commands.work.changes import Changes
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats import exact_json, host_settings
from xledger.ledger.formats.exact_json import Object, Unreadable, object_of
from xledger.ledger.formats.host_settings import HOSTS, PROGRAM, Host
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES
from xledger.ledger.tool_guard.tool_calls import MATCHER

NOWHERE = Check(
    "hooks", "warning", "no host has the hook, so nothing guards an agent's writes", command("hooks:install")
)
"""What to report when `checks` finds no host to check."""

_PROBE_VARIABLES = {"DEFT_HOOK_READ_ONLY": "1", "XLEDGER_HOOK_PROBE": "1"}
"""The first makes the hook deny any write. The second keeps that denial out of the process cost."""


def install(work: Changes, host: Host) -> bool:
    """Returns whether the host's settings changed."""
    program = PROGRAM
    if not hook_program.is_on_path(PROGRAM):
        program = hook_program.beside_python(PROGRAM) or PROGRAM
        work.notes.append(f"{PROGRAM} is not on PATH, so the settings name {program}, which is this machine's alone.")
    content, settings = _read(work.checkout, host)
    work.cache_updates[_installed_key(host)] = True
    if b"deft-hook" in (content or b""):
        work.notes.append(f"{host.path} also runs deft-hook. Remove that entry, or both will judge each write.")
    return _write(work, host, content, settings, host_settings.installed(settings, host, program, MATCHER))


def uninstall(work: Changes, host: Host) -> bool:
    """Returns whether the host's settings changed."""
    content, settings = _read(work.checkout, host)
    work.cache_updates[_installed_key(host)] = None
    return _write(work, host, content, settings, host_settings.uninstalled(settings))


def codex_advice(checkout: Checkout) -> str:
    return (
        f"Codex's sandbox keeps .git read-only: add {checkout.home} to sandbox_workspace_write.writable_roots"
        " in its config.toml. Codex also skips a new hook until you trust it in /hooks"
    )


def checks(project: Project, *, live: bool, only: Sequence[str] = ()) -> Iterator[Check]:
    """Check the hosts named in `only`, or else each host that has the hook or had it installed from here.

    With `live`, the hook is also run.
    """
    enabled = policy(project)["hostHooks"]
    for host in (HOSTS[name] for name in only or HOSTS):
        if enabled[host.name]:
            expected = bool(only or project.cache.get(_installed_key(host)))
            yield from _check_host(project.checkout, host, expected=expected, live=live)
        else:
            yield _check(host, "ok", "turned off by policy")


def _check_host(checkout: Checkout, host: Host, *, expected: bool, live: bool) -> Iterator[Check]:
    """`expected` says that the host should have the hook, so that its absence is an error."""
    try:
        _, settings = _read(checkout, host)
    except BadUsage as error:
        yield _check(host, "error" if expected else "warning", error.message, error.fix)
        return
    if expected or host_settings.programs(settings):
        yield _check_registration(checkout, host, settings, live=live)
        if host.name == "codex" and checkout.repository:
            yield _check(host, "ok", codex_advice(checkout))


def _check_registration(checkout: Checkout, host: Host, settings: Object, *, live: bool) -> Check:
    reinstall = command("hooks:install", "--host", host.name)
    if faults := host_settings.faults(settings, host, MATCHER):
        return _check(host, "error", f"in {host.path}, {faults[0]}", reinstall)
    if not live:
        return _check(host, "ok", f"registered in {host.path}")
    if fault := _probe(checkout, host, host_settings.tool_command(settings, host)):
        return _check(host, "error", fault, f"Reinstall xledger so that {PROGRAM} is on PATH, then run: {reinstall}")
    return _check(host, "ok", f"registered in {host.path}, and it allows and denies as it should")


def _check(host: Host, level: str, message: str, fix: str | None = None) -> Check:
    return Check(f"hooks ({host.name})", level, message, fix)


def _installed_key(host: Host) -> str:
    """The cache remembers an installation, so that a hook which later vanishes from the settings is reported."""
    return f"hooks:{host.name}"


def _read(checkout: Checkout, host: Host) -> tuple[bytes | None, Object]:
    """The host's settings file, as bytes and parsed."""
    try:
        content = checkout.read(host.path, MAX_SCOPE_BYTES)
        return content, host_settings.parse(exact_json.decode(content or b""))
    except Unreadable as cause:
        raise BadUsage(
            "unreadable", f"Cannot read {host.path}: {cause}.", f"Make {host.path} a plain file of valid JSON."
        ) from cause


def _write(work: Changes, host: Host, content: bytes | None, before: Object, after: Object) -> bool:
    if after != before:
        work.write(host.path, exact_json.dumps(after).encode(), content)
    return after != before


def _probe(checkout: Checkout, host: Host, argv: list[str]) -> str | None:
    """Run the registered command on a call that it must allow and one that it must deny. Returns what went wrong."""
    name, *arguments = argv
    program = hook_program.find(checkout, name)
    if program is None:
        return f"{name} cannot be found"
    for expected, call in _probe_calls(checkout, host).items():
        try:
            code, output = hook_program.run(
                checkout, [program, *arguments], json.dumps(call).encode(), _PROBE_VARIABLES
            )
        except hook_program.NoAnswer as cause:
            return f"{name} did not answer ({cause})"
        if code or _decision(host, output) != expected:
            return f"{name} did not {expected} a call that it must {expected} (exit {code}, output {output[:80]!r})"
    return None


def _probe_calls(checkout: Checkout, host: Host) -> dict[str, Object]:
    """Two calls as the host would send them, each under the decision that it must get."""
    call: Object = {
        "cwd": checkout.root,
        "session_id": "probe",
        "conversation_id": "probe",
        "hook_event_name": host.key("PreToolUse"),
    }
    shell = "Shell" if host.is_cursor else "Bash"
    return {
        "allow": call | {"tool_name": shell, "tool_input": {"command": "git status"}},
        "deny": call | {"tool_name": "Write", "tool_input": {"file_path": checkout.full("probe.txt")}},
    }


def _decision(host: Host, output: bytes) -> object:
    """What the host would take the hook's output to mean. Only Cursor needs to be told `allow`."""
    if not output.strip():
        return None if host.is_cursor else "allow"
    with suppress(ValueError):
        reply = object_of(json.loads(output))
        if host.is_cursor:
            return reply.get("permission")
        return "deny" if object_of(reply.get("hookSpecificOutput")).get("permissionDecision") == "deny" else None
    return None
