"""A brief's items as criteria: what identifies each, and the record that it carries."""

import json
import unicodedata
from collections import Counter
from typing import NamedTuple

from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.formats.xbrief import Brief, Item, plain_key
from xledger.ledger.store.event import digest

EVIDENCE = "x-directive/evidence"
DISPOSITION = "x-directive/disposition"
RECORD_KEYS = (EVIDENCE, DISPOSITION)

# These narratives report on a criterion. Filling them in does not reword it.
_REPORTS = {"result", "verification", "outcome", "observation", "reflection", "lessons", "notes", "traces"}


class Criterion(NamedTuple):
    item: Item
    key: str
    """The id if that is unique, else the wording. Never the position."""
    label: str
    """What to pass to `--item`."""
    wording: str
    """A digest of the text."""

    @property
    def record(self) -> str | None:
        """A digest of its evidence or disposition."""
        records = [self.item.fields.get(key) for key in RECORD_KEYS]
        return None if records == [None, None] else _digest(records)


def criteria(brief: Brief) -> list[Criterion]:
    items = brief.items()
    ids = Counter(item.id for item in items)
    alike = Counter[str]()
    found = []
    for item in items:
        wording = _wording(item)
        if item.id and ids[item.id] == 1:
            found.append(Criterion(item, f"id:{item.id}", item.id, wording))
        else:
            alike[wording] += 1
            label = f"@{item.position}" if item.position in ids else item.position
            found.append(Criterion(item, f"text:{wording}:{alike[wording]}", label, wording))
    return found


def meaning(brief: Brief) -> str:
    """A digest of what the plan asks for. Status, stamps, evidence, links and layout do not change it."""
    wordings = sorted(each.wording for each in criteria(brief))
    asked = [brief.fence, brief.acceptance_commands, sorted(map(stem_of, brief.dependencies))]
    told = {key: text for key, text in brief.narratives.items() if key != "Decisions"}
    return _digest([_wording(Item("", brief.plan | {"narrative": told})), wordings, asked])


def _wording(item: Item) -> str:
    told = [text for key, text in sorted(item.narrative.items()) if plain_key(key) not in _REPORTS]
    parts = [item.title, text_of(item.fields.get("summary")), *told]
    return _digest([unicodedata.normalize("NFC", " ".join(part.split())) for part in parts if part.strip()])


def _digest(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())[:32]
