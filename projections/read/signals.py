"""The read tables of signals: their lines in Directive's logs, and what they add to the process cost."""

from collections.abc import Iterator
from sqlite3 import Connection

import orjson

from xledger.ledger.formats.exact_json import Object, list_of, object_of, text_of
from xledger.ledger.signal import events
from xledger.ledger.signal.keys import key_of
from xledger.ledger.store.event import Payload
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import exact, instant, timestamp
from xledger.projections.tables import Row, Rows

EVENT_LOG = ".deft-cache/events.jsonl"
AUDIT_LOG = ".deft/authz/audit.jsonl"
SCOPE_LOGS = [
    f"{top}/{folder}/scope-lifecycle.jsonl" for top in ("xbrief", "vbrief") for folder in (".triage-cache", ".eval")
]
LOOP_LOG = ".deft-cache/finish-loop-progress.jsonl"
LOGS = (EVENT_LOG, AUDIT_LOG, LOOP_LOG, *SCOPE_LOGS)
CLASSES = ("value", "bypass", "adoption", "friction")
"""An event whose name starts with one of these, such as `value:gate-catch`, is counted by name in the process cost."""


def rows(stream: Stream[Object]) -> Rows:
    state = stream.state or {}
    path, text = line_of(stream)
    return {"log_lines": [(path, key_of(state), text)], "costs": list(_costs(state, next(iter(stream)).at))}


def log_of(payload: Payload | None) -> str:
    """The path of the log that a signal belongs in, or an empty string if it belongs in none."""
    if isinstance(payload, events.LineAdopted):
        return payload.path
    if isinstance(payload, events.Emitted):
        return "" if payload.elsewhere else EVENT_LOG
    if isinstance(payload, events.LoopHalted):
        return LOOP_LOG
    return AUDIT_LOG if isinstance(payload, events.Checked) else ""


def line_of(stream: Stream[Object]) -> tuple[str, str]:
    """The path of the signal's log, and its line there, including the line end."""
    payload = stream.subject.payload(next(iter(stream)))
    if isinstance(payload, events.LineAdopted):
        return payload.path, payload.text
    return log_of(payload), orjson.dumps(stream.state, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE).decode()


def lines(db: Connection, site: str, path: str) -> list[str]:
    """The lines of one log in one checkout, in order."""
    query = "SELECT line FROM log_lines WHERE stream BETWEEN ? AND ? AND path = ? ORDER BY stream"
    return [line for (line,) in db.execute(query, (f"signal/{site}/", f"signal/{site}/~", path))]


def with_key(db: Connection, key: str | None) -> Object | None:
    """The line that has this key, parsed. `ledger/signal/keys.py` makes the keys."""
    row = db.execute("SELECT line FROM log_lines WHERE key = ?", (key,)).fetchone()
    return row and object_of(orjson.loads(row[0].removeprefix("\ufeff")))


def with_key_starting(db: Connection, start: str) -> list[Object]:
    rows = db.execute("SELECT line FROM log_lines WHERE key > ? AND key < ? ORDER BY stream", (start, f"{start}~"))
    return [object_of(orjson.loads(line.removeprefix("\ufeff"))) for (line,) in rows]


def _costs(state: Object, recorded_at: str) -> Iterator[Row]:
    """Adopted lines can hold anything, so nothing about their shape is assumed."""
    at = _happened_at(state, recorded_at)
    name, fields = text_of(state.get("event")), object_of(state.get("payload"))
    if name == events.SESSION_START:
        yield "start", at, text_of(fields.get("ceremony_tier")) or "cold", _milliseconds(fields)
        steps = (step for step in map(object_of, list_of(fields.get("steps"))) if not step.get("skipped"))
        yield from (("step", at, text_of(step.get("name")), _milliseconds(step)) for step in steps)
    elif name == events.RITUAL_BLOCKED:
        yield "blocked", at, text_of(fields.get("recovery_tier")) or "unspecified", None
        yield "refusal", at, "ritual-not-ready", None
    elif name.partition(":")[0] in CLASSES:
        yield "attribution", at, name, None
    elif "rule" in state or state.get("result") == "deny":
        yield "refusal", at, text_of(state.get("rule") or state.get("code")), None
    elif "wip_cap_override" in state:
        yield "forced", at, "", None


def _happened_at(state: Object, recorded_at: str) -> str:
    """The time that the line states. It may be cut to whole seconds, so within that second the event's time counts."""
    moment = instant(state.get("detected_at") or state.get("timestamp") or state.get("ts"))
    if moment is None:
        return recorded_at
    stated = exact(moment)
    return max(stated, recorded_at) if timestamp(stated) == timestamp(recorded_at) else stated


def _milliseconds(fields: Object) -> float | None:
    value = fields.get("duration_ms")
    return value if type(value) in (int, float) and abs(value) < 2**53 else None  # type: ignore[arg-type]
