"""The hook as installed in agent hosts: putting it there, and proving that it works."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress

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

_PROBE_SECONDS = 20

NOWHERE = Check(
    "hooks", "warning", "no host has the hook, so nothing guards an agent's writes", command("hooks:install")
)


def install(work: Changes, host: Host) -> bool:
    """Returns whether the file changed."""
    program = PROGRAM
    if not shutil.which(PROGRAM):
        program = (shutil.which(PROGRAM, path=os.path.dirname(sys.executable)) or PROGRAM).replace(os.sep, "/")
        work.notes.append(f"{PROGRAM} is not on PATH, so the settings name {program}, which is this machine's alone.")
    content, settings = _read(work.checkout, host)
    work.cache_updates[f"hooks:{host.name}"] = True
    if b"deft-hook" in (content or b""):
        work.notes.append(f"{host.path} also runs deft-hook. Remove that entry, or both will judge each write.")
    return _write(work, host, content, settings, host_settings.installed(settings, host, program))


def uninstall(work: Changes, host: Host) -> bool:
    content, settings = _read(work.checkout, host)
    work.cache_updates[f"hooks:{host.name}"] = None
    return _write(work, host, content, settings, host_settings.uninstalled(settings))


def codex_advice(checkout: Checkout) -> str:
    return (
        f"Codex's sandbox keeps .git read-only: add {checkout.home} to sandbox_workspace_write.writable_roots"
        " in its config.toml. Codex also skips a new hook until you trust it in /hooks"
    )


def checks(project: Project, *, live: bool, only: tuple[str, ...] = ()) -> Iterator[Check]:
    """A check of each host that has the hook, had it, or is asked about."""
    enabled = policy(project)["hostHooks"]
    for host in (HOSTS[name] for name in only or HOSTS):
        name, reinstall = f"hooks ({host.name})", command("hooks:install", "--host", host.name)
        expected = bool(only or project.cache.get(f"hooks:{host.name}"))
        if not enabled[host.name]:
            yield Check(name, "ok", "turned off by policy")
            continue
        try:
            settings = _read(project.checkout, host)[1]
        except BadUsage as error:
            yield Check(name, "error" if expected else "warning", error.message, error.fix)
            continue
        if not (expected or host_settings.programs(settings)):
            continue
        if faults := host_settings.faults(settings, host):
            yield Check(name, "error", f"in {host.path}, {faults[0]}", reinstall)
        elif live and (fault := _probe(project.checkout, host, host_settings.tool_command(settings, host))):
            yield Check(name, "error", fault, f"Reinstall xledger so that {PROGRAM} is on PATH, then run: {reinstall}")
        else:
            yield Check(name, "ok", f"registered in {host.path}" + ", and it allows and denies as it should" * live)
        if host.name == "codex" and project.checkout.repository:
            yield Check(name, "ok", codex_advice(project.checkout))


def _read(checkout: Checkout, host: Host) -> tuple[bytes | None, Object]:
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
    """Run the registered command on a call that it must allow and one that it must deny."""
    import subprocess

    program = shutil.which(checkout.full(argv[0]) if "/" in argv[0] else argv[0])
    if program is None:
        return f"{argv[0]} cannot be found"
    environment = os.environ | {"DEFT_HOOK_READ_ONLY": "1", "XLEDGER_HOOK_PROBE": "1"}
    call = {
        "cwd": checkout.root,
        "session_id": "probe",
        "conversation_id": "probe",
        "hook_event_name": host.key("PreToolUse"),
    }
    allow = {"tool_name": "Shell" if host.flat else "Bash", "tool_input": {"command": "git status"}}
    deny = {"tool_name": "Write", "tool_input": {"file_path": checkout.full("probe.txt")}}
    for tool, expected in ((allow, "allow"), (deny, "deny")):
        stdin = json.dumps(call | tool).encode()
        try:
            done = subprocess.run(
                [program, *argv[1:]],
                input=stdin,
                env=environment,
                cwd=checkout.root,
                capture_output=True,
                timeout=_PROBE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"{argv[0]} did not answer ({error})"
        if done.returncode or _decision(host, done.stdout) != expected:
            answer = f"exit {done.returncode}, output {done.stdout[:80]!r}"
            return f"{argv[0]} did not {expected} a call that it must {expected} ({answer})"
    return None


def _decision(host: Host, output: bytes) -> object:
    if not output.strip():
        return None if host.flat else "allow"
    with suppress(ValueError):
        reply = object_of(json.loads(output))
        if host.flat:
            return reply.get("permission")
        return "deny" if object_of(reply.get("hookSpecificOutput")).get("permissionDecision") == "deny" else None
    return None
