"""Events as lines of text, and the event files in which they travel in git.

The table `event_files` says which events make up each file. It is only an index, and can be made again by grouping
the events by command and stream. A file that release 0.1.0 wrote can hold several streams.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from sqlite3 import Connection

from xledger.ledger import fast_json
from xledger.ledger.digest import digest
from xledger.ledger.store import log
from xledger.ledger.store.event import Event, unseal
from xledger.ledger.store.kinds import travels_in_git

FOLDER = ".xledger"
MAX_BYTES = 256 << 20
MAX_LINE_BYTES = 130 << 20
"""Enough for the largest document, if every character in it has to be escaped."""
MAX_EVENTS = 200_000
SETTINGS = {f"{FOLDER}/.gitattributes": b"* -text linguist-generated\n", f"{FOLDER}/.gitignore": b"!*.jsonl\n"}
"""These tell git never to ignore an event file or to convert its line ends, and a forge to fold it away in a diff."""
FIRST_ATTRIBUTES = b"* -text\n"
"""What release 0.1.0 wrote."""

_ID, _ENVELOPE, _DATA = b'{"id":"', b'","envelope":', b',"data":'

Sealed = tuple[str, bytes, bytes | None]
"""An id, an envelope and a payload, not yet checked."""


def line_of(event: Event) -> bytes:
    return _line(event.id, event.envelope, event.data)


def _line(event_id: str, envelope: bytes, data: bytes | None) -> bytes:
    return b'{"id":"%b","envelope":%b,"data":%b}\n' % (event_id.encode(), envelope, data or b"null")


def split_line(line: bytes) -> Sealed:
    """Split a line into its id, envelope and payload. Parsing it as JSON would lose the bytes that were hashed."""
    line = line.strip().removeprefix(b"\xef\xbb\xbf")
    id_ends = line.find(_ENVELOPE, 0, 200)
    envelope_ends = line.find(_DATA, id_ends)
    if not (line.startswith(_ID) and line.endswith(b"}") and 0 < id_ends < envelope_ends):
        raise ValueError("it is not an event as xledger writes one")
    data = line[envelope_ends + len(_DATA) : -1]
    event_id, envelope = line[len(_ID) : id_ends], line[id_ends + len(_ENVELOPE) : envelope_ends]
    return event_id.decode(errors="replace"), envelope, None if data == b"null" else data


def lines_in(content: bytes) -> Iterator[Sealed]:
    """A list of a large file's lines could take many times its size, so those are found one at a time."""
    if len(content) < 1 << 20:
        yield from map(split_line, filter(bytes.strip, content.splitlines()))
        return
    for count, line in enumerate(re.finditer(rb"\S[^\r\n]*", content), 1):
        if count > MAX_EVENTS or line.end() - line.start() > MAX_LINE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_EVENTS:,} events, or of {MAX_LINE_BYTES >> 20} MiB for one")
        yield split_line(line[0])


def time_of(content: bytes) -> bytes:
    """When a file's first event happened, as far as can be seen without checking it."""
    found = re.search(rb'"at":"([^"]{1,30})', content)
    return found[1] if found else b""


def name_of(ids: Iterable[str]) -> str:
    return digest("".join(sorted(ids)).encode())[:32]


def path_of(name: str) -> str:
    return f"{FOLDER}/{name[:2]}/{name}.jsonl"


def content_of(events: Iterable[Event]) -> bytes:
    return b"".join(map(line_of, sorted(events)))


def grouped(events: Iterable[Event]) -> dict[str, list[Event]]:
    """The events that travel in git, by the name of their file. A file holds one command's events on one stream."""
    commands: dict[tuple[str, str], dict[str, Event]] = {}
    for event in events:
        if travels_in_git(event.stream):
            commands.setdefault((event.command, event.stream), {})[event.id] = event
    return {name_of(each): list(each.values()) for each in commands.values()}


def index(db: Connection, name: str, ids: Iterable[str]) -> None:
    index_all(db, [(name, ids)])


def index_all(db: Connection, files: Iterable[tuple[str, Iterable[str]]]) -> None:
    """Each file is given as its name and the ids of its events."""
    query = "INSERT OR IGNORE INTO event_files SELECT ?, position FROM events WHERE id = ?"
    db.executemany(query, ((name, each) for name, ids in files for each in ids))


def index_after(db: Connection, position: int) -> None:
    """Assign a file to each event after `position` that has none in the index yet."""
    query = """
        SELECT command, stream, id FROM events WHERE position > ?
        AND NOT EXISTS (SELECT 1 FROM event_files WHERE position = events.position) ORDER BY +command, +stream
    """
    for (_, stream), rows in groupby(db.execute(query, (position,)), key=lambda row: row[:2]):
        if travels_in_git(stream):
            ids = [event_id for _, _, event_id in rows]
            index(db, name_of(ids), ids)


def names(db: Connection, prefix: str) -> set[str]:
    query = "SELECT group_concat(name) FROM event_files WHERE name >= ? AND name < ?"
    return set(filter(None, (db.execute(query, (prefix, prefix + "g")).fetchone()[0] or "").split(",")))


def shards_after(db: Connection, position: int) -> set[str]:
    query = "SELECT DISTINCT substr(name, 1, 2) FROM event_files WHERE position > ?"
    return {shard for (shard,) in db.execute(query, (position,))}


def of_stream(db: Connection, stream: str) -> list[tuple[str, str]]:
    """Each event's id, with the name of a file that holds it."""
    query = "SELECT id, name FROM events JOIN event_files USING (position) WHERE stream = ?"
    return db.execute(query, (stream,)).fetchall()


def events_in(db: Connection, name: str) -> list[Event]:
    return list(log.select(db, "JOIN event_files USING (position) WHERE name = ?", name))


def contents(db: Connection, names: Iterable[str] | None = None) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each of these files, or of all."""
    query = "SELECT name, id, CAST(envelope AS BLOB), CAST(data AS BLOB) FROM event_files JOIN events USING (position)"
    if names is None:
        rows = db.execute(f"{query} ORDER BY name")
    else:
        listed = fast_json.dumps(list(names)).decode()
        rows = db.execute(f"{query} WHERE name IN (SELECT value FROM json_each(?)) ORDER BY name", (listed,))
    for name, of_file in groupby(rows, key=itemgetter(0)):
        first, *rest = of_file
        yield name, content_of(unseal(*row[1:]) for row in (first, *rest)) if rest else _line(*first[1:])


def only_in(db: Connection, files: Iterable[str]) -> list[tuple[str, str]]:
    """The stream and the id of each event that is in some of these files, and in no other."""
    query = """
        WITH chosen AS (SELECT value FROM json_each(?))
        SELECT stream, id FROM events WHERE position IN (
            SELECT position FROM event_files own WHERE name IN chosen
            AND NOT EXISTS (SELECT 1 FROM event_files WHERE position = own.position AND +name NOT IN chosen)
        )
    """
    return db.execute(query, (fast_json.dumps(list(files)).decode(),)).fetchall()
