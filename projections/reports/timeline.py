"""Events as people read them, and what changed between two moments."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

import orjson

from xledger.ledger.comment import Commented
from xledger.ledger.formats.exact_json import Object, object_of, text_of, texts_of
from xledger.ledger.formats.three_way import Path, leaves
from xledger.ledger.lease.owners import labelled
from xledger.ledger.review.events import CommandRan
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.events import BLANK, Moved, Undone
from xledger.ledger.scope.fields import fields_of
from xledger.ledger.scope.file_state import is_redacted
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.notes import NOTES, PERSON, SCOPE
from xledger.ledger.store.stream import Stream
from xledger.ledger.wording import first_few, one_line
from xledger.projections.reports.findings import Finding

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


def entry(event: Event) -> Object:
    """An event as the log shows it."""
    data = None if event.data is None else orjson.loads(event.data)
    noted = event.authority or {}
    return {key: getattr(event, key) for key in _ENVELOPE_FIELDS} | {
        "version": event.version,
        "parents": event.parents,
        "authority": {key: value for key, value in noted.items() if key not in NOTES} or None,
        "person": noted.get(PERSON),
        "noted": {key: value for key, value in noted.items() if key in NOTES and key not in (PERSON, SCOPE)},
        "reconstructed": event.type.startswith("history.") and len(event.command) != _LENGTH_OF_A_COMMAND_ID,
        "redacted": data is None,
        "summary": "redacted"
        if data is None
        else text_of(data.get("text"))
        if event.type == Commented.TYPE
        else _summary(data),
        "data": data,
    }


def entries(streams: Iterable[Stream[Scope]], *others: Iterable[Event]) -> list[Object]:
    """A scope's events, under each of its names, and those of its reviews and comments, by time, without payloads."""
    own = [[_scope_entry(stream, event) for event in stream] for stream in streams]
    found = list(heapq.merge(*own, *(map(entry, each) for each in others), key=lambda each: each["at"]))
    for each in found:
        del each["data"]
    return found


def with_findings(events: list[Object], found: Sequence[Finding]) -> list[Object]:
    """Each entry, with what the audit found in that act."""

    def of(event_id: str) -> list[Object]:
        own = (each for each in found if each.events[:1] == [event_id])
        return [{key: getattr(each, key) for key in ("id", "kind", "message", "status")} for each in own]

    return [each | {"findings": of(each["id"])} for each in events]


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
    details = [
        *(f"{key.replace('_', ' ')} {value}" for key, value in object_of(data.get("delivery")).items()),
        *texts_of(data.get("blocking_items")),
        *texts_of(data.get("gaps")),
        data.get("taken_from")
        and f"{'stolen' if data.get('is_steal') else 'taken'} from {labelled(data['taken_from'])}",
    ]
    summary = "; ".join(filter(None, [summary, *details]))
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
    elif event.type == Undone.TYPE and (undone := stream.events.get(text_of(data.get("event")))):
        moved = f"{before.status} -> {data['status']}" if before.status != data["status"] else None
        found["summary"] = "; ".join(
            filter(None, [f"undoes {undone.type} {undone.id[:12]}", moved, data.get("reason")])
        )
    elif event.type == Moved.TYPE and data:
        found["summary"] = f"{before.status} -> {data['status']}, by hand"
    elif event.type.endswith(".edited") and (after := stream.at((event.id,))):
        is_unknown = is_redacted(stream, before) or is_redacted(stream, after)
        fields = "a redacted text" if is_unknown else ", ".join(changed_fields(before, after)[:_CHANGED_FIELDS_SHOWN])
        found["summary"] = "; ".join(filter(None, [fields, *_what_changed(before, after), data.get("reason")]))
    return found


def _what_changed(before: Scope, after: Scope) -> Iterator[str]:
    """The old and the new value of what a lead plans with. A description is too long for that."""
    if not after.folder or BLANK in (before.brief.title, after.brief.title):
        return
    old, new = dict(fields_of(before.brief)), dict(fields_of(after.brief))
    for name in (each for each in new if old[each] != new[each] and each != "description"):
        yield f"{name.replace('_', ' ')}: {_in_words(old[name])} -> {_in_words(new[name])}"
    had, has = ([e.title + f" (check: {e.check})" * bool(e.check) for e in criteria(s.brief)] for s in (before, after))
    for label, these, others in (("removed", had, set(has)), ("added", has, set(had))):
        if differing := [each for each in these if each not in others]:
            yield f"{label}: {', '.join(first_few(differing, _CHANGED_FIELDS_SHOWN))}"


def _in_words(value: object) -> str:
    return (", ".join(value) if isinstance(value, list) else one_line(value)) or "none"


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
