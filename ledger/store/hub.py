"""The PostgreSQL hub: one append-only table, which many projects and machines share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, bindparam, select, text
from sqlalchemy.dialects.postgresql import insert

from xledger.ledger.store import log
from xledger.ledger.store.event import REDACTED, Event
from xledger.ledger.store.event_files import Sealed
from xledger.migrations.hub.schema import events, marks

Cursor = tuple[int, str]
"""The sequence number and the id of one row."""

_CHUNK = 2000
# A client that hangs with the lock is cut off, so that the others can go on.
_TRY_TO_LOCK = text("""
    SELECT pg_try_advisory_xact_lock(hashtextextended(:name, 0)), set_config('lock_timeout', '30s', true),
    set_config('idle_in_transaction_session_timeout', '120s', true), set_config('synchronous_commit', 'on', true)
""")
_LOCK = text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_FROM = (
    select(events.c.sequence, events.c.id, events.c.envelope, events.c.data)
    .where(events.c.project == bindparam("name"), events.c.sequence >= bindparam("first"))
    .order_by(events.c.sequence)
    .limit(bindparam("most"))
)
_INSERT = insert(events).on_conflict_do_nothing().returning(events.c.sequence, events.c.id)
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
        self.last: Cursor | None = None
        """The project's newest row, once `after` has been read to its end."""
        lock(connection, f"xledger {project}")

    def after(self, cursor: Cursor | None) -> Iterator[Sealed] | None:
        """The events after that row, or all. None if the hub does not have that row."""
        rows = self._from(cursor[0] if cursor else 0)
        if cursor and not (rows and rows[0].id == cursor[1] and rows[0].sequence == cursor[0]):
            return None
        self.last = cursor and (cursor[0], cursor[1])
        return self._sealed(rows, is_first_known=bool(cursor))

    def _from(self, sequence: int) -> Sequence[Any]:
        """The row with this number, if there is one, and a chunk of those after it."""
        return self.connection.execute(_FROM, {"name": self.project, "first": sequence, "most": 1 + _CHUNK}).all()

    def _sealed(self, rows: Sequence[Any], *, is_first_known: bool) -> Iterator[Sealed]:
        while True:
            for sequence, event_id, envelope, data in rows[is_first_known:]:
                self.last = sequence, event_id
                yield event_id, envelope.encode(), data and data.encode()
            if len(rows) <= _CHUNK:
                return
            rows, is_first_known = self._from(rows[-1].sequence), True

    def add(self, offered: Iterable[Event]) -> int:
        """Add the events that the hub lacks, and blank the payloads that they redact. Returns how many were new."""
        count, remaining = 0, iter(offered)
        while chunk := list(islice(remaining, _CHUNK)):
            added = self.connection.execute(_INSERT, [self._row(event) for event in chunk]).all()
            count, self.last = count + len(added), max(((row.sequence, row.id) for row in added), default=self.last)
            if targets := [log.target_of(event) for event in chunk if event.type == REDACTED]:
                redacted = events.c.project == self.project, events.c.id.in_(targets)
                self.connection.execute(events.update().where(*redacted).values(data=None))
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
    if not connection.scalar(_TRY_TO_LOCK, {"name": name}):
        connection.info[WAITING_FOR] = connection.scalar(text(_HOLDER), {"name": name}) or "another client"
        connection.execute(_LOCK, {"name": name})
        del connection.info[WAITING_FOR]
