"""`lifecycle:stats`: Directive's counts by current folder, and the true flow."""

from sqlite3 import Connection
from typing import Any

from xledger.ledger.times import spoken
from xledger.projections.read.flow import KINDS
from xledger.projections.read.scopes import folder_totals
from xledger.projections.reports.percentiles import median, percentile

SEMANTICS = {
    "promoted": "now in pending/, with its event time in the window",
    "activated": "now in active/, with its event time in the window",
    "completed": "now in completed/ and not failed, with its event time in the window",
    "cancelled_or_failed": "now in cancelled/, or failed, with its event time in the window",
    "still_active": "now in active/, whatever its event time",
    "event_time": "the latest of completedAt, plan.updated and the envelope's updated; else the date in the name",
    "note": "these count where scopes are now; `flow` counts the transitions that happened in the window",
}

_STATUSES = {
    "promoted": (("pending", "pending"), ("pending", "approved")),
    "activated": (("active", "running"), ("active", "blocked")),
    "completed": (("completed", "completed"),),
    "cancelled_or_failed": (("cancelled", "cancelled"), ("completed", "failed")),
}


def counts(db: Connection, start: str, end: str) -> dict[str, Any]:
    query = "SELECT count(*) FROM scopes WHERE folder = ? AND status = ? AND stamped_at BETWEEN ? AND ?"
    totals = folder_totals(db)
    windowed = {
        key: sum(db.execute(query, (*pair, start, end)).fetchone()[0] for pair in pairs)
        for key, pairs in _STATUSES.items()
    }
    return windowed | {"still_active": totals["active"], "folder_totals": totals}


def flow(db: Connection, start: str, end: str) -> dict[str, Any]:
    window = "FROM transitions WHERE kind = ? AND at BETWEEN ? AND ?"
    found = {kind: db.execute(f"SELECT count(*) {window}", (kind, start, end)).fetchone()[0] for kind in KINDS}
    spans = db.execute(f"SELECT lead_seconds, cycle_seconds {window}", ("completed", start, end)).fetchall()
    for column, key in enumerate(("lead_time", "cycle_time")):
        seconds = sorted(span[column] for span in spans if span[column] is not None)
        found[key] = {"count": len(seconds), "median_seconds": median(seconds), "p85_seconds": percentile(seconds, 85)}
    return found


def steps(db: Connection, start: str, end: str) -> dict[str, int]:
    """The boxes of checkbox roadmaps that were set to each state, by a verb or by hand."""
    query = "SELECT count(*) FROM transitions WHERE kind = ? AND at BETWEEN ? AND ?"
    states = {"done": "done", "deferred": "deferred", "cancelled": "cancelled", "reopened": "open"}
    return {key: db.execute(query, (f"step.{state}", start, end)).fetchone()[0] for key, state in states.items()}


def as_text(stats: dict[str, Any]) -> str:
    lines = [f"lifecycle:stats (since {stats['since']}, as of {stats['as_of']})"]
    lines.append(f"  window: {stats['window_start']} → {stats['as_of']}")
    lines += [f"  {key}: {stats[key]}" for key in (*_STATUSES, "still_active")]
    lines.append("  folder_totals: " + " ".join(f"{folder}={n}" for folder, n in stats["folder_totals"].items()))
    lines.append("  flow: " + " ".join(f"{kind}={stats['flow'][kind]}" for kind in KINDS))
    lines[-1] += " (every transition; the counts above go by where a scope is now)"
    lines += [f"  {key}: {_span(stats['flow'][key])}" for key in ("lead_time", "cycle_time")]
    if any(stats["steps"].values()):
        lines.append("  steps: " + " ".join(f"{state}={count}" for state, count in stats["steps"].items()))
    return "\n".join(lines)


def _span(span: dict[str, Any]) -> str:
    if not span["count"]:
        return "none"
    return f"median={spoken(span['median_seconds'])} p85={spoken(span['p85_seconds'])} (n={span['count']})"
