"""Connecting to the PostgreSQL hub, and turning its failures into messages that hold no password."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, func, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from xledger.ledger.errors import BadUsage, LedgerError, Refusal
from xledger.ledger.store.hub import lock
from xledger.migrations.hub import HEAD, VERSION_TABLE

# A failure to connect carries no error code.
_MISCONFIGURED = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf")


@contextmanager
def connected(address: str) -> Iterator[Connection]:
    url = _parsed(address)
    options = {"connect_timeout": "10", "client_encoding": "utf8"}
    url = url.update_query_dict({key: value for key, value in options.items() if key not in url.query})
    try:
        with _engine(url).connect() as connection:
            _require_current(connection)
            yield connection
    except DBAPIError as error:
        raise _explain(error, url) from None


@cache
def _engine(url: URL) -> Engine:
    """A server that runs many commands keeps its compiled statements."""
    return create_engine(url, poolclass=NullPool, isolation_level="READ COMMITTED")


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


def _require_current(connection: Connection) -> None:
    exists = connection.scalar(select(func.to_regclass(VERSION_TABLE)))
    found = connection.scalar(text(f"SELECT max(version_num) FROM {VERSION_TABLE}")) if exists else ""
    if found > HEAD:
        message = f"A newer xledger set up the hub (schema {found}; this one knows {HEAD})."
        raise BadUsage("upgrade-needed", message, "Upgrade xledger, then run the command again.")
    if found != HEAD:
        from xledger.migrations import runner

        connection.rollback()
        lock(connection, "xledger")
        runner.upgrade(connection, "hub")
        connection.commit()


def _explain(error: DBAPIError, url: URL) -> LedgerError:
    cause = " ".join(str(error.orig).strip().partition("\n")[0].split())
    for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
        cause = cause.replace(secret, "***")
    if isinstance(error, OperationalError) and not any(words in cause for words in _MISCONFIGURED):
        fix = "Run the command again once the hub is back. To write without it, and risk a conflict, add --offline."
        return Refusal("hub-unavailable", f"The hub did not answer: {cause}.", fix)
    return BadUsage("hub-failed", f"The hub refused: {cause}.", "Check XLEDGER_HUB, and what its role may do.")
