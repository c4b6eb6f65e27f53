"""The dashboard, which shows the progress of the checkbox roadmaps. It has no timestamp, so it changes only with them.

A roadmap here is its summary, as `read.roadmaps.listed` gives it.
"""

import posixpath
from collections.abc import Iterator
from urllib.parse import quote

from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.roadmap.folders import name_of
from xledger.projections.pages.catalog import Source
from xledger.projections.read.roadmaps import listed

STATES = ("open", "done", "deferred", "cancelled")

_BANNER = "<!-- Written by xledger roadmap:progress. To change it, change a roadmap. -->"
_STATE_HEADINGS = [state.title() for state in STATES]
_STEP_LISTS = {
    "unresolved": "Unresolved deferrals",
    "merge_gated": "Waiting on a merge",
    "guarded": "Guarded baselines",
}
"""The keys of a summary that list steps, with the heading of each."""


def page(source: Source) -> str:
    folder = source.roadmap_folder
    roadmaps = listed(source.db, folder)
    active = _at_stage(roadmaps, "active")
    parts = [_BANNER, "# Roadmap Progress", _overall(active), _roadmap_table(folder, active)]
    parts += _notices(folder, roadmaps)
    for roadmap in active:
        parts += [f"## {markdown.inline(roadmap['title'])}", _phase_table(roadmap)]
    return "\n\n".join(parts) + "\n"


def finished(roadmaps: list[Object]) -> list[Object]:
    """The active roadmaps that have steps, none of them open."""
    return [each for each in _at_stage(roadmaps, "active") if not each["open"] and any(_step_counts(each))]


def _at_stage(roadmaps: list[Object], stage: str) -> list[Object]:
    return [each for each in roadmaps if each["counted"] and each["stage"] == stage]


def _overall(active: list[Object]) -> str:
    total = {state: sum(each[state] for each in active) for state in STATES}
    return (
        f"**{total['done']} / {total['done'] + total['open']} steps done**, with {total['deferred']} deferred"
        f" and {total['cancelled']} cancelled\n\n`{_bar(total, 40)}`"
    )


def _roadmap_table(folder: str, active: list[Object]) -> str:
    rows = []
    for number, each in enumerate(active, 1):
        counts = _step_counts(each)
        blockers = len(each["open_blockers"])
        rows.append([number, _link(folder, each), len(each["phases"]), sum(counts), *counts, blockers, _bar(each, 10)])
    return markdown.table(["#", "Roadmap", "Phases", "Steps", *_STATE_HEADINGS, "Blocker", "Progress"], rows)


def _phase_table(roadmap: Object) -> str:
    rows = [
        [phase["id"], markdown.cell(phase["name"]), _phase_state(phase), *_step_counts(phase), f"{_percent(phase)}%"]
        for phase in roadmap["phases"]
    ]
    return markdown.table(["#", "Phase", "State", *_STATE_HEADINGS, "%"], rows)


def _notices(folder: str, roadmaps: list[Object]) -> Iterator[str]:
    """A section for each kind of thing that needs attention, if there is any of that kind."""
    active = _at_stage(roadmaps, "active")
    sections = {name: [(each, step) for each in active for step in each[key]] for key, name in _STEP_LISTS.items()}
    sections["Boxes outside any phase"] = [
        (each, f"lines {', '.join(map(str, each['outside_phases']))}") for each in active if each["outside_phases"]
    ]
    sections["Finished, but not archived"] = [(each, "run xledger roadmap:archive") for each in finished(roadmaps)]
    sections["Parked"] = [(each, f"{each['open']} open") for each in _at_stage(roadmaps, "later")]
    for name, entries in sections.items():
        if entries:
            yield f"## {name}"
            yield "\n".join(f"- {_link(folder, each)}: {markdown.inline(text)}" for each, text in entries)


def _phase_state(phase: Object) -> str:
    if phase["done"]:
        return "in progress" if phase["open"] else "done"
    if phase["open"]:
        return "not started"
    return "skipped" if phase["deferred"] or phase["cancelled"] else "empty"


def _step_counts(counts: Object) -> list[int]:
    return [counts[state] for state in STATES]


def _percent(counts: Object) -> int:
    """The share of steps that are done, leaving out deferred and cancelled ones. A half rounds to the even number."""
    done: int = counts["done"]
    total: int = done + counts["open"]
    return round(100 * done / total) if total else 0


def _bar(counts: Object, width: int) -> str:
    percent = _percent(counts)
    filled = "█" * round(percent * width / 100)
    return f"{filled.ljust(width, '░')} {percent}%"


def _link(folder: str, roadmap: Object) -> str:
    address = posixpath.relpath(f"/{roadmap['path']}", f"/{posixpath.dirname(folder)}")
    return f"[{markdown.cell(name_of(roadmap['path'])).replace(']', '&#93;')}]({quote(address)})"
