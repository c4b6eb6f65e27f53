"""The read tables of the checkbox roadmaps: a summary of each, and a transition for each change to a step."""

from collections import Counter
from collections.abc import Iterator
from sqlite3 import Connection

import orjson

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.roadmap import counts
from xledger.ledger.roadmap.audit import Flip, RoadmapAudit
from xledger.ledger.roadmap.folders import is_roadmap, name_of, stage_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile
from xledger.projections.read import text_files
from xledger.projections.tables import Row, Rows


def rows(stream: Stream[TextFile]) -> Rows:
    assert stream.state is not None
    audit = RoadmapAudit(stream)
    roadmap = (stream.state.path, orjson.dumps(summary(audit)).decode())
    return text_files.rows(stream) | {"roadmaps": [roadmap], "transitions": list(_transitions(audit))}


def _transitions(audit: RoadmapAudit) -> Iterator[Row]:
    flips_of_event, latest = Counter[str](), dict[str, Flip]()
    for flip in audit.flips:
        earlier = latest.get(flip.title)
        latest[flip.title] = flip
        if earlier and earlier.by_hand and earlier.after == flip.after:
            continue  # a box that was ticked by hand and then confirmed by the verb counts once
        flips_of_event[flip.event.id] += 1  # one edit can flip many boxes, and each row needs its own id
        yield f"{flip.event.id}:{flips_of_event[flip.event.id]}", f"step.{flip.after}", flip.event.at, None, None


def summary(audit: RoadmapAudit) -> Object:
    """What the dashboard and the report show of one file. A file that is not a roadmap is not `counted`."""
    path, roadmap = audit.path, audit.roadmap
    open_steps = roadmap.having("open")
    return {
        "counted": is_roadmap(path, roadmap),
        "stranded": audit.is_stranded(),
        "title": roadmap.title or name_of(path),
        "status": roadmap.front.get("status", ""),
        **counts(roadmap.steps),
        "outside_phases": roadmap.lines_outside_phases,
        "open_blockers": [each.id for each in roadmap.open_blockers()],
        "unresolved": [step.title for step in roadmap.unresolved_deferrals()],
        "merge_gated": [step.title for step in open_steps if "merge-gated" in step.block],
        "guarded": [step.title for step in open_steps if step.is_guarded_baseline],
        "phases": [
            {"id": phase.id, "name": phase.name, **counts([step for step in roadmap.steps if step.phase == phase])}
            for phase in roadmap.phases
        ],
    }


def listed(db: Connection, folder: str) -> list[Object]:
    """The summary of every Markdown file in the roadmaps' folder, with its `path` and its `stage`."""
    found = []
    for stream, path, text in db.execute("SELECT stream, path, json FROM roadmaps ORDER BY path"):
        each = orjson.loads(text)
        stage = "active" if each["stranded"] else stage_of(folder, path, each["status"])
        found.append({"stream": stream, "path": path, **each, "stage": stage})
    return found
