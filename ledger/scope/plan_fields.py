"""The values of a scope's fields as people type them, in a flag or in a Markdown plan."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.planning import PRIORITIES, priority_named
from xledger.ledger.scope.ranking import MAX_RANK

if TYPE_CHECKING:
    from xledger.ledger.formats.plan_markdown import Section, Value

ReadDue = Callable[[str], str]
"""Gives the instant that a typed due date means, or raises ValueError. That needs the clock and the time zone."""


def rank_in(text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,15}", text.strip()):
        raise ValueError(f"{text!r} is not a rank: give a whole number below {MAX_RANK:,}")
    return int(text)


def priority_in(text: str) -> str:
    if (found := priority_named(text)) is None:
        raise ValueError(f"{text!r} is not a priority: give {', '.join(PRIORITIES)}, or P0 to P4")
    return found


def fields_in(section: "Section", read_due: ReadDue) -> Fields:
    """Every field. Those that the section does not give are empty."""
    from xledger.ledger.formats.plan_markdown import unquoted

    return Fields(
        title=section.title,
        description=section.description or None,
        rank=single(section, "rank", rank_in),
        priority=single(section, "priority", priority_in),
        assignee=single(section, "assignee", str),
        due=single(section, "due", read_due),
        tags=_listed(section, "tags"),
        file_scope=_listed(section, "file_scope"),
        commands=[unquoted(each.text) for each in given(section, "commands")],
    )


def given(section: "Section", name: str) -> "list[Value]":
    return [each for each in section.fields.get(name, ()) if each.text.lower() not in ("", "none", "-")]


def single(section: "Section", name: str, read: Callable[[str], Any]) -> Any:
    from xledger.ledger.formats.plan_markdown import unquoted

    values = given(section, name)
    try:
        if len(values) > 1:
            raise ValueError(f"the {name} is given twice")
        return read(unquoted(values[0].text)) if values else None
    except ValueError as cause:
        raise Unreadable(f"line {values[-1].line}: {cause}") from None


def _listed(section: "Section", name: str) -> list[str]:
    return list(dict.fromkeys(entry for value in given(section, name) for entry in value.entries()))
