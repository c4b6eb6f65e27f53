"""The PostgreSQL hub: one append-only table, which many projects and machines share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, func, make_url, select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from xledger.ledger.errors import BadUsage, LedgerError, Refusal
from xledger.ledger.store import log
from xledger.ledger.store.event import REDACTED, Event
from xledger.ledger.store.event_files import Sealed
from xledger.migrations.hub import HEAD, VERSION_TABLE
from xledger.migrations.hub.schema import events, marks

Cursor = tuple[int, str]
"""The sequence number and the id of one row."""

_CHUNK = 2000
# A failure to connect carries no error code.
_MISCONFIGURED = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf")
# A client that hangs with the lock is cut off, so that the others can go on.
_SETTINGS = """
    SELECT set_config('lock_timeout', '120s', true), set_config('idle_in_transaction_session_timeout', '120s', true),
    set_config('synchronous_commit', 'on', true)
"""


class Hub:
    """One project on the hub, within one transaction that holds its lock."""

    def __init__(self, connection: Connection, project: str) -> None:
        self.connection = connection
        self.project = project
        self._rows = events.c.project == project
        _lock(connection, f"xledger {project}")

    def has(self, cursor: Cursor) -> bool:
        query = select(events.c.id).where(self._rows, events.c.sequence == cursor[0])
        return bool(self.connection.scalar(query) == cursor[1])

    def last(self) -> Cursor | None:
        query = select(events.c.sequence, events.c.id).where(self._rows).order_by(events.c.sequence.desc()).limit(1)
        row = self.connection.execute(query).first()
        return (row.sequence, row.id) if row else None

    def after(self, sequence: int) -> Iterator[Sealed]:
        query = select(events).where(self._rows).order_by(events.c.sequence).limit(_CHUNK)
        while rows := self.connection.execute(query.where(events.c.sequence > sequence)).all():
            yield from ((row.id, row.envelope.encode(), row.data and row.data.encode()) for row in rows)
            if len(rows) < _CHUNK:
                return
            sequence = rows[-1].sequence

    def add(self, offered: Iterable[Event]) -> int:
        """Returns how many were new."""
        count, remaining = 0, iter(offered)
        statement = insert(events).on_conflict_do_nothing().returning(events.c.id)
        while chunk := list(islice(remaining, _CHUNK)):
            count += len(self.connection.execute(statement, [self._row(event) for event in chunk]).all())
            if targets := [log.target_of(event) for event in chunk if event.type == REDACTED]:
                self.connection.execute(events.update().where(self._rows, events.c.id.in_(targets)).values(data=None))
        return count

    def _row(self, event: Event) -> dict[str, object]:
        copied = {key: getattr(event, key) for key in ("id", "stream", "type", "at")}
        texts = {"envelope": event.envelope.decode(), "data": event.data and event.data.decode()}
        return {"project": self.project, **copied, **texts}


def project_of(connection: Connection, commit: str | None, roots: list[str]) -> str:
    """The project with this first commit, or with one of these first events and no other commit; else a new one."""
    _lock(connection, "xledger")
    own = [f"git:{commit}"] * bool(commit) + roots
    candidates = connection.scalars(select(marks.c.project).where(marks.c.mark.in_(own)).order_by(marks.c.project))
    commits = select(marks.c.mark).where(marks.c.mark.startswith("git:"))
    found = {each: connection.scalar(commits.where(marks.c.project == each)) for each in candidates.all()}
    fitting = [each for each in found if found[each] == own[0]] or [
        each for each in found if not (commit and found[each])
    ]
    project = fitting[0] if fitting else own[0]
    connection.execute(insert(marks).on_conflict_do_nothing(), [{"mark": mark, "project": project} for mark in own])
    connection.commit()
    return project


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


def _lock(connection: Connection, name: str) -> None:
    connection.execute(text(_SETTINGS))
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def _require_current(connection: Connection) -> None:
    exists = connection.scalar(select(func.to_regclass(VERSION_TABLE)))
    found = connection.scalar(text(f"SELECT max(version_num) FROM {VERSION_TABLE}")) if exists else ""
    if found > HEAD:
        message = f"A newer xledger set up the hub (schema {found}; this one knows {HEAD})."
        raise BadUsage("upgrade-needed", message, "Upgrade xledger, then run the command again.")
    if found != HEAD:
        from xledger.migrations import runner

        connection.rollback()
        _lock(connection, "xledger")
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
