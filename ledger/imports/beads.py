"""The JSON Lines that `bd export` writes, and that beads used to keep as `.beads/issues.jsonl`."""

import re
from collections.abc import Iterator

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable, list_of, object_of, text_of, texts_of
from xledger.ledger.imports.item import Item, Remark
from xledger.ledger.imports.markdown_file import criteria_in
from xledger.ledger.times import exact, instant, timestamp

SOURCE = "beads"

_STATUSES = {
    "open": "proposed",
    "in_progress": "running",
    "hooked": "running",
    "blocked": "blocked",
    "closed": "completed",
}
_GIVEN_UP = (
    r"(?i)\W*(?:clos(?:ed|ing) )?(?:as )?(?:an? )?"
    r"(?:duplicate|dupe?|won['\u2019]?t ?(?:fix|do)|not planned|obsolete|cancell?ed|superseded|invalid)"
    r"(?: of | by |\s*(?:[:.,;(-]|$))"
)
"""A reason that is only such a word, and not a sentence that starts with one."""
_PRIORITIES = {"0": "critical", "1": "high", "2": "medium", "3": "low", "4": "low"}
_NARRATIVES = {
    "description": "Overview",
    "design": "Design",
    "notes": "Notes",
    "close_reason": "Outcome",
    "external_ref": "Origin",
}
_CARRIED = (
    *("id", "title", "status", "priority", "issue_type", "assignee", "labels", "dependencies", "comments", "due_at"),
    *("acceptance_criteria", "created_at", "updated_at", "closed_at", *_NARRATIVES),
)
_MAX_LINES = 200_000
_BOOKKEEPING = ("_type", "content_hash", "source_repo", "comment_count", "dependency_count", "dependent_count")


def read(text: str) -> Iterator[Item | str]:
    """Each issue, or a note on a line that is left out. Raises `Unreadable` on one that is not JSON."""
    if (text := exact_json.normal(text)).count("\n") > _MAX_LINES:
        raise Unreadable(f"it is over the limit of {_MAX_LINES:,} lines")
    for number, line in enumerate(text.split("\n"), 1):
        try:
            row = exact_json.loads(line) if line.strip() else None
        except Unreadable as cause:
            raise Unreadable(f"line {number} is not one JSON object ({cause})") from None
        for fields in map(object_of, row if isinstance(row, list) else [] if row is None else [row]):
            if not (text_of(fields.get("id")).strip() and text_of(fields.get("title")).strip()):
                yield f"line {number}: it is no issue, since it lacks an id or a title"
            elif _status_in(fields) == "tombstone" or any(
                fields.get(each) is True for each in ("ephemeral", "is_template")
            ):
                yield f"{fields['id']}: it is deleted, ephemeral or a template"
            else:
                yield _item(fields)


def _status_in(fields: Object) -> str:
    return text_of(fields.get("status")).strip().lower() or "open"


def _item(fields: Object) -> Item:
    def text(key: str) -> str:
        return text_of(fields.get(key)).strip()

    theirs, links = (
        _status_in(fields),
        [
            (text_of(e.get("type")).strip().lower() or "blocks", text_of(e.get("depends_on_id")))
            for e in map(object_of, list_of(fields.get("dependencies")))
        ],
    )
    status = (
        "cancelled"
        if theirs == "closed" and re.match(_GIVEN_UP, text("close_reason"))
        else _STATUSES.get(theirs, "proposed")
    )
    parents, due = [other for kind, other in links if kind == "parent-child"], instant(text("due_at"))
    comments = [
        Remark(*(text_of(object_of(e).get(key)) for key in ("author", "created_at", "text")))
        for e in list_of(fields.get("comments"))
    ]
    lost = [f"the field {key}" for key, value in fields.items() if value and key not in (*_CARRIED, *_BOOKKEEPING)]
    lost += (f"a link of the kind {kind}" for kind, _ in links if kind not in ("blocks", "parent-child"))
    lost += ["a second parent"] * (len(parents) > 1) + [f"the status {theirs}, which became a tag"] * (
        theirs not in _STATUSES
    )
    lost += ["the status closed, which its reason turned into cancelled"] * (status == "cancelled")
    lost += ["comments that the file only counts"] * bool(fields.get("comment_count") and not comments)
    return Item(
        text("id"),
        text("title"),
        status,
        text("created_at"),
        text("closed_at") or text("updated_at"),
        {name: text(key) for key, name in _NARRATIVES.items()},
        list(criteria_in(text("acceptance_criteria"))),
        [*texts_of(fields.get("labels")), *filter(None, [text("issue_type")]), *[theirs] * (theirs not in _STATUSES)],
        _PRIORITIES.get(str(fields.get("priority")).strip().upper().removeprefix("P")),
        text("assignee") or None,
        timestamp(exact(due)) if due else None,
        next(iter(parents), None),
        [other for kind, other in links if kind == "blocks"],
        comments,
        lost=lost,
    )
