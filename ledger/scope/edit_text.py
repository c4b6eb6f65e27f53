"""A scope as the text that `scope:edit` opens in an editor, and the edit that a changed text asks for."""

import re
from collections.abc import Callable, Sequence
from typing import cast

from xledger.ledger.formats import plan_markdown
from xledger.ledger.formats.exact_json import Unreadable, normal
from xledger.ledger.formats.plan_markdown import LABELS, Entry, Section
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.editing import BriefEdit
from xledger.ledger.scope.fields import Fields, fields_of
from xledger.ledger.scope.item_edits import ItemEdits, NewItem
from xledger.ledger.scope.plan_fields import ReadDue, fields_in, given, single
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import one_line

_DESCRIPTION = "## Description"
_HELP = """<!--
Change what you like, then save and quit. An empty field is taken out.
A criterion keeps its {label} when you reword or move it. A new one has none.
All that follows the heading Description is the description, exactly as it is typed.
-->"""


class Typed(NamedTuple):
    """What differs between the text that was opened and the text that was saved."""

    edit: BriefEdit
    parent: str | None
    """None if it is as it was, and empty if it is to have none."""
    new_dependencies: list[str]
    dropped_dependencies: list[str]


def text_of(scope: Scope, parents: Sequence[str], show_due: Callable[[str], str]) -> str:
    fields = fields_of(scope.brief)
    values = {
        **{name: [one_line(fields.get(name))] for name in ("rank", "priority", "assignee")},
        "tags": [", ".join(fields["tags"])],
        "due": [show_due(fields["due"]) if fields["due"] else ""],
        "parent": [*parents[:1]],
        "depends_on": [", ".join(scope.brief.dependencies)],
        "file_scope": [", ".join(fields["file_scope"])],
        "commands": [*map(_code, fields["commands"])],
    }
    lines = [f"# {one_line(scope.brief.title or scope.name)}", "", _HELP, ""]
    lines += [f"{LABELS[name][0]}: {_flat(each)}".rstrip() for name in LABELS for each in values[name] or [""]]
    lines += ["", "## Criteria", ""]
    for each in criteria(scope.brief):
        indent = "  " * each.item.position.count(".")
        lines.append(f"{indent}- {{{one_line(each.label)}}} {each.title}".rstrip())
        lines += [f"{indent}  Check: {_code(each.check)}"] * bool(each.check)
    return "\n".join([*lines, "", _DESCRIPTION, "", normal(fields["description"] or "")]).rstrip("\n") + "\n"


def typed(opened: str, saved: str, read_due: ReadDue) -> Typed:
    """Both texts are read alike, so a field that cannot be shown exactly is changed only if it was touched."""
    old, new = _section(opened), _section(saved)
    before, after = dict(fields_in(old, read_due)), dict(fields_in(new, read_due))
    fields = cast(Fields, {name: value for name, value in after.items() if value != before[name]})
    old_parent, new_parent = (single(each, "parent", str) or "" for each in (old, new))
    had, has = ([name for value in given(each, "depends_on") for name in value.entries()] for each in (old, new))
    return Typed(
        BriefEdit(fields, items=_item_edits(old.criteria, new.criteria)),
        None if new_parent == old_parent else new_parent,
        [each for each in has if each not in had],
        [each for each in had if each not in has],
    )


def _section(text: str) -> Section:
    head, *description = re.split(rf"(?m)^{_DESCRIPTION}[ \t]*$", text, maxsplit=1)
    if not description:
        raise Unreadable(f"the heading `{_DESCRIPTION}` is gone")
    section, *stories = plan_markdown.sections(head)
    if stories:
        raise Unreadable(f"line {stories[0].line}: other headings belong below `{_DESCRIPTION}`")
    if section.description:
        raise Unreadable(f"`{section.description.splitlines()[0]}` is neither a field nor a criterion")
    section.prose = description
    return section


def _item_edits(old: list[Entry], new: list[Entry]) -> ItemEdits:
    before = {label: entry for entry in old if (label := _label(entry))}
    order, add, reword, checks = list[str | None](), list[NewItem](), dict[str, str](), dict[str, str | None]()
    for entry in new:
        label = _label(entry)
        if entry.is_ticked:
            raise Unreadable(f"line {entry.line}: only evidence can tick a criterion")
        if label is None or label not in before:
            add.append(NewItem(entry.title, entry.check))
            order.append(None)
            continue
        title = entry.title.removeprefix(f"{{{label}}}").strip()
        if label in order or not (title or entry.title == before[label].title):
            raise Unreadable(f"line {entry.line}: criterion {label} is {'there twice' if title else 'blank'}")
        order.append(label)
        reword |= {label: title} if entry.title != before[label].title else {}
        checks |= {label: entry.check} if entry.check != before[label].check else {}
    remove = [label for label in before if label not in order]
    return ItemEdits(add, reword, checks, remove, () if order == list(before) else order)


def _label(entry: Entry) -> str | None:
    found = re.match(r"\{(.+?)\}(?: |$)", entry.title)
    return found[1] if found else None


def _code(command: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", command)), default=0))
    return f"{ticks} {_flat(command)} {ticks}" if len(ticks) > 1 else _flat(command)


def _flat(text: str) -> str:
    return " ".join(text.splitlines())
