"""The figures of `lifecycle:stats`: where scopes are now, as Directive counts, and which transitions happened."""

from sqlite3 import Connection
from typing import Any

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
    """Directive's counts, which `SEMANTICS` explains."""
    query = "SELECT count(*) FROM scopes WHERE folder = ? AND status = ? AND stamped_at BETWEEN ? AND ?"
    totals = folder_totals(db)
    windowed = {
        key: sum(db.execute(query, (*pair, start, end)).fetchone()[0] for pair in pairs)
        for key, pairs in _STATUSES.items()
    }
    return windowed | {"still_active": totals["active"], "folder_totals": totals}


def flow(db: Connection, start: str, end: str) -> dict[str, Any]:
    """How many transitions of each kind happened in the window, and how long the work completed in it took."""
    window = "FROM transitions WHERE kind = ? AND at BETWEEN ? AND ?"
    found = {kind: db.execute(f"SELECT count(*) {window}", (kind, start, end)).fetchone()[0] for kind in KINDS}
    spans = db.execute(f"SELECT lead_seconds, cycle_seconds {window}", ("completed", start, end)).fetchall()
    for column, key in enumerate(("lead_time", "cycle_time")):
        seconds = sorted(span[column] for span in spans if span[column] is not None)
        found[key] = {"count": len(seconds), "median_seconds": median(seconds), "p85_seconds": percentile(seconds, 85)}
    return found


def steps(db: Connection, start: str, end: str) -> dict[str, int]:
    """How many roadmap steps were set to each state in the window, by a verb or by hand."""
    query = "SELECT count(*) FROM transitions WHERE kind = ? AND at BETWEEN ? AND ?"
    states = {"done": "done", "deferred": "deferred", "cancelled": "cancelled", "reopened": "open"}
    return {key: db.execute(query, (f"step.{state}", start, end)).fetchone()[0] for key, state in states.items()}
