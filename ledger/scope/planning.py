"""What a lead says of a scope's place in the work: its priority, its assignee and its due date, and its short id."""

import re

from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.times import exact, instant

PRIORITIES = ("critical", "high", "medium", "low")
"""Most urgent first. A scope with none counts as `medium`."""

_OTHER_SPELLINGS = {"urgent": "critical", "normal": "medium"} | {
    prefix + str(number): priority for number, priority in enumerate((*PRIORITIES, "low")) for prefix in ("", "p")
}
_LETTERS, _DIGITS = "abcdefghjkmnpqrstvwxyz", "0123456789"
_ALPHABETS = (_LETTERS, _DIGITS, *[_DIGITS + _LETTERS] * 4)


def stated(brief: Brief, key: str) -> object:
    """xBRIEF allows these keys only in `plan.metadata`, but people also write them straight into `plan`."""
    plan = brief.plan
    return plan[key] if key in plan else object_of(plan.get("metadata")).get(key)


def priority_named(value: object) -> str | None:
    """Also takes `P0` to `P4`, and the bare numbers."""
    word = str(value).strip().lower()
    return word if word in PRIORITIES else _OTHER_SPELLINGS.get(word)


def priority_of(brief: Brief) -> str | None:
    return priority_named(stated(brief, "priority"))


def assignee_of(brief: Brief) -> str | None:
    return text_of(stated(brief, "assignee")).strip() or None


def due_of(brief: Brief) -> str | None:
    """A bare date in a file means the end of that day in UTC, since the file does not say whose day it is."""
    text = text_of(stated(brief, "dueDate")).strip()
    moment = text and instant(f"{text}T23:59:59" if len(text) == len("2026-07-01") else text)
    return exact(moment) if moment else None


def urgency(priority: str | None) -> int:
    return PRIORITIES.index(priority or "medium")


def queue_key(name: str, priority: str | None, rank: int | None) -> str:
    """Sorts as the queue does: by priority, then by rank, then by name, with `step-2` before `step-10`."""
    by_rank = "~" if rank is None else f"{rank + 2**63:020}"
    parts = re.split("([0-9]+)", name)
    parts[1::2] = [number.zfill(10) for number in parts[1::2]]
    by_name = "".join(parts)
    return f"{urgency(priority)}{by_rank} {by_name} {name}"


def short_id(first_name: str) -> str:
    """Six characters that start with a letter and a digit, so that an id is never a word or an issue's number."""
    number, found = int(digest(first_name.encode())[:16], 16), ""
    for alphabet in _ALPHABETS:
        number, index = divmod(number, len(alphabet))
        found += alphabet[index]
    return found
