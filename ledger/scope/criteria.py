"""A brief's items as criteria: what identifies each, and its record, which is its evidence or its waiver."""

import json
import unicodedata
from collections import Counter
from typing import NamedTuple

from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.formats.xbrief import Brief, Item, plain_key

EVIDENCE = "x-directive/evidence"
DISPOSITION = "x-directive/disposition"
RECORD_KEYS = (EVIDENCE, DISPOSITION)

# These narratives say how the work on a criterion went. Filling them in does not count as rewording it.
_PROGRESS_NARRATIVES = {"result", "verification", "outcome", "observation", "reflection", "lessons", "notes", "traces"}


class Criterion(NamedTuple):
    item: Item
    key: str
    """Made from the id if that is unique, else from the wording. It is never the position, which can change."""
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
    times_seen = Counter[str]()
    found = []
    for item in items:
        wording = _wording(item)
        if item.id and ids[item.id] == 1:
            found.append(Criterion(item, f"id:{item.id}", item.id, wording))
        else:
            times_seen[wording] += 1
            label = f"@{item.position}" if item.position in ids else item.position
            found.append(Criterion(item, f"text:{wording}:{times_seen[wording]}", label, wording))
    return found


def meaning(brief: Brief) -> str:
    """A digest of what the plan asks for. Its status, timestamps, evidence, links and layout do not change it."""
    wordings = sorted(each.wording for each in criteria(brief))
    asked = [brief.fence, brief.acceptance_commands, sorted(map(stem_of, brief.dependencies))]
    narratives = {key: text for key, text in brief.narratives.items() if key != "Decisions"}
    return _digest([_wording(Item("", brief.plan | {"narrative": narratives})), wordings, asked])


def _wording(item: Item) -> str:
    narratives = [text for key, text in sorted(item.narrative.items()) if plain_key(key) not in _PROGRESS_NARRATIVES]
    parts = [item.title, text_of(item.fields.get("summary")), *narratives]
    return _digest([unicodedata.normalize("NFC", " ".join(part.split())) for part in parts if part.strip()])


def _digest(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())[:32]
