"""The figures of `value:show`: what the session ritual cost, and what the gates caught."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from sqlite3 import Connection

import orjson

from xledger.ledger.formats.exact_json import Object, list_of, object_of
from xledger.projections.read.signals import CLASSES
from xledger.projections.reports.percentiles import median, percentile

Window = tuple[str, str]
"""A start and an end, both included."""

_IN_WINDOW = "kind = ? AND at BETWEEN ? AND ?"
_TIERS = ("cold", "rearm")

METRICS = ".claude/pipeline-metrics.jsonl"
"""Where cohorte logs how long its phases took."""


def rollup(db: Connection, window: Window, label: str, timings: Iterable[tuple[str, str, float]] = ()) -> Object:
    """`label` names the window. `timings` gives the time, name and seconds of phases that the ledger did not record."""
    outside = [(phase, seconds * 1000) for at, phase, seconds in timings if window[0] <= at <= window[1]]
    by_event = _count_by_label(db, "attribution", window)
    return {
        "total": sum(by_event.values()),
        "byClass": {each: sum(n for name, n in by_event.items() if name.startswith(f"{each}:")) for each in CLASSES},
        "byEvent": by_event,
        "recent": _latest(db, "attribution", window, 5)[::-1],
        "ceremonyCost": _ritual_cost(db, window, label),
        "process_cost_events": {"sessionStart": "session:start", "sessionRitualBlocked": "session:ritual-blocked"},
        "gated": False,
        "attribution_gated": False,
        "tiers": {tier: _summary([]) for tier in _TIERS} | _durations(db, "start", window),
        "steps": _durations(db, "step", window),
        "phases": _durations(db, "phase", window, outside),
        "gates": {
            "refusals": _count_by_label(db, "refusal", window),
            "steals": sum(_count_by_label(db, "steal", window).values()),
            "forcedPromotions": sum(_count_by_label(db, "forced", window).values()),
        },
    }


def _ritual_cost(db: Connection, window: Window, label: str) -> Object:
    cold, rearm = _last_start(db, window, "cold"), _last_start(db, window, "rearm")
    blocked = _count_by_label(db, "blocked", window)
    return {
        "kind": "cli_process_time",
        "windowLabel": label,
        "lastColdDurationMs": cold.get("duration_ms"),
        "lastRearmDurationMs": rearm.get("duration_ms"),
        "lastColdSteps": list_of(cold.get("steps")),
        "lastRearmSteps": list_of(rearm.get("steps")),
        "blockedRitualCount": sum(blocked.values()),
        "recoveryTierDistribution": blocked,
    }


def _last_start(db: Connection, window: Window, tier: str) -> Object:
    """The payload of the latest session start of this tier, which is empty if there was none."""
    found = _latest(db, "start", window, 1, tier)
    return object_of(found[0].get("payload")) if found else {}


def _count_by_label(db: Connection, kind: str, window: Window) -> dict[str, int]:
    return dict(db.execute(f"SELECT label, count(*) FROM costs WHERE {_IN_WINDOW} GROUP BY label", (kind, *window)))


def _latest(db: Connection, kind: str, window: Window, limit: int, label: str | None = None) -> list[Object]:
    """The latest log lines of one kind, newest first."""
    query = f"""
        SELECT line FROM costs JOIN log_lines USING (stream) WHERE {_IN_WINDOW} AND label = coalesce(?, label)
        ORDER BY at DESC, stream DESC LIMIT ?
    """
    return [orjson.loads(line.removeprefix("\ufeff")) for (line,) in db.execute(query, (kind, *window, label, limit))]


def _durations(db: Connection, kind: str, window: Window, more: Iterable[tuple[str, float]] = ()) -> dict[str, Object]:
    found = defaultdict(list)
    query = f"SELECT label, ms FROM costs WHERE {_IN_WINDOW} AND ms NOT NULL"
    for label, ms in chain(db.execute(query, (kind, *window)), more):
        found[label].append(ms)
    return {label: _summary(sorted(found[label])) for label in sorted(found)}


def _summary(ordered: list[float]) -> Object:
    return {"count": len(ordered), "medianMs": median(ordered), "p95Ms": percentile(ordered, 95)}
