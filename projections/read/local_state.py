"""Local streams: a snapshot of each one's state, what it adds to the process cost, and its files under `.deft/`.

The queries on the snapshots are in `snapshots.py`.
"""

from collections.abc import Iterator
from typing import Any

import orjson

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.stream import Stream
from xledger.projections.tables import Row, Rows

LEASE_PATH = ".deft/occupancy.json"
POSTURE_PATH = ".deft/session-posture.json"
PATHS = {
    "lease": LEASE_PATH,
    "ritual": ".deft/ritual-state.json",
    "generation": ".deft/GENERATION.json",
    "bind": ".deft/session-bind.json",
    "sequence": ".deft/plan-sequence.json",
    "uat": ".deft/authz/state.json",
}
"""For each kind of stream, the one file that shows its latest state."""
FOLDERS = {
    "bind": ".deft/session-binds",
    "grant": ".deft/authz/grants",
    "escalation": ".deft/escalations",
    "attempt": ".deft/delivery-attempts",
    "cohort": ".deft/swarm-cohorts",
}
"""For each kind of stream, the folder that has a file for every one of them."""


def rows(stream: Stream[Any]) -> Rows:
    state, kind = stream.state, kind_of(stream.name)
    assert state is not None
    # A bind is looked up by its session, and a lease by its checkout.
    key = {"bind": state.get("sessionId"), "lease": stream.name.rpartition("/")[0]}.get(kind)
    return {"snapshots": [(key, orjson.dumps(state).decode())], "costs": list(_costs(stream))}


def _costs(stream: Stream[Any]) -> Iterator[Row]:
    for event in stream:
        if event.type == "lease.stolen":
            yield "steal", event.at, "", None
        elif event.type == "ritual.checked" and (steps := getattr(stream.subject.payload(event), "steps", None)):
            timed = {name: step.get("duration_ms", 0) for name, step in steps.items() if not step.get("skipped")}
            yield "start", event.at, "gated", sum(timed.values())
            yield from (("step", event.at, name, ms) for name, ms in timed.items())


def files(stream: Stream[Any]) -> dict[str, bytes | None]:
    """The content of each file that shows this stream, or None for a file that must not exist.

    An adopted file keeps its own bytes until a later event changes its state.
    """
    state, kind = stream.state, kind_of(stream.name)
    if state is None:
        return {}
    latest = stream.subject.payload(stream.events[stream.heads[-1]])
    if isinstance(latest, FileAdopted):
        return {latest.path: latest.text.encode()}
    if kind == "lease":
        return _lease_files(state)
    if kind == "sequence":
        return {PATHS[kind]: None if "cleared" in state else _dump(state, sort=False)}
    content = _dump(state, sort=kind == "ritual")
    found: dict[str, bytes | None] = {}
    if kind in PATHS:
        found[PATHS[kind]] = content
    name = digest(state["sessionId"].encode())[:24] if "sessionId" in state else state.get("id")
    if name and kind in FOLDERS:
        found[f"{FOLDERS[kind]}/{name}.json"] = content
    return found


def _lease_files(lease: Object) -> dict[str, bytes | None]:
    if "released_at" in lease:
        return {LEASE_PATH: None, POSTURE_PATH: None}
    shown = {key: value for key, value in lease.items() if key != "posture" and value != []}
    posture = {"schemaVersion": 1, "posture": lease.get("posture"), "session_id": lease["session_id"]}
    has_posture = posture["posture"] == "requirements"
    return {LEASE_PATH: _dump(shown, sort=True), POSTURE_PATH: _dump(posture, sort=True) if has_posture else None}


def _dump(state: Object, *, sort: bool) -> bytes:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    if sort:
        options |= orjson.OPT_SORT_KEYS
    return orjson.dumps(state, option=options)
