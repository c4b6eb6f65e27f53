"""The PostgreSQL hub: one append-only table, which many projects and machines share."""

from collections.abc import Iterable, Iterator
from itertools import islice

from sqlalchemy import Connection, func, select, text
from sqlalchemy.dialects.postgresql import insert

from xledger.ledger.store import log
from xledger.ledger.store.event import REDACTED, Event
from xledger.ledger.store.event_files import Sealed
from xledger.migrations.hub.schema import events, marks

Cursor = tuple[int, str]
"""The sequence number and the id of one row."""

_CHUNK = 2000
# A client that hangs with the lock is cut off, so that the others can go on.
_SETTINGS = """
    SELECT set_config('lock_timeout', '30s', true), set_config('idle_in_transaction_session_timeout', '120s', true),
    set_config('synchronous_commit', 'on', true)
"""
_HOLDER = """
    SELECT concat_ws(' at ', nullif(application_name, ''), host(client_addr))
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datid = database AND datname = current_database()
    AND (classid::bigint << 32 | objid::bigint) = hashtextextended(:name, 0)
"""
WAITING_FOR = "xledger.waiting_for"
"""A key of `Connection.info`: while the connection waits for a lock, it gives the client that held it."""


class Hub:
    """One project on the hub. Making this takes the project's lock, which is held until the transaction ends."""

    def __init__(self, connection: Connection, project: str) -> None:
        self.connection = connection
        self.project = project
        self._rows = events.c.project == project
        lock(connection, f"xledger {project}")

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
        """Add the events that the hub lacks, and blank the payloads that they redact. Returns how many were new."""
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
    """The name of a clone's project on the hub, found by the clone's first commit and first events (`roots`).

    A project with the same first commit is preferred. Next comes one that shares a first event, unless it is known to
    have another first commit. If there is neither, the clone starts a new project.
    """
    lock(connection, "xledger")
    own = [f"git:{commit}", *roots] if commit else roots
    candidates = connection.scalars(select(marks.c.project).where(marks.c.mark.in_(own)).order_by(marks.c.project))
    commits = select(marks.c.mark).where(marks.c.mark.startswith("git:"))
    commit_of = {each: connection.scalar(commits.where(marks.c.project == each)) for each in candidates.all()}
    same_commit = [each for each in commit_of if commit_of[each] == own[0]]
    no_other_commit = [each for each in commit_of if not (commit and commit_of[each])]
    project = (same_commit or no_other_commit or own)[0]
    connection.execute(insert(marks).on_conflict_do_nothing(), [{"mark": mark, "project": project} for mark in own])
    connection.commit()
    return project


def lock(connection: Connection, name: str) -> None:
    """Take the lock of this name until the transaction ends."""
    connection.execute(text(_SETTINGS))
    key = func.hashtextextended(name, 0)
    if not connection.scalar(select(func.pg_try_advisory_xact_lock(key))):
        connection.info[WAITING_FOR] = connection.scalar(text(_HOLDER), {"name": name}) or "another client"
        connection.execute(select(func.pg_advisory_xact_lock(key)))
        del connection.info[WAITING_FOR]
