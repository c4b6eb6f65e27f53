"""Which keys xBRIEF allows. Any other must be in a namespace, as `x-team/owner` is."""

import re
from collections.abc import Iterator

from xledger.ledger.formats.xbrief import ENVELOPES, Brief

_SHARED = {
    *("id", "uid", "title", "status", "items", "tags", "metadata", "created", "updated", "uris", "timezone"),
    *("sequence", "lastModifiedBy", "planRef"),
}
# Directive's own verbs write `acceptance` and `effort`.
_PLAN = {
    *_SHARED,
    "narratives",
    "edges",
    "author",
    "reviewers",
    "references",
    "agent",
    "changeLog",
    "fork",
    "acceptance",
}
_ITEM = {
    *_SHARED,
    *("type", "summary", "narrative", "subItems", "planRefs", "completed", "priority", "dueDate", "startDate"),
    *("endDate", "percentComplete", "participants", "location", "recurrence", "reminders", "classification"),
    *("relatedComments", "lockedBy", "effort"),
}


def bare_keys(brief: Brief) -> Iterator[str]:
    levels = [("", brief.data, {"plan", *ENVELOPES}), ("plan.", brief.plan, _PLAN)]
    levels += [(f"item {item.position}: ", item.fields, _ITEM) for item in brief.items()]
    for where, fields, known in levels:
        yield from (where + key for key in fields if key not in known and not re.match(r"x-[^/]+/.", key))
