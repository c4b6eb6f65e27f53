"""Running migrations on a connection that the ledger already holds."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from xledger.migrations.schema import metadata

_ONE_AT_A_TIME = Lock()
"""Alembic keeps the running migration in module globals, so two threads must not migrate at once."""


def upgrade(connection: Connection, folder: str = ".", revision: str = "head") -> None:
    """`folder` holds the history: the ledger's own, or the hub's."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent / folder).replace("%", "%%"))
    with _ONE_AT_A_TIME:
        command.upgrade(config, revision)


def recreate(connection: Connection, tables: list[str]) -> None:
    """Empty these tables, and bring back any table that was dropped. The log is never one of them."""
    metadata.drop_all(connection, [metadata.tables[name] for name in tables])
    metadata.create_all(connection, [table for name, table in metadata.tables.items() if name != "events"])


@contextmanager
def schema_change(db: sqlite3.Connection) -> Iterator[Connection]:
    """One transaction, which statements run directly on `db` share."""
    try:
        with create_engine("sqlite://", creator=lambda: db, poolclass=StaticPool).begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
    except DBAPIError as error:
        raise error.orig or error from None
