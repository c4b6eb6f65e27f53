"""`value:show`: what the ceremony cost, and what the gates caught."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from sqlite3 import Connection
from typing import Any

import orjson

from xledger.ledger.formats.exact_json import Object, list_of, object_of
from xledger.projections.read.signals import CLASSES
from xledger.projections.reports.percentiles import median, percentile

Window = tuple[str, str]

_IN_WINDOW = "kind = ? AND at BETWEEN ? AND ?"
_TIERS = {"cold": "cold", "rearm": "re-arm"}

METRICS = ".claude/pipeline-metrics.jsonl"
"""Where cohorte logs how long its phases took."""


def rollup(db: Connection, window: Window, label: str, timings: Iterable[tuple[str, str, float]] = ()) -> Object:
    """`timings` are those of phases that ran outside the ledger."""
    outside = [(phase, seconds * 1000) for at, phase, seconds in timings if window[0] <= at <= window[1]]
    by_event, blocked, refusals = (_tally(db, kind, window) for kind in ("attribution", "blocked", "refusal"))
    cold, rearm = (object_of(next(iter(_latest(db, "start", window, 1, tier)), {}).get("payload")) for tier in _TIERS)
    return {
        "total": sum(by_event.values()),
        "byClass": {each: sum(n for name, n in by_event.items() if name.startswith(f"{each}:")) for each in CLASSES},
        "byEvent": by_event,
        "recent": _latest(db, "attribution", window, 5)[::-1],
        "ceremonyCost": {
            "kind": "cli_process_time",
            "windowLabel": label,
            "lastColdDurationMs": cold.get("duration_ms"),
            "lastRearmDurationMs": rearm.get("duration_ms"),
            "lastColdSteps": list_of(cold.get("steps")),
            "lastRearmSteps": list_of(rearm.get("steps")),
            "blockedRitualCount": sum(blocked.values()),
            "recoveryTierDistribution": blocked,
        },
        "process_cost_events": {"sessionStart": "session:start", "sessionRitualBlocked": "session:ritual-blocked"},
        "gated": False,
        "attribution_gated": False,
        "tiers": {tier: _spread([]) for tier in _TIERS} | _durations(db, "start", window),
        "steps": _durations(db, "step", window),
        "phases": _durations(db, "phase", window, outside),
        "gates": {
            "refusals": refusals,
            "steals": sum(_tally(db, "steal", window).values()),
            "forcedPromotions": sum(_tally(db, "forced", window).values()),
        },
    }


def as_text(value: Object) -> str:
    cost, gates, label = value["ceremonyCost"], value["gates"], value["windowLabel"]
    lines = [f"[value] {value['total']} attributed signals ({label})"]
    if value["total"]:
        lines += [f"  classes: {_pairs(value['byClass'])}", f"  events: {_pairs(value['byEvent'])}"]
    lines.append(f"[ceremony] CLI process time ({label}):")
    lines += [f"  last {name}: {_ms(cost[f'last{tier.title()}DurationMs'])}" for tier, name in _TIERS.items()]
    lines += [
        f"  steps (last {name} session:start): {_steps(cost[f'last{tier.title()}Steps'])}"
        for tier, name in _TIERS.items()
    ]
    lines.append(f"  blocked-ritual (session:ritual-blocked): {cost['blockedRitualCount']}")
    lines.append(f"  recovery-tier: {_pairs(cost['recoveryTierDistribution'])}")
    for kind in ("tier", "step", "phase"):
        spreads = ((name, each) for name, each in value[f"{kind}s"].items() if each["count"])
        lines += [
            f"  {kind} {name}: n={each['count']} median={_ms(each['medianMs'])} p95={_ms(each['p95Ms'])}"
            for name, each in spreads
        ]
    lines += [f"[gates] caught ({label}):", f"  refusals: {_pairs(gates['refusals'])}"]
    return "\n".join([*lines, f"  steals: {gates['steals']}", f"  forced promotions: {gates['forcedPromotions']}"])


def _tally(db: Connection, kind: str, window: Window) -> dict[str, int]:
    return dict(db.execute(f"SELECT label, count(*) FROM costs WHERE {_IN_WINDOW} GROUP BY label", (kind, *window)))


def _latest(db: Connection, kind: str, window: Window, limit: int, label: str | None = None) -> list[Object]:
    query = f"""
        SELECT line FROM costs JOIN log_lines USING (stream) WHERE {_IN_WINDOW} AND label = coalesce(?, label)
        ORDER BY at DESC, stream DESC LIMIT ?
    """
    return [orjson.loads(line.removeprefix("\ufeff")) for (line,) in db.execute(query, (kind, *window, label, limit))]


def _durations(db: Connection, kind: str, window: Window, more: Iterable[tuple[str, float]] = ()) -> dict[str, Object]:
    found, query = defaultdict(list), f"SELECT label, ms FROM costs WHERE {_IN_WINDOW} AND ms NOT NULL"
    for label, ms in chain(db.execute(query, (kind, *window)), more):
        found[label].append(ms)
    return {label: _spread(sorted(found[label])) for label in sorted(found)}


def _spread(ordered: list[float]) -> Object:
    return {"count": len(ordered), "medianMs": median(ordered), "p95Ms": percentile(ordered, 95)}


def _ms(value: Any) -> str:
    return f"{value:.10g}ms" if isinstance(value, int | float) else "none"


def _pairs(counts: dict[str, int]) -> str:
    return ", ".join(f"{name}={count}" for name, count in counts.items()) or "none"


def _steps(steps: list[Any]) -> str:
    shown = (
        f"{s.get('name')}={_ms(s.get('duration_ms'))}{' skipped' if s.get('skipped') else ''}"
        for s in map(object_of, steps)
    )
    return ", ".join(shown) or "none"
