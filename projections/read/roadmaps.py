"""Checkbox roadmaps as counts, and their steps as transitions."""

from collections import Counter

import orjson

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.roadmap import counts
from xledger.ledger.roadmap.audit import Flip, RoadmapAudit
from xledger.ledger.roadmap.folders import is_roadmap, name_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile
from xledger.projections.read import text_files
from xledger.projections.tables import Rows


def rows(stream: Stream[TextFile]) -> Rows:
    assert stream.state is not None
    found, conduct, seen, latest = text_files.rows(stream), RoadmapAudit(stream), Counter[str](), dict[str, Flip]()
    found["roadmaps"], found["transitions"] = [(stream.state.path, orjson.dumps(summary(conduct)).decode())], []
    for flip in conduct.flips:
        earlier, latest[flip.title] = latest.get(flip.title), flip
        if earlier and earlier.by_hand and earlier.after == flip.after:  # a tick by hand, proven later
            continue
        seen[flip.event.id] += 1  # one edit can flip many boxes
        found["transitions"].append(
            (f"{flip.event.id}:{seen[flip.event.id]}", f"step.{flip.after}", flip.event.at, None, None)
        )
    return found


def summary(conduct: RoadmapAudit) -> Object:
    path, roadmap = conduct.path, conduct.roadmap
    deferred, steps = roadmap.having("deferred"), roadmap.having("open")
    return {
        "counted": is_roadmap(path, roadmap),
        "stranded": conduct.is_stranded(),
        "title": roadmap.title or name_of(path),
        "status": roadmap.front.get("status", ""),
        **counts(roadmap.steps),
        "outside_phases": [line + 1 for line in roadmap.strays],
        "open_blockers": [each.id for each in roadmap.blockers.values() if each.is_open],
        "unresolved": [each.title for each in deferred if "deferred-resolution" not in each.notes],
        "merge_gated": [each.title for each in steps if "merge-gated" in each.block],
        "guarded": [each.title for each in steps if each.note("roadmap-status") == "guarded-baseline"],
        "phases": [
            {"id": phase.id, "name": phase.name, **counts([each for each in roadmap.steps if each.phase == phase])}
            for phase in roadmap.phases
        ],
    }
