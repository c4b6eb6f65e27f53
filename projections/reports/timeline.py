"""Events as people read them, the time that a scope spent in each status, and what changed between two moments."""

import heapq
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import orjson

from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.formats.three_way import Path, leaves
from xledger.ledger.review.events import CommandRan
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.notes import NOTES, PERSON
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import EARLIEST

_SUMMARY_FIELDS = (
    *("status", "verdict", "phase", "outcome", "fault", "decision", "replacement", "kind", "pointer", "disposition"),
    *(
        "link",
        "path",
        "field",
        "former_name",
        "name",
        "rule",
        "owner",
        "step",
        "title",
        "event",
        "grant",
        "message",
        "reason",
    ),
)
"""The fields of a payload that its summary quotes, in this order."""
_ENVELOPE_FIELDS = ("id", "stream", "type", "at", "actor", "session", "command")
_CHANGED_FIELDS_SHOWN = 5
_LENGTH_OF_A_COMMAND_ID = 32
"""A reconstructed event has a commit's hash in its place, which is longer."""


class Period(NamedTuple):
    status: str
    start: datetime
    end: datetime | None
    """None while the scope still has this status."""


def entry(event: Event) -> Object:
    """An event as the log shows it."""
    data = None if event.data is None else orjson.loads(event.data)
    noted = event.authority or {}
    return {key: getattr(event, key) for key in _ENVELOPE_FIELDS} | {
        "version": event.version,
        "parents": event.parents,
        "authority": {key: value for key, value in noted.items() if key not in NOTES} or None,
        "person": noted.get(PERSON),
        "noted": {key: value for key, value in noted.items() if key in NOTES and key != PERSON},
        "reconstructed": event.type.startswith("history.") and len(event.command) != _LENGTH_OF_A_COMMAND_ID,
        "redacted": data is None,
        "summary": "redacted" if data is None else _summary(data),
        "data": data,
    }


def entries(streams: Iterable[Stream[Scope]], reviews: Iterable[Event] = ()) -> list[Object]:
    """A scope's events, under each of its names, and those of its reviews, by time. Payloads are left out."""
    own = [[_scope_entry(stream, event) for event in stream] for stream in streams]
    found = list(heapq.merge(*own, map(entry, reviews), key=lambda each: each["at"]))
    for each in found:
        del each["data"]
    return found


def periods(stream: Stream[Scope]) -> list[Period]:
    """Each stretch of time in one status. A clock that ran backwards gives an empty period, never a negative one."""
    found: list[Period] = []
    heads: set[str] = set()
    status, changed_at = None, EARLIEST
    for event in stream:
        heads = heads.difference(event.parents) | {event.id}
        scope = stream.at(tuple(sorted(heads)))
        new_status = scope.status if scope else None
        if new_status == status:
            continue
        changed_at = max(datetime.fromisoformat(event.at), changed_at)
        if status is not None:
            found[-1] = found[-1]._replace(end=changed_at)
        if new_status is not None:
            found.append(Period(new_status, changed_at, None))
        status = new_status
    return found


def changed_fields(before: Scope, after: Scope) -> list[str]:
    """The fields that differ, such as `plan.title` or `plan.narratives.Overview`."""
    differing = {*leaves(before.brief.data)} ^ {*leaves(after.brief.data)}
    return sorted({_field_name(path) for path, _ in differing})


def difference(stream: Stream[Scope], start: str, end: str) -> Object | None:
    """How the brief changed between two times. None if it did not."""
    at_start, at_end = stream.as_of(start), stream.as_of(end)
    before, after = at_start.state, at_end.state
    fields = changed_fields(before, after) if before and after else []
    change = _kind_of_change(before, after, fields)
    if change is None:
        return None
    return {
        "name": stream.name,
        "change": change,
        "from": _status_and_path(before),
        "to": _status_and_path(after),
        "fields": fields,
        "events": [event.id for event in stream if (event.id in at_start.events) != (event.id in at_end.events)],
    }


def _summary(data: Object) -> str:
    if "output_digest" in data:
        ran = CommandRan(command=data.get("command", ""), exit_code=data.get("exit_code"), fault=data.get("fault"))
        return f"{ran.line}; {'passed' if ran.passed else ran.failure}"
    fields = data | object_of(data.get("row"))
    summary = "; ".join(filter(None, (text_of(fields.get(key)) for key in _SUMMARY_FIELDS)))
    return f"{summary} (over the WIP cap)" if data.get("wip_cap_override") else summary


def _scope_entry(stream: Stream[Scope], event: Event) -> Object:
    """An entry whose summary names the criterion that the event is about, or the fields that it edited."""
    found = entry(event)
    data, before = found["data"] or {}, stream.at(event.parents)
    if before is None:
        return found
    about = [each for each in criteria(before.brief) if each.key == data["item"]] if "item" in data else []
    if about:
        found["summary"] = f"{about[0].label} ({about[0].title}): {found['summary']}"
    elif event.type.endswith(".edited") and (after := stream.at((event.id,))):
        fields = ", ".join(changed_fields(before, after)[:_CHANGED_FIELDS_SHOWN])
        found["summary"] = "; ".join(filter(None, [fields, data.get("reason")]))
    return found


def _field_name(path: Path) -> str:
    depth = 3 if path[1:2] in (("narratives",), ("metadata",)) else 2
    return ".".join(path[:depth])


def _kind_of_change(before: Scope | None, after: Scope | None, fields: list[str]) -> str | None:
    if before is None:
        return "added" if after else None
    if after is None:
        return "removed"
    if before.status != after.status:
        return "moved"
    return "edited" if fields or before.place != after.place else None


def _status_and_path(scope: Scope | None) -> Object | None:
    return {"status": scope.status, "path": scope.place.path} if scope else None
