"""The read table of the decisions."""

from contextlib import suppress
from sqlite3 import Connection

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable, object_of, text_of, texts_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile
from xledger.projections.read import text_files
from xledger.projections.tables import Rows


def rows(stream: Stream[TextFile]) -> Rows:
    assert stream.state is not None
    return text_files.rows(stream) | {"decisions": [stream.state]}


def listed(db: Connection) -> list[Object]:
    """Every record, oldest first, with three keys added: its `name`, its `path` and what it is `supersededBy`."""
    found = {}
    for stream, path, text in db.execute("SELECT stream, path, json FROM decisions ORDER BY stream"):
        with suppress(Unreadable):  # two edits can merge into something that is not JSON
            name = stream.removeprefix("decision/")
            found[name] = object_of(exact_json.loads(text)) | {"name": name, "path": path, "supersededBy": None}
    for name, record in found.items():
        for superseded in found.keys() & texts_of(record.get("supersedes")):
            found[superseded]["supersededBy"] = name
    return sorted(found.values(), key=lambda record: text_of(record.get("timestamp")))
