"""Checks on arguments that may come from MCP, and so have not been through the command line's types."""

from xledger.ledger.errors import BadUsage

_MAX_SECONDS = 1_000_000


def require_seconds(value: float | None, name: str) -> None:
    if value is not None and not 0 <= value <= _MAX_SECONDS:
        raise BadUsage("bad-usage", f"`{name}` must be from 0 to {_MAX_SECONDS} seconds.", f"Correct `{name}`.")
