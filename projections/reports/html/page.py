"""The report as one page that needs no other file.

What users wrote is escaped, or reaches the page as JSON that the script inserts as text. It never becomes markup.
"""

import html
import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.times import exact, spoken, timestamp
from xledger.projections.pages.dashboard import STATES
from xledger.projections.reports.findings import KINDS
from xledger.projections.reports.html import charts
from xledger.projections.reports.html.figures import DAY, Figures
from xledger.projections.reports.percentiles import median, percentile

GENERATOR_TAG = '<meta name="generator" content="xledger report">'
"""Near the top of every report. It shows that a file is an earlier report, and so may be overwritten."""


def render(title: str, figures: Figures, cost: Object) -> str:
    page, style, script = (
        (files("xledger.projections.reports.html") / f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    data = {
        "scopes": sorted(figures.scopes, key=lambda each: each["days"]),
        "findings": [each._asdict() for each in reversed(figures.findings)],
        "kinds": KINDS,
        "tiles": _tiles(figures),
        "gates": cost["gates"],
    }
    return Template(page).substitute(
        generator_tag=GENERATOR_TAG,
        title=html.escape(title),
        as_of=timestamp(exact(figures.now)),
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        flow=charts.cumulative_flow(figures),
        throughput=charts.throughput(figures),
        cycle=charts.cycle_times(figures),
        ageing=charts.ageing(figures),
        roadmaps=_roadmaps(figures),
        cost=charts.process_cost(cost),
    )


def _roadmaps(figures: Figures) -> str:
    keys = ("title", "path", *STATES)
    counted = sorted(
        (each for each in figures.roadmaps if each["counted"]), key=lambda each: (not each["open"], each["path"])
    )
    if not counted:
        return ""
    headings = _table_row("th", [key.title() for key in keys])
    rows = "".join(_table_row("td", [each[key] for key in keys]) for each in counted)
    return f"<section><h2>Roadmap steps</h2><table>{headings}{rows}</table></section>"


def _table_row(tag: str, values: list[object]) -> str:
    cells = "".join(f"<{tag}>{html.escape(str(value))}</{tag}>" for value in values)
    return f"<tr>{cells}</tr>"


def _tiles(figures: Figures) -> dict[str, object]:
    cycles = sorted(
        each.cycle_days * DAY.total_seconds() for each in figures.completions if each.cycle_days is not None
    )
    spans = {"Median cycle time": median(cycles), "85th percentile": percentile(cycles, 85)}
    return {
        "Scopes": len(figures.scopes),
        "In progress": len(figures.ageing()),
        "Completions seen": len(figures.completions),
        **{label: "none" if seconds is None else spoken(seconds) for label, seconds in spans.items()},
        "Audit findings": sum(not each.acknowledged for each in figures.findings),
    }
