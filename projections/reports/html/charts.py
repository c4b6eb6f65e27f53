"""The report's charts, as SVG that needs no script."""

import re
from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

import pygal
from pygal.style import Style

from xledger.ledger.formats.exact_json import Object
from xledger.projections.reports.html.figures import DAY, Figures

_COLOURS = {
    "completed": "#2f8f6b",
    "cancelled": "#b8bec8",
    "active": "#e08a1e",
    "pending": "#3b74c4",
    "proposed": "#9db7de",
}
_NO_DATA = '<p class="none">Nothing to show yet.</p>'
_MAX_DOTS = 1500
_MAX_ROWS = 12
_MAX_LABEL_LENGTH = 34
_MAX_AXIS_LABELS = 5


def cumulative_flow(figures: Figures) -> str:
    moments, counts = figures.cumulative_flow()
    chart = _chart(pygal.StackedLine, _COLOURS.values(), fill=True, show_dots=False, include_x_axis=True)
    time_format = "%Y-%m-%d" if figures.now - figures.start > 5 * DAY else "%m-%d %H:%M"
    _label_x_axis(chart, [each.strftime(time_format) for each in moments])
    for folder in _COLOURS:
        chart.add(folder, counts[folder])
    return _as_html(chart, "flow") if figures.scopes else _NO_DATA


def throughput(figures: Figures) -> str:
    width, counts = figures.throughput()
    chart = _chart(
        pygal.Bar, [_COLOURS["completed"]], y_title="per day" if width == 1 else f"per {width} days", order_min=0
    )
    _label_x_axis(chart, [f"{each:%Y-%m-%d}" for each in counts])
    chart.add("completed", list(counts.values()))
    return _as_html(chart, "throughput") if figures.completions else _NO_DATA


def cycle_times(figures: Figures) -> str:
    latest = sorted(figures.completions, key=lambda each: (each.at, each.name))[-_MAX_DOTS:]
    chart = _chart(
        pygal.XY,
        [_COLOURS["proposed"], _COLOURS["active"]],
        stroke=False,
        y_title="days",
        min_scale=3,
    )
    chart.x_value_formatter = lambda days: f"{figures.start + DAY * days:%Y-%m-%d}"
    chart.xrange = (0, (figures.now - figures.start) / DAY)
    chart.x_labels = [chart.xrange[1] * step / 4 for step in range(4)]
    for label, spans in (("lead time", [e.lead_days for e in latest]), ("cycle time", [e.cycle_days for e in latest])):
        dots = ((each, days) for each, days in zip(latest, spans, strict=True) if days is not None)
        chart.add(label, [((each.at - figures.start) / DAY, round(days, 2)) for each, days in dots], dots_size=3)
    return _as_html(chart, "cycle") if any(each.lead_days is not None for each in latest) else _NO_DATA


def ageing(figures: Figures) -> str:
    oldest = figures.ageing()[:_MAX_ROWS][::-1]
    chart = _chart(pygal.HorizontalStackedBar, [_COLOURS["pending"], _COLOURS["active"]], x_title="days")
    chart.x_labels = [_shortened(each["title"]) for each in oldest]
    for folder in ("pending", "active"):
        chart.add(folder, [each["days"] if each["folder"] == folder else None for each in oldest])
    return _as_html(chart, "ageing") if oldest else _NO_DATA


def process_cost(cost: Object) -> str:
    timings = {
        f"{kind} {name}": each for kind in ("step", "tier") for name, each in cost[f"{kind}s"].items() if each["count"]
    }
    chart = _chart(pygal.HorizontalBar, [_COLOURS["pending"], _COLOURS["proposed"]], x_title="milliseconds")
    chart.x_labels = [_shortened(name) for name in timings][-_MAX_ROWS:]
    for label, key in (("median", "medianMs"), ("95th percentile", "p95Ms")):
        chart.add(label, [each[key] for each in timings.values()][-_MAX_ROWS:])
    return _as_html(chart, "cost") if timings else _NO_DATA


def _chart(kind: Any, colours: Iterable[str], **options: Any) -> Any:
    sizes = dict.fromkeys(("label_font_size", "major_label_font_size", "title_font_size"), 12)
    style = Style(
        background="transparent",
        plot_background="transparent",
        font_family="system-ui, sans-serif",
        foreground="#4a5261",
        foreground_strong="#4a5261",
        foreground_subtle="#c9ced6",
        guide_stroke_color="#e3e6eb",
        major_guide_stroke_color="#e3e6eb",
        opacity=".9",
        colors=tuple(colours),
        **sizes,
    )
    layout = {"width": 620, "height": 300, "margin": 8, "margin_right": 36, "max_scale": 6}
    return kind(
        style=style,
        js=[],
        show_legend=False,
        truncate_label=-1,
        **layout,
        **options,
    )


def _label_x_axis(chart: Any, labels: Sequence[str]) -> None:
    step = ceil(len(labels) / _MAX_AXIS_LABELS)
    chart.x_labels = [label if number % step == 0 else "" for number, label in enumerate(labels)]


def _shortened(text: str) -> str:
    line = "".join(each if each.isprintable() else " " for each in text)
    return line if len(line) <= _MAX_LABEL_LENGTH else line[: _MAX_LABEL_LENGTH - 1] + "…"


def _as_html(chart: Any, name: str) -> str:
    """The chart and its legend.

    It has a fixed id, and no script or dated comment, so that the same events always give the same bytes.
    """
    chart.uuid = name
    svg = chart.render(is_unicode=True, disable_xml_declaration=False).partition("?>")[2]
    keys = zip(chart.config.style.colors, (options["title"] for _, options in chart.raw_series), strict=True)
    legend = "".join(f'<span><b style="color: {colour}">■</b> {label}</span>' for colour, label in keys)
    return f'<p class="legend">{legend}</p>' + re.sub(
        r"<script.*?</script>|<!--.*?-->|<desc.*?</desc>", "", svg, flags=re.DOTALL
    )
