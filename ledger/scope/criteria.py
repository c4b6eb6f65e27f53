"""A brief's items as criteria: what identifies each, and its record, which is its evidence or its waiver."""

import json
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from json.encoder import encode_basestring_ascii

from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Object, list_of, object_of, text_of
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.formats.xbrief import Brief, Item, plain_key
from xledger.ledger.named_tuple import NamedTuple

EVIDENCE = "x-directive/evidence"
DISPOSITION = "x-directive/disposition"
RECORD_KEYS = (EVIDENCE, DISPOSITION)
CHECK = "x-xledger/check"
"""An item's planned check: the command line that shows it to be met."""

# These narratives say how the work on a criterion went. Filling them in does not count as rewording it.
_PROGRESS_NARRATIVES = {"result", "verification", "outcome", "observation", "reflection", "lessons", "notes", "traces"}
_ENCODER = json.JSONEncoder(sort_keys=True)


class Criterion(NamedTuple):
    item: Item
    key: str
    """Made from the id if that is unique, else from the wording. It is never the position, which can change."""
    label: str
    """What to pass to `--item`."""
    wording: str
    """A digest of the item's own text."""
    clause: str = ""
    """The text of the acceptance clause that the item stands for, if its id or its title is `clause.N`."""

    @property
    def title(self) -> str:
        """What it asks for, on one line."""
        return " ".join((self.clause if self.clause and clause_number(self.item.title) else self.item.title).split())

    @property
    def check(self) -> str:
        return text_of(self.item.fields.get(CHECK)).strip()

    @property
    def terms(self) -> str:
        """A digest of all that it asks for: its wording, its clause and its planned check."""
        return _digest([self.wording, self.clause, self.check]) if self.clause or self.check else self.wording

    @property
    def record(self) -> str | None:
        """A digest of its evidence or disposition."""
        return record_digest(self.item.fields)


def record_digest(fields: Object) -> str | None:
    records = [fields.get(EVIDENCE), fields.get(DISPOSITION)]
    return None if records == [None, None] else _digest(records)


def criteria(brief: Brief) -> list[Criterion]:
    if brief.wording is None or brief.wording.criteria is None:
        return list(as_worded(brief).values())
    return [Criterion(item, *each[1:]) for item, each in zip(brief.items(), as_worded(brief).values(), strict=True)]


def as_worded(brief: Brief) -> dict[str, Criterion]:
    """The criteria by key, worked out once for each wording. So an item here may lack its latest status and record."""
    if brief.wording is None:
        return _read(brief)
    if brief.wording.criteria is None:
        brief.wording.criteria = _read(brief)
    found: dict[str, Criterion] = brief.wording.criteria
    return found


def _read(brief: Brief) -> dict[str, Criterion]:
    items = brief.items()
    ids, titles = [item.id for item in items], [item.title for item in items]
    clauses = stated_clauses(brief) if "clause" in " ".join(ids + titles).lower() else {}
    uses = Counter(ids) if any(ids) else {}
    times_seen: dict[str, int] = {}
    found = {}
    for item, item_id in zip(items, ids, strict=True):
        wording, clause = _wording(item), _clause(clauses, item) if clauses else ""
        if item_id and uses[item_id] == 1:
            key, label = f"id:{item_id}", item_id
        else:
            times_seen[wording] = times_seen.get(wording, 0) + 1
            key = f"text:{wording}:{times_seen[wording]}"
            label = f"@{item.position}" if item.position in uses else item.position
        found[key] = Criterion(item, key, label, wording, clause)
    return found


def meaning(brief: Brief) -> str:
    """A digest of what the plan asks for. Its status, timestamps, evidence, links and layout do not change it."""
    # Clauses are left out, as release 0.1.0 left them out of the digests that its reviews hold.
    terms = sorted(each._replace(clause="").terms for each in criteria(brief))
    asked = [brief.fence, brief.acceptance_commands, sorted(map(stem_of, brief.dependencies))]
    narratives = {key: text for key, text in brief.narratives.items() if key != "Decisions"}
    return _digest([_wording(Item("", brief.plan | {"narrative": narratives})), terms, asked])


def _wording(item: Item) -> str:
    parts = [item.title, text_of(item.fields.get("summary"))]
    if "narrative" in item.fields:
        parts += [text for key, text in sorted(item.narrative.items()) if plain_key(key) not in _PROGRESS_NARRATIVES]
    return _digest_of_texts(*parts)


@lru_cache(maxsize=1024)
def _digest_of_texts(*parts: str) -> str:
    """As `_digest` of their list, but without setting up an encoder. Most edits leave most items as they were."""
    texts = [encode_basestring_ascii(_plain(part)) for part in parts if part.strip()]
    return digest(f"[{', '.join(texts)}]".encode())[:32]


def stated_clauses(brief: Brief) -> dict[str, str]:
    """The text of each acceptance clause, by its number."""
    listed = map(object_of, list_of(object_of(brief.plan.get("acceptance")).get("clauses")))
    return {Item("", each).id: _plain(text_of(each.get("text"))) for each in listed}


def _clause(clauses: dict[str, str], item: Item) -> str:
    number = clause_number(item.title) or clause_number(item.id)
    text = clauses.get(number, "") if number else ""
    # Promotion derives clauses from the items' titles, and those say nothing new.
    return "" if text == _plain(item.title) else text


def clause_number(name: str) -> str | None:
    found = name.lower().startswith("clause") and re.fullmatch(r"clause[.: -](\d+)", name.strip().lower())
    return found[1] if found else None


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _digest(value: object) -> str:
    return digest(_ENCODER.encode(value).encode())[:32]
