"""Connecting to the PostgreSQL hub, and turning its failures into messages that hold no password."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import cast

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from xledger.ledger.errors import BadUsage, LedgerError, Refusal
from xledger.ledger.store.hub import WAITING_FOR, lock
from xledger.ledger.store.lock import Lock
from xledger.migrations.hub import FIRST, HEAD, VERSION_TABLE

# A failure to connect carries no error code.
_MISCONFIGURED = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf")


@contextmanager
def connected(address: str, local: Lock | None = None, client: str = "xledger") -> Iterator[Connection]:
    """`local` is the write lock, whose patience the hub shares. `client` is our name for those who wait for us."""
    from xledger.commands.adapters.hub_watch import GaveUp, Watch, Watched  # it needs the extra

    url, watch = _parsed(address), Watch(local)
    options = {"connect_timeout": "10", "client_encoding": "utf8"}
    url = url.update_query_dict({key: value for key, value in options.items() if key not in url.query})
    try:
        with watch.connect(_engine(url).connect) as connection:
            info = connection.info
            watch.holder = lambda: info.get(WAITING_FOR)
            cast(Watched, connection.connection.driver_connection).watch = watch
            _require_current(connection, client)
            yield connection
    except GaveUp as error:
        raise _explain(error, url, is_outage=True) from None
    except DBAPIError as error:
        raise _explain(error.orig, url, is_outage=isinstance(error, OperationalError)) from None


@cache
def _engine(url: URL) -> Engine:
    """A server that runs many commands keeps its compiled statements."""
    from xledger.commands.adapters.hub_watch import Watched

    engine = create_engine(url, poolclass=NullPool, isolation_level="READ COMMITTED")
    event.listen(engine, "do_connect", lambda dialect, record, args, options: Watched.connect(*args, **options))
    return engine


def _parsed(address: str) -> URL:
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        url = None
    # A second @ would put part of the password into the host's name, and so into messages.
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or address.count("@") > 1:
        fix = "Write it as postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ in the password."
        raise BadUsage("bad-hub", "XLEDGER_HUB is not a PostgreSQL URL.", fix)
    return url.set(drivername="postgresql+psycopg")


def _require_current(connection: Connection, client: str) -> None:
    """The client's name goes with the first statement, to save a round trip."""
    named = func.set_config("application_name", client, False)
    exists = connection.scalar(select(func.to_regclass(VERSION_TABLE), named))
    found = connection.scalar(text(f"SELECT max(version_num) FROM {VERSION_TABLE}")) if exists else ""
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


def _explain(error: BaseException | None, url: URL, *, is_outage: bool) -> LedgerError:
    cause = " ".join(str(error).strip().partition("\n")[0].split())
    for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
        cause = cause.replace(secret, "***")
    if is_outage and not any(words in cause for words in _MISCONFIGURED):
        fix = "Run the command again once the hub is back. To write without it, and risk a conflict, add --offline."
        return Refusal("hub-unavailable", f"The hub did not answer: {cause}.", fix)
    return BadUsage("hub-failed", f"The hub refused: {cause}.", "Check XLEDGER_HUB, and what its role may do.")
