"""The tasks of Backlog.md, each a Markdown file in its `backlog/` folder."""

import re
from collections.abc import Iterator, Sequence

from xledger.ledger.formats.exact_json import Object, Unreadable, text_of, texts_of
from xledger.ledger.imports import markdown_file
from xledger.ledger.imports.item import Item, Remark
from xledger.ledger.scope.planning import PRIORITIES
from xledger.ledger.times import instant

SOURCE = "backlog-md"
FOLDERS = {
    "tasks": None,
    "completed": "completed",
    "drafts": "draft",
    "archive/tasks": "cancelled",
    "archive/drafts": "cancelled",
}
"""The status of what is in each, unless the task's own decides."""

_KNOWN = {"to do": "proposed", "draft": "draft", "in progress": "running", "blocked": "blocked", "done": "completed"}
_KNOWN |= dict.fromkeys(("cancelled", "canceled", "won't do", "wont do"), "cancelled")
_CRITERIA = ("acceptance criteria", "definition of done")
_CARRIED = (
    *("id", "title", "status", "assignee", "created_date", "updated_date", "due_date", "labels", "milestone", "type"),
    *("dependencies", "parent_task_id", "subtasks", "priority", "references", "documentation"),
)
_COMMENT = r"(?ms)^(?:author: *([^\n]*)\n)?(?:created: *([^\n]*)\n)?---\n(.*?)\n---$"


def statuses_in(config: str) -> list[str]:
    return [each.lower() for each in texts_of(markdown_file.fields_in(config).get("statuses"))]


def read(text: str, folder: str, statuses: Sequence[str]) -> Item:
    """`statuses` are the project's own, in the order of its board."""
    front, body = markdown_file.split(text)
    fields, sections = markdown_file.fields_in(front), markdown_file.sections(body)
    if not (_text(fields, "id") and _text(fields, "title")):
        raise Unreadable("its front matter lacks an id or a title")
    theirs, priority, assignees = (
        _text(fields, "status").lower(),
        _text(fields, "priority").lower(),
        _texts(fields, "assignee"),
    )
    status = _status(theirs, statuses)
    status = status if status == "completed" else FOLDERS[folder] or status
    criteria = [
        each
        for name, part in sections.items()
        if name.lower().startswith(_CRITERIA)
        for each in markdown_file.criteria_in(part)
    ]
    prose = {name: part for name, part in sections.items() if not name.lower().startswith((*_CRITERIA, "comments"))}
    narratives = {"Overview": "\n\n".join(filter(None, (prose.pop(each, "") for each in ("", "Description")))), **prose}
    narratives["References"] = "\n".join(
        [narratives.get("References", ""), *_texts(fields, "references"), *_texts(fields, "documentation")]
    )
    lost = [f"the field {key}" for key, value in fields.items() if value and key not in _CARRIED]
    lost += ["a second assignee"] * (len(assignees) > 1) + [f"the priority {priority}"] * (
        priority not in ("", *PRIORITIES)
    )
    is_custom = bool(theirs) and theirs not in _KNOWN
    return Item(
        _text(fields, "id").upper(),
        _text(fields, "title"),
        status,
        _text(fields, "created_date"),
        _text(fields, "updated_date"),
        narratives,
        criteria,
        [*_texts(fields, "labels"), *_texts(fields, "type"), *_texts(fields, "milestone"), *[theirs] * is_custom],
        priority if priority in PRIORITIES else None,
        next((each.removeprefix("@") for each in assignees), None),
        f"{due:%Y-%m-%d}T23:59:59Z" if (due := instant(_text(fields, "due_date"))) else None,
        _text(fields, "parent_task_id").upper() or None,
        [each.upper() for each in _texts(fields, "dependencies")],
        list(_comments(sections.get("Comments", ""))),
        lost=lost + [f"the status {theirs}, which became a tag"] * is_custom,
    )


def _status(theirs: str, statuses: Sequence[str]) -> str:
    """A column of the project's own is work in hand if it lies after In Progress. The last is done."""
    if theirs in _KNOWN or theirs not in statuses:
        return _KNOWN.get(theirs, "proposed")
    if theirs == statuses[-1] and "done" not in statuses:
        return "completed"
    return "running" if "in progress" in statuses[: statuses.index(theirs)] else "proposed"


def _comments(text: str) -> Iterator[Remark]:
    yield from (Remark(*each) for each in re.findall(_COMMENT, text))
    if by_hand := re.sub(_COMMENT, "", text).strip():
        yield Remark("", "", by_hand)


def _text(fields: Object, key: str) -> str:
    return text_of(fields.get(key)).strip()


def _texts(fields: Object, key: str) -> list[str]:
    return [each.strip() for each in texts_of(fields.get(key)) or [_text(fields, key)] if each.strip()]
