"""The decision journal, which has one line for each decision in force."""

from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object, text_of, texts_of
from xledger.ledger.formats.paths import stem_of
from xledger.projections.pages.catalog import Source
from xledger.projections.read import decisions

PATH = "specs/_decisions.md"

_BANNER = "<!-- Written by xledger decision:journal. To change it, write a decision. -->"
_MAX_CLAUSE_LENGTH = 160


def page(source: Source) -> str:
    records = decisions.listed(source.db)
    by_name = {record["name"]: record for record in records}
    lines = [_line(record, by_name) for record in records if not record["supersededBy"]]
    return "\n\n".join(filter(None, [_BANNER, "# Decisions", "## Live", "\n".join(lines)])) + "\n"


def _line(record: Object, by_name: dict[str, Object]) -> str:
    """The date, the area, what was decided and why, what that supersedes, and the scope that it is for."""
    fields = [*_date_and_area(record), f"{_clause(record, 'decision')} — because {_clause(record, 'whyWinner')}"]
    for name in texts_of(record.get("supersedes")):
        if name in by_name:
            fields.append("supersedes " + " ".join(_date_and_area(by_name[name])))
    fields.append(next(map(stem_of, texts_of(record.get("activeScopeRefs"))), record["name"]))
    return f"- {markdown.inline(' · '.join(fields))}"


def _date_and_area(record: Object) -> tuple[str, str]:
    return text_of(record.get("timestamp"))[:10], next(iter(texts_of(record.get("tags"))), "general")


def _clause(record: Object, key: str) -> str:
    """The value on one short line, without the dot that separates the journal's fields."""
    line = " ".join(text_of(record.get(key)).replace("·", "-").split())
    return line if len(line) <= _MAX_CLAUSE_LENGTH else line[: _MAX_CLAUSE_LENGTH - 1] + "…"
