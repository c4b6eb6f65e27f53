"""Which session is calling."""

import os
from typing import NamedTuple

from xledger.ledger.errors import BadUsage
from xledger.ledger.lease.owners import host_owner, is_malformed

_HOST_IDS = {"GROK_SESSION_ID": "grok", "CLAUDE_CODE_SESSION_ID": "claude", "CODEX_THREAD_ID": "codex"}
_HOST_MARKS = ("CLAUDECODE", "CURSOR_AGENT", "CODEX_SANDBOX", "GROK_AGENT")


class Identity(NamedTuple):
    session: str
    provenance: str
    """`explicit`, `environment`, `host` or `minted`."""


def presented(explicit: str | None) -> Identity | None:
    return _checked(explicit, "explicit") or _from_environment() or _from_host()


def claimant(explicit: str | None) -> Identity:
    """For a claim the host outranks DEFT_SESSION_ID, which may be inherited, since the hook will ask the host."""
    found = _checked(explicit, "explicit") or _from_host() or _from_environment()
    if found is None and any(os.environ.get(mark) for mark in _HOST_MARKS):
        message = "This agent's host gave no session id, and its hook would not recognise a made-up one."
        raise BadUsage("no-session-id", message, "Run xledger hooks:install, or pass --session-id.")
    if found is None:
        from uuid import uuid4

        return Identity(str(uuid4()), "minted")
    return found


def _from_environment() -> Identity | None:
    return _checked(os.environ.get("DEFT_SESSION_ID", "").strip(), "environment")


def _from_host() -> Identity | None:
    for variable, provider in _HOST_IDS.items():
        if raw := os.environ.get(variable):
            if owner := host_owner(provider, raw):
                return Identity(owner, "host")
            raise BadUsage("bad-session-id", f"{variable} is not a usable session id.", f"Correct or unset {variable}.")
    return None


def _checked(session: str | None, provenance: str) -> Identity | None:
    if session and (is_malformed(session) or not session.isprintable() or len(session) > 1000):
        fix = "Use printable text. An id that starts with host: must be host:PROVIDER:v1:BASE64URL."
        raise BadUsage("bad-session-id", f"{session[:80]!a} is not a usable session id.", fix)
    return Identity(session, provenance) if session else None
