"""Where each event came from, as far as this database has seen. These notes are local, and are no part of history.

An event can have several origins, such as the branch that recorded it and one that brought it along.
An event that release 0.1.0 stored has none.
"""

from collections.abc import Collection, Iterable
from sqlite3 import Connection

from xledger.ledger import fast_json
from xledger.ledger.named_tuple import NamedTuple

VERB, FILE, DELIVERY, HUB, IMPORT, RECOVERY = "verb", "file", "delivery", "hub", "import", "recovery"

_COLUMNS = "via, branch, branch_created, checkout, worktree"
_EACH = "(SELECT value FROM json_each(?))"


class Origin(NamedTuple):
    via: str
    """A `verb` run through this database, an event `file`, the `delivery` branch, the `hub`, an `import`, or the
    `recovery` of a damaged database from the files in a worktree.
    """
    branch: str | None = None
    branch_created: str | None = None
    """Tells the branch from an earlier or a later one of the same name."""
    checkout: str | None = None
    worktree: str | None = None


class Noted(NamedTuple):
    """An event, with one of the files that can hold it."""

    id: str
    stream: str
    file: str


def is_only_read(found: Iterable[Origin]) -> bool:
    """Whether an event with these origins was only ever read from a file, which anyone could have written."""
    return {each.via for each in found} <= {FILE, RECOVERY}


def every(db: Connection) -> dict[int, Origin]:
    return {row[0]: Origin(*row[1:]) for row in db.execute(f"SELECT id, {_COLUMNS} FROM origins")}


def note(db: Connection, origin: Origin, ids: Collection[str]) -> None:
    if ids:
        query = "INSERT OR IGNORE INTO event_origins SELECT position, ? FROM events WHERE id = ?"
        number = _number(db, origin)
        db.executemany(query, ((number, each) for each in ids))


def note_after(db: Connection, origin: Origin, position: int) -> None:
    """Note the origin of every event after `position` that travels in git."""
    if db.execute("SELECT 1 FROM event_files WHERE position > ?", (position,)).fetchone():
        query = "INSERT OR IGNORE INTO event_origins SELECT position, ? FROM event_files WHERE position > ?"
        db.execute(query, (_number(db, origin), position))


def replace(db: Connection, origin: Origin, ids: Collection[str]) -> None:
    """Give the events this origin and no other. Origins that no event has any more are dropped."""
    query = "DELETE FROM event_origins WHERE position = (SELECT position FROM events WHERE id = ?)"
    db.executemany(query, ((each,) for each in ids))
    note(db, origin, ids)
    _drop_unused(db)


def move(db: Connection, old: Origin, new: Origin, ids: Collection[str]) -> None:
    """Give the events the origin `new` in place of `old`. They keep any others."""
    query = "DELETE FROM event_origins WHERE origin = ? AND position = (SELECT position FROM events WHERE id = ?)"
    number = _number(db, old)
    db.executemany(query, ((number, each) for each in ids))
    note(db, new, ids)
    _drop_unused(db)


def rename_branch(db: Connection, origin: Origin, name: str) -> None:
    query = "SELECT id FROM events JOIN event_origins USING (position) WHERE origin = ?"
    ids = [event_id for (event_id,) in db.execute(query, (_number(db, origin),))]
    move(db, origin, origin._replace(branch=name), ids)


def of_events(db: Connection, ids: Iterable[str]) -> dict[str, list[Origin]]:
    """The origins of those events that have any, the earliest first."""
    query = f"""
        SELECT events.id, {_COLUMNS} FROM events JOIN event_origins USING (position) JOIN origins ON origins.id = origin
        WHERE events.id IN {_EACH} ORDER BY origin
    """
    found: dict[str, list[Origin]] = {}
    for event_id, *origin in db.execute(query, (_listed(ids),)):
        found.setdefault(event_id, []).append(Origin(*origin))
    return found


def only_from(db: Connection, numbers: Iterable[int]) -> list[Noted]:
    """The events that have some of these origins, and no other."""
    query = """
        WITH chosen AS (SELECT value FROM json_each(?))
        SELECT id, stream, name FROM events JOIN event_files USING (position) WHERE position IN (
            SELECT position FROM event_origins own WHERE origin IN chosen
            AND NOT EXISTS (SELECT 1 FROM event_origins WHERE position = own.position AND +origin NOT IN chosen)
        )
    """
    return list(map(Noted._make, db.execute(query, (_listed(numbers),))))


def last_position(db: Connection, numbers: Iterable[int]) -> int | None:
    """The position of the last event that has any of these origins."""
    query = "SELECT max((SELECT max(position) FROM event_origins WHERE origin = value)) FROM json_each(?)"
    found: int | None = db.execute(query, (_listed(numbers),)).fetchone()[0]
    return found


def only_read(db: Connection) -> list[Noted]:
    return only_from(db, (number for number, origin in every(db).items() if is_only_read([origin])))


def _drop_unused(db: Connection) -> None:
    db.execute("DELETE FROM origins WHERE NOT EXISTS (SELECT 1 FROM event_origins WHERE origin = id)")


def _number(db: Connection, origin: Origin) -> int:
    same = " AND ".join(f"{column} IS ?" for column in Origin._fields)
    if row := db.execute(f"SELECT id FROM origins WHERE {same}", origin).fetchone():
        return int(row[0])
    return int(db.execute(f"INSERT INTO origins ({_COLUMNS}) VALUES (?, ?, ?, ?, ?)", origin).lastrowid or 0)


def _listed(values: Iterable[object]) -> str:
    return fast_json.dumps(list(values)).decode()
