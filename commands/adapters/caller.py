"""Who is calling, and from where. An entry point builds one `Caller`, and passes it to a service."""

import os
from collections.abc import Callable
from typing import NamedTuple

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import locate
from xledger.ledger.authority.persons import OPERATOR, person_required
from xledger.ledger.errors import BadUsage
from xledger.ledger.lease.owners import host_owner, is_malformed

_HOST_IDS = {"GROK_SESSION_ID": "grok", "CLAUDE_CODE_SESSION_ID": "claude", "CODEX_THREAD_ID": "codex"}
_HOST_MARKS = ("CLAUDECODE", "CURSOR_AGENT", "CODEX_SANDBOX", "GROK_AGENT")


class Identity(NamedTuple):
    session: str
    provenance: str
    """Where the id came from: `explicit`, `environment`, `host`, or `minted` if xledger made it up."""


def _nobody_to_ask(act: str, actor: str) -> None:
    raise person_required(act, "this is not an interactive terminal")


class Caller(NamedTuple):
    checkout: Checkout
    warn: Callable[[str], None]
    """Takes each warning. A service prints nothing, so the entry point decides where warnings go."""
    given_root: str | None = None
    given_actor: str | None = None
    given_session: str | None = None
    writer_token: str | None = None
    claim_token: str | None = None
    offline: bool = False
    """Whether to write without asking the hub."""
    ask_person: Callable[[str, str], None] = _nobody_to_ask
    """Given an act and the actor, it raises unless a person confirms the act. Only the command line can ask."""
    is_person: bool = False
    """Whether a person has confirmed. See `confirmed`."""
    tell: Callable[[str], None] | None = None
    """Takes a line that is of use only at once, such as whom a write is waiting for. By default it is a warning."""
    was_overtaken: bool = False
    """Whether the service is being run again, because a writer changed what it was reading."""
    person: str | None = None
    """The git identity of the person at the terminal, if there is one."""

    @property
    def session(self) -> str | None:
        """Worked out on use, so that an unusable id in the environment does not stop a verb that needs no session."""
        found = _checked(self.given_session, "explicit") or _from_environment() or _from_host()
        return found.session if found else None

    @property
    def actor(self) -> str:
        return self.given_actor or (self.is_person and self.person) or self.session or OPERATOR

    def confirmed(self, act: str) -> "Caller":
        """This caller, once a person has confirmed the act.

        Call it before taking the write lock, so that no other writer waits for someone's typing.
        """
        from xledger.commands.adapters import git

        self.ask_person(act, self.actor)
        # A read that is run again may hold the lock, and a person's key may ask for its passphrase during one.
        return self._replace(is_person=True, person=git.identity(self.checkout), was_overtaken=False)

    def flags(self) -> list[str]:
        """The flags with which another command would run as this caller."""
        given = {"--actor": self.given_actor, "--session-id": self.given_session, "--project-root": self.given_root}
        return [f"{flag}={value}" for flag, value in given.items() if value]


def caller_at(
    root: str | None,
    warn: Callable[[str], None],
    *,
    actor: str | None = None,
    session: str | None = None,
    writer_token: str | None = None,
    offline: bool = False,
) -> Caller:
    """The caller in the project at `root`, or in the one found from here. The environment supplies the tokens."""
    writer_token = writer_token or os.environ.get("XLEDGER_WRITER_TOKEN")
    return Caller(
        locate(root), warn, root, actor, session, writer_token, os.environ.get("XLEDGER_CLAIM_TOKEN"), offline
    )


def claimant(explicit: str | None) -> Identity:
    """The session that is to own a lease.

    Here the host's id outranks DEFT_SESSION_ID, which may be inherited, because the hook will be given the host's.
    """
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
