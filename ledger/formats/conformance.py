"""Which keys xBRIEF allows. Any other must be in a namespace, as `x-team/owner` is."""

import re
from collections.abc import Iterator

from xledger.ledger.formats.xbrief import ENVELOPES, Brief

_SHARED_KEYS = {
    *("id", "uid", "title", "status", "items", "tags", "metadata", "created", "updated", "uris", "timezone"),
    *("sequence", "lastModifiedBy", "planRef"),
}
# `acceptance` and `effort` are allowed because Directive's own verbs write them.
_PLAN_KEYS = {
    *_SHARED_KEYS,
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
_ITEM_KEYS = {
    *_SHARED_KEYS,
    *("type", "summary", "narrative", "subItems", "planRefs", "completed", "priority", "dueDate", "startDate"),
    *("endDate", "percentComplete", "participants", "location", "recurrence", "reminders", "classification"),
    *("relatedComments", "lockedBy", "effort"),
}


def bare_keys(brief: Brief) -> Iterator[str]:
    """The keys that xBRIEF does not define and that have no namespace, each with where it was found."""
    levels = [("", brief.data, {"plan", *ENVELOPES}), ("plan.", brief.plan, _PLAN_KEYS)]
    levels += [(f"item {item.position}: ", item.fields, _ITEM_KEYS) for item in brief.items()]
    for where, fields, known in levels:
        yield from (where + key for key in fields if key not in known and not re.match(r"x-[^/]+/.", key))
