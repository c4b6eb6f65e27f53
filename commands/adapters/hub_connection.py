"""Connecting to the PostgreSQL hub, and turning its failures into messages that hold no password."""

import atexit
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, cast
from urllib.parse import quote, unquote

from sqlalchemy import Connection, Engine, create_engine, text
from sqlalchemy.exc import DBAPIError, OperationalError

from xledger.ledger.errors import BadUsage, LedgerError, Refusal
from xledger.ledger.store.hub import WAITING_FOR, lock
from xledger.ledger.store.lock import Lock
from xledger.migrations.hub import FIRST, HEAD, VERSION_TABLE

# A failure to connect carries no error code.
_MISCONFIGURED = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf")
_IS_SET_UP = text(f"SELECT to_regclass('{VERSION_TABLE}'), set_config('application_name', :client, false)")
_VERSION = text(f"SELECT max(version_num) FROM {VERSION_TABLE}")
_GRANTS = (
    "Have the role that first used the hub run:"
    f" GRANT SELECT, INSERT, UPDATE ON xledger_events, xledger_marks, {VERSION_TABLE} TO ROLE;"
    " GRANT USAGE ON SEQUENCE xledger_sequence TO ROLE"
)


@contextmanager
def connected(address: str, local: Lock | None = None, client: str = "xledger") -> Iterator[Connection]:
    """`local` is the write lock, whose patience the hub shares. `client` is our name for those who wait for us."""
    from xledger.commands.adapters.hub_watch import GaveUp, Watch, Watched  # it needs the extra

    settings, watch = _parsed(address), Watch(local or Lock("", lambda line: None))
    try:
        with watch.connect(_engine(tuple(settings.items())).connect) as connection:
            info = connection.info
            watch.holder = lambda: info.get(WAITING_FOR)
            driver = cast(Watched, connection.connection.driver_connection)
            driver.watch = watch
            try:
                _require_current(connection, client)
                yield connection
            except BaseException:
                connection.invalidate()  # whatever went wrong, the next command starts afresh
                raise
            finally:
                driver.watch = None
    except GaveUp as error:
        raise _explain(error, settings, is_outage=True) from None
    except DBAPIError as error:
        raise _explain(error.orig, settings, is_outage=isinstance(error, OperationalError)) from None


@cache
def _engine(settings: tuple[tuple[str, Any], ...]) -> Engine:
    """A server that runs many commands keeps its compiled statements, and one connection for a minute."""
    from xledger.commands.adapters.hub_watch import Watched

    # A pooler may give each transaction another server connection, which would lack a prepared statement.
    connect = partial(Watched.connect, prepare_threshold=None, **dict(settings))
    pool = {"pool_size": 1, "max_overflow": -1, "pool_recycle": 60, "pool_pre_ping": True}
    engine = create_engine("postgresql+psycopg://", creator=connect, isolation_level="READ COMMITTED", **pool)
    atexit.register(engine.dispose)
    if hasattr(os, "register_at_fork"):  # processes that shared a connection would share its locks too
        os.register_at_fork(after_in_child=partial(engine.dispose, close=False))
    return engine


def _parsed(address: str) -> dict[str, Any]:
    """As libpq reads it, so that several hosts and a socket work. A password need escape nothing but `@` and `%`."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    # A second @ would put part of the password into the host's name, and so into messages.
    if found := re.fullmatch(r"postgres(?:ql)?(?:\+\w+)?://(?:([^:/@]*):([^@]*)@|([^/@]*@))?([^@]*)", address.strip()):
        user, password, user_alone, rest = found.groups()
        login = user_alone or "" if user is None else f"{user}:{quote(unquote(password), safe='')}@"
        with suppress(ProgrammingError):
            return {
                "connect_timeout": "10",
                "client_encoding": "utf8",
                **conninfo_to_dict(f"postgresql://{login}{rest}"),
            }
    fix = "Write it as postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ in the password."
    raise BadUsage("bad-hub", "XLEDGER_HUB is not a PostgreSQL URL.", fix)


def _require_current(connection: Connection, client: str) -> None:
    """The client's name goes with the first statement, to save a round trip."""
    found = connection.scalar(_VERSION) if connection.scalar(_IS_SET_UP, {"client": client}) else ""
    if found > HEAD:
        message = f"A newer xledger set up the hub (schema {found}; this one knows {HEAD})."
        raise BadUsage("upgrade-needed", message, "Upgrade xledger, then run the command again.")
    if found < FIRST:
        from xledger.migrations import runner

        connection.rollback()
        lock(connection, "xledger")
        runner.upgrade(connection, "hub", FIRST)
        connection.commit()


def shut_out_first_release(connection: Connection) -> None:
    """Have release 0.1.0 ask for an upgrade, from when this transaction commits."""
    connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '{HEAD}' WHERE version_num = '{FIRST}'"))


def _explain(error: BaseException | None, settings: dict[str, Any], *, is_outage: bool) -> LedgerError:
    cause = " ".join(str(error).strip().partition("\n")[0].split())
    if secret := settings.get("password"):
        cause = cause.replace(secret, "***")
    if is_outage and not any(words in cause for words in _MISCONFIGURED):
        fix = "Run the command again once the hub is back. To write without it, and risk a conflict, add --offline."
        return Refusal("hub-unavailable", f"The hub did not answer: {cause}.", fix)
    fix = (
        _GRANTS
        if re.search("permission denied for (table|sequence)", cause)
        else "Check XLEDGER_HUB, and what its role may do."
    )
    return BadUsage("hub-failed", f"The hub refused: {cause}.", fix)
