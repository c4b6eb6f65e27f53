"""Who is calling: the one rule by which the hook, the verbs, the MCP server and `drive`'s agents find their owner.

A host's own id for a session is not enough. It changes at `/clear`, a subagent may have another, a host that runs
inside another inherits that one's, and Gemini CLI gives its shell none. So the hook, which is told the most, notes
each session that it meets together with its owner, and everything else looks that note up.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from xledger.ledger.errors import BadUsage
from xledger.ledger.lease.owners import host_owner, is_malformed
from xledger.ledger.named_tuple import NamedTuple

if TYPE_CHECKING:
    from typing import Protocol

    from xledger.ledger.lease.host_sessions import HostSession

    class Noted(Protocol):
        """The sessions that the hook has noted."""

        def get(self, session: str) -> HostSession | None: ...

        def around(self) -> HostSession | None:
            """The session in the nearest host process that this process descends from."""


VARIABLE = "DEFT_SESSION_ID"
DRIVE_VARIABLE = "XLEDGER_DRIVE_SESSION"
"""`drive` sets both to the same id, to say that it is handed down on purpose and not merely inherited."""

_HOST_IDS = {
    "CODEX_SESSION_ID": "codex",
    "CODEX_THREAD_ID": "codex",  # a subagent's own, and all that older versions give
    "GROK_SESSION_ID": "grok",
    "CLAUDE_CODE_SESSION_ID": "claude",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "CURSOR_CONVERSATION_ID": "cursor",
}
_HOST_MARKS = ("CLAUDECODE", "CURSOR_AGENT", "CODEX_SANDBOX", "GROK_AGENT")


class Identity(NamedTuple):
    session: str
    provenance: str
    """Where the id came from: `explicit`, `environment`, `host`, or `minted` if xledger made it up."""


def identify(
    given: str | None, named: str | None, variables: Mapping[str, str], noted: "Noted", *, to_claim: bool = False
) -> Identity | None:
    """The owner that a call acts as, if it has one.

    `given` is `--session-id`. `named` is the session that the host names with the call, as Codex does to an MCP server.
    DEFT_SESSION_ID counts if the caller set it, but not if the host was started with it. It never counts against the
    host for a claim, since the hook would not know the lease.
    """
    if given:
        found = noted.get(given) if _checked(given).startswith("host:") else None
        return Identity(found.owner if found else given, "explicit")
    if driver := handed_down(variables):
        return Identity(driver, "environment")
    chosen = variables.get(VARIABLE, "").strip()
    ids = [named] if named else _ids_in(variables, strictly=to_claim or not chosen)
    found = _innermost(ids, variables, noted)
    owner = found.owner if found else next(iter(ids), None)
    is_inherited = found is not None and found.inherited == chosen
    if chosen and not (owner and (to_claim or is_inherited)):
        return Identity(_checked(chosen), "environment")
    return Identity(owner, "host") if owner else None


def host_session(
    named: str | None, variables: Mapping[str, str], noted: "Noted"
) -> "tuple[str, HostSession | None] | None":
    """The host that the caller runs in, if any, and what the hook has noted of that session."""
    ids = [named] if named else _ids_in(variables, strictly=False)
    if found := _innermost(ids, variables, noted):
        return found.host, found
    hosts = [each.split(":")[1] for each in ids] + ["gemini"] * ("GEMINI_CLI" in variables)
    return (hosts[0], None) if hosts else None


def served(noted: "Noted") -> str | None:
    """The session that an MCP server serves, where its host runs one at a time.

    The server's own variables are no guide: Claude Code sets them before it resumes, and keeps them at `/clear`.
    """
    around = noted.around()
    return around.id if around and around.host in ("claude", "copilot", "gemini") else None


def handed_down(variables: Mapping[str, str]) -> str | None:
    """The session of the `drive` that this process works for."""
    session = variables.get(DRIVE_VARIABLE)
    return _checked(session) if session and variables.get(VARIABLE, session) == session else None


def require_no_host(variables: Mapping[str, str]) -> None:
    """For a claim whose caller has no id, before one is made up."""
    if any(variables.get(mark) for mark in _HOST_MARKS):
        message = "This agent's host gave no session id, and its hook would not recognise a made-up one."
        raise BadUsage("no-session-id", message, "Run xledger hooks:install, or pass --session-id.")


def _innermost(ids: list[str], variables: Mapping[str, str], noted: "Noted") -> "HostSession | None":
    """Of hosts that run one inside another, the inner one was started last."""
    found = [each for each in map(noted.get, ids) if each]
    # Gemini CLI's shell has no id, and that of a Copilot subagent has one that the hook is never told.
    is_unknown_copilot = "COPILOT_AGENT_SESSION_ID" in variables and all(each.host != "copilot" for each in found)
    if "GEMINI_CLI" in variables or is_unknown_copilot:
        found += filter(None, [noted.around()])
    return max(found, key=lambda each: each.process.started if each.process else each.seen, default=None)


def _ids_in(variables: Mapping[str, str], *, strictly: bool) -> list[str]:
    ids = {name: host_owner(host, variables[name]) for name, host in _HOST_IDS.items() if variables.get(name)}
    for name in (name for name, session in ids.items() if strictly and session is None):
        raise BadUsage("bad-session-id", f"{name} is not a usable session id.", f"Correct or unset {name}.")
    return list(dict.fromkeys(filter(None, ids.values())))


def _checked(session: str) -> str:
    if is_malformed(session) or not session.isprintable() or len(session) > 1000:
        fix = "Use printable text. An id that starts with host: must be host:PROVIDER:v1:BASE64URL."
        raise BadUsage("bad-session-id", f"{session[:80]!a} is not a usable session id.", fix)
    return session
