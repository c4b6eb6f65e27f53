"""Who is calling, and from where. An entry point builds one `Caller`, and passes it to a service."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import locate
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.ledger.authority.persons import OPERATOR, person_required
from xledger.ledger.lease import identity
from xledger.ledger.lease.identity import Identity
from xledger.ledger.named_tuple import NamedTuple

if TYPE_CHECKING:
    from xledger.ledger.lease.host_sessions import HostSession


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
    named_session: str | None = None
    """The session that the host named with this call, as Codex does to an MCP server."""
    is_cancelled: Callable[[], bool] = bool
    """Whether the caller no longer wants the answer. A command that is being run for it is then killed."""

    @property
    def session(self) -> str | None:
        """Worked out on use, so that an unusable id in the environment does not stop a verb that needs no session."""
        found = identity.identify(self.given_session, self.named_session, os.environ, NotedSessions(self.checkout))
        return found.session if found else None

    def claimant(self) -> Identity:
        """The session that is to own a lease. If the caller has none, one is made up."""
        noted = NotedSessions(self.checkout)
        if found := identity.identify(self.given_session, self.named_session, os.environ, noted, to_claim=True):
            return found
        identity.require_no_host(os.environ)
        from uuid import uuid4

        return Identity(str(uuid4()), "minted")

    def as_server(self, named: str | None) -> "Caller":
        """The caller of an MCP server. The host may have named its session with the call."""
        return self._replace(named_session=named or identity.served(NotedSessions(self.checkout)))

    def host_session(self) -> "tuple[str, HostSession | None] | None":
        """The host that the caller runs in, if any, and what the hook has noted of that session."""
        return identity.host_session(self.named_session, os.environ, NotedSessions(self.checkout))

    @property
    def actor(self) -> str:
        return self.actor_in(lambda: self.session)

    def actor_in(self, session: Callable[[], str | None]) -> str:
        return self.given_actor or (self.is_person and self.person) or session() or OPERATOR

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
