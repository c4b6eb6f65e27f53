"""Events as people read them, the time that a scope spent in each status, and what changed between two moments."""

import heapq
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import orjson

from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.formats.three_way import leaves
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import EARLIEST

_TOLD = (
    "status",
    "verdict",
    "phase",
    "outcome",
    "fault",
    "decision",
    "replacement",
    "kind",
    "pointer",
    "disposition",
    "link",
    "path",
    "field",
    "name",
    "rule",
    "owner",
    "step",
    "title",
    "event",
    "grant",
    "message",
    "reason",
)


class Period(NamedTuple):
    status: str
    start: datetime
    end: datetime | None


def entry(event: Event) -> Object:
    data = None if event.data is None else orjson.loads(event.data)
    envelope = {key: getattr(event, key) for key in ("id", "stream", "type", "at", "actor", "session", "command")}
    fields = (data or {}) | object_of((data or {}).get("row"))
    told = "redacted" if data is None else "; ".join(filter(None, (text_of(fields.get(key)) for key in _TOLD)))
    return envelope | {
        "version": event.version,
        "parents": event.parents,
        "authority": event.authority,
        "reconstructed": event.type.startswith("history."),
        "redacted": data is None,
        "summary": told + " (over the WIP cap)" * bool(data and data.get("wip_cap_override")),
        "data": data,
    }


def entries(stream: Stream[Scope], reviews: Iterable[Event] = ()) -> list[Object]:
    """A scope's events, each naming the criterion that it is about. Whole texts are left to the log."""
    found = []
    for event in stream:
        told, before = entry(event), stream.at(event.parents)
        data = told.pop("data") or {}
        about = (
            [each for each in criteria(before.brief) if each.key == data["item"]] if before and "item" in data else []
        )
        if about:
            told["summary"] = f"{about[0].label} ({about[0].item.title}): {told['summary']}"
        elif event.type.endswith(".edited") and before and (after := stream.at((event.id,))):
            told["summary"] = "; ".join(
                filter(None, [", ".join(changed_fields(before, after)[:5]), data.get("reason")])
            )
        found.append(told)
    others = ({key: value for key, value in entry(event).items() if key != "data"} for event in reviews)
    return list(heapq.merge(found, others, key=lambda each: each["at"]))


def periods(stream: Stream[Scope]) -> list[Period]:
    """A clock that ran backwards gives a period of no length, never a negative one."""
    found, heads = list[Period](), set[str]()
    for event in stream:
        heads = heads.difference(event.parents) | {event.id}
        scope, last = stream.at(tuple(sorted(heads))), found[-1] if found else None
        current = last.status if last and last.end is None else None
        if (scope and scope.status) != current:
            at = max(datetime.fromisoformat(event.at), (last.end or last.start) if last else EARLIEST)
            found[-1:] = [last._replace(end=last.end or at)] if last else []
            found += [Period(scope.status, at, None)] if scope else []
    return found


def changed_fields(before: Scope, after: Scope) -> list[str]:
    paths = {path for path, _ in {*leaves(before.brief.data)} ^ {*leaves(after.brief.data)}}
    return sorted({".".join(path[: 3 if path[1:2] in (("narratives",), ("metadata",)) else 2]) for path in paths})


def difference(stream: Stream[Scope], start: str, end: str) -> Object | None:
    earlier, later = stream.as_of(start), stream.as_of(end)
    before, after = earlier.state, later.state
    if before and after:
        fields = changed_fields(before, after)
        change = (
            "moved" if before.status != after.status else "edited" if fields or before.place != after.place else None
        )
    else:
        fields, change = [], "added" if after else "removed" if before else None
    sides = {
        key: scope and {"status": scope.status, "path": scope.place.path}
        for key, scope in (("from", before), ("to", after))
    }
    between = [event.id for event in stream if (event.id in earlier.events) != (event.id in later.events)]
    return {"name": stream.name, "change": change, **sides, "fields": fields, "events": between} if change else None
