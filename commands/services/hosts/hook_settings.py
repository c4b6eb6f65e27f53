"""Adding the hook to an agent host's settings, and removing it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from xledger.commands.adapters import hook_program
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.work.changes import Changes
from xledger.commands.work.project import Project
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import exact_json, host_settings
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.formats.host_settings import PROGRAM, Host
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES
from xledger.ledger.tool_guard.tool_calls import MATCHER


def install(work: Changes, host: Host) -> bool:
    """Returns whether the host's settings changed."""
    content, settings = read(work.checkout, host)
    work.cache_updates[_installed_key(host)] = True
    if b"deft-hook" in (content or b""):
        work.notes.append(f"{host.path} also runs deft-hook. Remove that entry, or both will judge each write.")
    return _write(
        work, host, content, settings, host_settings.installed(settings, host, program(work, PROGRAM), MATCHER)
    )


def uninstall(work: Changes, host: Host) -> bool:
    """Returns whether the host's settings changed."""
    content, settings = read(work.checkout, host)
    work.cache_updates[_installed_key(host)] = None
    return _write(work, host, content, settings, host_settings.uninstalled(settings))


def was_installed(project: Project, host: Host) -> bool:
    """The cache remembers an installation, so that a hook which later vanishes from the settings is reported."""
    return bool(project.cache.get(_installed_key(host)))


def program(work: Changes, name: str) -> str:
    """How the settings are to name one of our programs."""
    if hook_program.is_on_path(name):
        return name
    found = hook_program.beside_python(name) or name
    work.notes.append(f"{name} is not on PATH, so the settings name {found}, which is this machine's alone.")
    return found


def codex_sandbox_advice(checkout: Checkout) -> list[str]:
    if checkout.repository is None:
        return []
    advice = (
        f"Codex's sandbox keeps .git read-only. For xledger's verbs, add {checkout.home} to"
        " sandbox_workspace_write.writable_roots in your config.toml. For git commit too, start it with"
        f" --add-dir {shlex.quote(checkout.repository.common)}"
    )
    return [advice]


def read(checkout: Checkout, host: Host) -> tuple[bytes | None, Object]:
    """The host's settings file, as bytes and parsed."""
    with explained(host.path):
        content = checkout.read(host.path, MAX_SCOPE_BYTES)
        return content, host_settings.parse(exact_json.decode(content or b""))


def content_of(work: Changes, path: str) -> bytes | None:
    """A settings file as this command has left it so far, since one file may hold several settings."""
    return work.writes[path].content if path in work.writes else work.checkout.read(path, MAX_SCOPE_BYTES)


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as cause:
        fix = f"Make {path} a plain file of valid {path.rpartition('.')[2].upper()}."
        raise BadUsage("unreadable", f"Cannot read {path}: {cause}.", fix) from cause


def _installed_key(host: Host) -> str:
    return f"hooks:{host.name}"


def _write(work: Changes, host: Host, content: bytes | None, before: Object, after: Object) -> bool:
    if after != before:
        work.write(host.path, exact_json.dumps(after).encode(), content)
    return after != before
