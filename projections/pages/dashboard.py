"""The progress of the checkbox roadmaps, as data and as a page with no timestamp."""

import posixpath
from collections.abc import Iterator
from sqlite3 import Connection
from urllib.parse import quote

import orjson

from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.roadmap.folders import name_of, shelf_of
from xledger.projections.pages.catalog import Source

STATES = ("open", "done", "deferred", "cancelled")

_HEADINGS = [each.title() for each in STATES]
_SECTIONS = {"unresolved": "Unresolved deferrals", "merge_gated": "Waiting on a merge", "guarded": "Guarded baselines"}


def listed(db: Connection, folder: str) -> list[Object]:
    """Every Markdown file of the folder, by path. One that is no roadmap is not `counted`."""
    found = (
        {"path": path, **orjson.loads(text)}
        for path, text in db.execute("SELECT path, json FROM roadmaps ORDER BY path")
    )
    return [
        each | {"shelf": "active" if each["stranded"] else shelf_of(folder, each["path"], each["status"])}
        for each in found
    ]


def on_shelf(roadmaps: list[Object], shelf: str = "active") -> list[Object]:
    return [each for each in roadmaps if each["counted"] and each["shelf"] == shelf]


def totals(roadmaps: list[Object]) -> dict[str, int]:
    return {state: sum(each[state] for each in roadmaps) for state in STATES}


def finished(roadmaps: list[Object]) -> list[Object]:
    return [each for each in on_shelf(roadmaps) if not each["open"] and any(each[state] for state in STATES)]


def percent(counts: Object) -> int:
    """Deferred and cancelled steps are outside it. Halves round to even."""
    done: int = counts["done"]
    return round(100 * done / int(done + counts["open"] or 1))


def page(source: Source) -> str:
    roadmaps = listed(source.db, source.folder)
    active, overall = on_shelf(roadmaps), totals(on_shelf(roadmaps))
    parts = ["<!-- Written by xledger roadmap:progress. To change it, change a roadmap. -->", "# Roadmap Progress"]
    parts.append(
        f"**{overall['done']} / {overall['done'] + overall['open']} steps done**, with {overall['deferred']} deferred"
        f" and {overall['cancelled']} cancelled\n\n`{_bar(overall, 40)}`"
    )
    rows = [
        [
            _link(source.folder, each),
            len(each["phases"]),
            sum(map(each.__getitem__, STATES)),
            *map(each.get, STATES),
            len(each["open_blockers"]),
            _bar(each, 10),
        ]
        for each in active
    ]
    parts.append(_table(["Roadmap", "Phases", "Steps", *_HEADINGS, "Blocker", "Progress"], list(enumerate(rows, 1))))
    parts += _notices(source.folder, roadmaps)
    for each in active:
        phases = [
            (p["id"], [_cell(p["name"]), _state(p), *map(p.get, STATES), f"{percent(p)}%"]) for p in each["phases"]
        ]
        parts += [f"## {markdown.inline(each['title'])}", _table(["Phase", "State", *_HEADINGS, "%"], phases)]
    return "\n\n".join(parts) + "\n"


def _notices(folder: str, roadmaps: list[Object]) -> Iterator[str]:
    active = on_shelf(roadmaps)
    lists = {name: [(each, text) for each in active for text in each[key]] for key, name in _SECTIONS.items()}
    lists["Boxes outside any phase"] = [
        (each, f"lines {', '.join(map(str, each['outside_phases']))}") for each in active if each["outside_phases"]
    ]
    lists["Finished, but not archived"] = [(each, "run xledger roadmap:archive") for each in finished(roadmaps)]
    lists["Parked"] = [(each, f"{each['open']} open") for each in on_shelf(roadmaps, "later")]
    for name, entries in lists.items():
        if entries:
            yield from (
                f"## {name}",
                "\n".join(f"- {_link(folder, each)}: {markdown.inline(text)}" for each, text in entries),
            )


def _state(phase: Object) -> str:
    if not (phase["open"] or phase["done"]):
        return "skipped" if phase["deferred"] or phase["cancelled"] else "empty"
    return "not started" if not phase["done"] else "in progress" if phase["open"] else "done"


def _bar(counts: Object, cells: int) -> str:
    return f"{('█' * round(percent(counts) * cells / 100)).ljust(cells, '░')} {percent(counts)}%"


def _link(folder: str, roadmap: Object) -> str:
    address = posixpath.relpath(f"/{roadmap['path']}", f"/{posixpath.dirname(folder)}")
    return f"[{_cell(name_of(roadmap['path'])).replace(']', '&#93;')}]({quote(address)})"


def _cell(text: str) -> str:
    return markdown.inline(text).replace("|", "\\|")


def _table(headings: list[str], rows: list[tuple[object, list[object]]]) -> str:
    lines: list[list[object]] = [
        ["#", *headings],
        ["---"] * (len(headings) + 1),
        *([number, *cells] for number, cells in rows),
    ]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
