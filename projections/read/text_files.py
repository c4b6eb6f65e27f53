"""The read table `sheets`, which lists the text files: decisions, artifacts and roadmaps."""

from sqlite3 import Connection

from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile
from xledger.projections.tables import Rows

# The streams that start with "KIND/", as a range so that the index is used. "0" is the character after "/".
_OF_KIND = "FROM sheets WHERE stream > :kind || '/' AND stream < :kind || '0'"


def rows(stream: Stream[TextFile]) -> Rows:
    assert stream.state is not None
    return {"sheets": [(stream.state.path,)]}


def streams(db: Connection, kind: str) -> list[str]:
    return [name for (name,) in db.execute(f"SELECT stream {_OF_KIND}", {"kind": kind})]


def paths(db: Connection, kind: str) -> list[str]:
    return [path for (path,) in db.execute(f"SELECT path {_OF_KIND}", {"kind": kind})]


def stream_at(db: Connection, path: str) -> str | None:
    return next((name for (name,) in db.execute("SELECT stream FROM sheets WHERE path = ?", (path,))), None)
