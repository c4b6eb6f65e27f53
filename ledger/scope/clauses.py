"""Deriving acceptance clauses from a brief's own text."""

import re
from collections.abc import Iterator

from xledger.ledger.formats.xbrief import Brief, plain_key
from xledger.ledger.scope.events import ClausesDerived
from xledger.ledger.store.event import Payload

_ACCEPTANCE_KEYS = ("acceptance", "acceptancecriteria", "test", "verification")


def derive(brief: Brief) -> list[Payload]:
    """The event that gives clauses to a brief that has none.

    They are what its narratives label as acceptance or tests. Failing that they are its items' titles, and failing
    that the entries of any list in its narratives.
    """
    acceptance = brief.plan.get("acceptance")
    if acceptance is not None and (not isinstance(acceptance, dict) or acceptance.get("clauses")):
        return []
    items = brief.items()
    narratives = [pair for each in [brief.narratives, *(item.narrative for item in items)] for pair in each.items()]
    clauses = (
        [clause for key, text in narratives for clause in _clauses_in(key, text)]
        or [item.title for item in items]
        or [entry for _, text in narratives for line in _lines(text) if (entry := _list_entry(line))]
    )
    distinct = list(dict.fromkeys(" ".join(clause.split()) for clause in clauses if clause.strip()))
    return [ClausesDerived(distinct)] if distinct else []


def _clauses_in(key: str, text: str) -> Iterator[str]:
    """The clauses in one narrative. The narrative's key, a heading or a prefix such as `Test:` marks them."""
    if plain_key(key) in _ACCEPTANCE_KEYS:
        yield from list(filter(None, map(_list_entry, _lines(text)))) or [text]
        return
    under_heading = False
    for line in _lines(text):
        entry = _list_entry(line)
        label, colon, rest = (entry or line).partition(":")
        if line.startswith("#"):
            under_heading = plain_key(line.strip("#:")) in _ACCEPTANCE_KEYS
        elif colon and label.lower() in ("test", "acceptance"):
            yield rest
        elif entry and under_heading:
            yield entry


def _lines(text: str) -> Iterator[str]:
    """The lines outside code fences."""
    fenced = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced:
            yield line


def _list_entry(line: str) -> str | None:
    entry = re.match(r"(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.+)", line)
    return entry[1] if entry else None
