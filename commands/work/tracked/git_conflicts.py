"""Mending the files that git could not merge."""

import os
from contextlib import suppress

from xledger.commands.adapters import git_merge
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.work.changes import Changes
from xledger.commands.work.file_state import FileState
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import FOLDER_OF, place_at, places_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import events
from xledger.ledger.scope.edits import edit
from xledger.ledger.scope.file_state import Copy, is_splice, point_of

_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def streams(checkout: Checkout) -> set[str]:
    return {place.stream for path in git_merge.unmerged_paths(checkout) if (place := place_at(path))}


def mend(briefs: Briefs, name: str, *, unmerged: bool = False) -> None:
    """Replace what git left by the merged events. If one side has no events, it is first recorded as an edit."""
    stream, broken = briefs.work.stream(name), briefs.comparison(name).unreadable
    if not (stream.events and (broken or unmerged) and all(_broken_by_git(briefs, name, state) for state in broken)):
        return
    common, *sides = _versions(briefs.work.checkout, name)
    briefs.set_aside(name)
    briefs.discount(name, {exact_json.normal(side.brief.text) for side in sides if side})
    origin = (common and point_of(stream, common.brief.text)) or briefs.in_checkout(name).heads
    for side in filter(None, sides):
        if (before := stream.at(origin)) and point_of(stream, side.brief.text) is None:
            stays = side.status == before.status
            briefs.record_side(
                name, edit(side.place, side.status, side.brief) if stays else side.authored(events.Moved), origin
            )
    briefs.work.notes.append(f"Mended git's conflict in {name}. Stage the result with git add.")


def mend_log(work: Changes, path: str) -> None:
    """Keep both sides' lines. A log is only added to, and each line starts with its time, so sorting merges them."""
    content = work.checkout.read(path) if os.path.isfile(work.checkout.full(path)) else None
    lines = (content or b"").splitlines(keepends=True)
    if any(line.startswith(_MARKERS) for line in lines):
        work.write(path, b"".join(sorted({line for line in lines if not line.startswith(_MARKERS)})), content)


def _broken_by_git(briefs: Briefs, name: str, state: FileState) -> bool:
    """Whether git made the file unreadable: by its markers, or by keeping twice a key that both sides added."""
    if (cause := state.detail or "").endswith(exact_json.REPEATED_KEY):
        return is_splice(briefs.work.stream(name), exact_json.decode(briefs.work.checkout.read(state.path) or b""))
    return exact_json.CONFLICT_MARKERS in cause


def _versions(checkout: Checkout, name: str) -> list[Copy | None]:
    """The common version of a brief, then ours, then theirs."""
    return [_version(checkout, name, side) for side in git_merge.sides(checkout)]


def _version(checkout: Checkout, name: str, side: str) -> Copy | None:
    places = {place.path: place for place in places_of(name)[::-1]}
    for path, content in git_merge.files_at(checkout, side, list(places)):
        with suppress(exact_json.Unreadable):
            place, brief = places[path], Brief.parse(exact_json.decode(content))
            if side in git_merge.INDEX_STAGES and place.folder:
                # The index has both sides at one path, so only the status says which folder each was in.
                place = place._replace(folder=FOLDER_OF.get(brief.status, place.folder))
            return Copy(place, brief)
    return None
