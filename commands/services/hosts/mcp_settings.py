"""Registering the MCP server in a host's settings for the project. An entry that is there already is left alone."""

import json
import tomllib
from collections.abc import Callable

from xledger.commands.services.hosts import hook_settings
from xledger.commands.work.changes import Changes
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.host_settings import Host

_NAME = "xledger"
_FORWARDED = ("XLEDGER_ACTOR", "XLEDGER_DB", "XLEDGER_HUB", "XLEDGER_WRITER_TOKEN", "XLEDGER_CLAIM_TOKEN")
"""Codex gives a server only the variables that are named."""
_TOOL_SECONDS = 3600
"""Codex gives up on a call after a minute, which is too soon for a test suite."""
_GRACE = "mcp_optional_startup_grace_ms"
"""Codex starts a turn without the servers that are not up within a second, and the MCP library takes longer to load."""


def register(work: Changes, host: Host) -> bool:
    """Returns whether the host's settings changed."""
    added: Callable[[str, str], str | None] = _in_toml if host.mcp_path.endswith(".toml") else _in_json
    with hook_settings.explained(host.mcp_path):
        content = hook_settings.content_of(work, host.mcp_path)
        text = added(exact_json.decode(content or b""), hook_settings.program(work, _NAME))
    if text is not None:
        work.write(host.mcp_path, text.encode(), content)
    return text is not None


def _in_json(text: str, program: str) -> str | None:
    settings = exact_json.loads(text) if exact_json.normal(text).strip() else {}
    servers = settings.setdefault("mcpServers", {}) if isinstance(settings, dict) else None
    if not isinstance(servers, dict):
        raise Unreadable("it is not an object whose `mcpServers` is one too")
    if _NAME in servers:
        return None
    servers[_NAME] = {"command": program, "args": ["mcp"]}
    return exact_json.dumps(settings)


def _in_toml(text: str, program: str) -> str | None:
    """Lines are only added, so that the user's comments and layout stay."""
    fields = {"command": program, "args": ["mcp"], "env_vars": _FORWARDED, "tool_timeout_sec": _TOOL_SECONDS}
    lines = [f"[mcp_servers.{_NAME}]", *(f"{key} = {json.dumps(value)}" for key, value in fields.items()), ""]
    end = "\r\n" if "\r\n" in text else "\n"
    try:
        config = tomllib.loads(exact_json.normal(text))
    except tomllib.TOMLDecodeError as error:
        raise Unreadable(str(error)) from error
    if _NAME in exact_json.object_of(config.get("mcp_servers")):
        return None
    grace = "" if _GRACE in config else f"{_GRACE} = 15000{end}"
    added = grace + text.removeprefix("\ufeff") + end + end.join(lines)
    try:
        tomllib.loads(exact_json.normal(added))
    except tomllib.TOMLDecodeError as error:
        raise Unreadable("its `mcp_servers` is written inline, so no table can be added to it") from error
    return added
