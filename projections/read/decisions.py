"""Decisions as a list, and as a journal of those in force."""

from contextlib import suppress
from sqlite3 import Connection

from xledger.ledger.formats import exact_json, markdown
from xledger.ledger.formats.exact_json import Object, Unreadable, object_of, text_of, texts_of
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile
from xledger.projections.pages.catalog import Source
from xledger.projections.read import text_files
from xledger.projections.tables import Rows

JOURNAL = "specs/_decisions.md"

_CLAUSE = 160


def rows(stream: Stream[TextFile]) -> Rows:
    assert stream.state is not None
    return text_files.rows(stream) | {"decisions": [stream.state]}


def listed(db: Connection) -> list[Object]:
    """Oldest first, each with its `name`, its `path` and what it is `supersededBy`."""
    found = {}
    for stream, path, text in db.execute("SELECT stream, path, json FROM decisions ORDER BY stream"):
        with suppress(Unreadable):  # two edits can merge into something that is not JSON
            name = stream.removeprefix("decision/")
            found[name] = object_of(exact_json.loads(text)) | {"name": name, "path": path, "supersededBy": None}
    for name, record in found.items():
        for old in found.keys() & texts_of(record.get("supersedes")):
            found[old]["supersededBy"] = name
    return sorted(found.values(), key=lambda record: text_of(record.get("timestamp")))


def journal(source: Source) -> str:
    records = listed(source.db)
    by_name = {record["name"]: record for record in records}
    lines = [_line(record, by_name) for record in records if not record["supersededBy"]]
    banner = "<!-- Written by xledger decision:journal. To change it, write a decision. -->"
    return "\n\n".join(filter(None, [banner, "# Decisions", "## Live", "\n".join(lines)])) + "\n"


def _line(record: Object, by_name: dict[str, Object]) -> str:
    said = " — because ".join(_clause(text_of(record.get(key))) for key in ("decision", "whyWinner"))
    older = (by_name[name] for name in texts_of(record.get("supersedes")) if name in by_name)
    scope = next(map(stem_of, texts_of(record.get("activeScopeRefs"))), record["name"])
    parts = [*_date_and_area(record), said, *("supersedes " + " ".join(_date_and_area(each)) for each in older), scope]
    return f"- {markdown.inline(' · '.join(parts))}"


def _date_and_area(record: Object) -> tuple[str, str]:
    return text_of(record.get("timestamp"))[:10], next(iter(texts_of(record.get("tags"))), "general")


def _clause(text: str) -> str:
    line = " ".join(text.replace("·", "-").split())
    return line if len(line) <= _CLAUSE else line[: _CLAUSE - 1] + "…"
