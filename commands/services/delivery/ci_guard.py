"""What a change in git must not do to the briefs and the event files."""

import shlex
from collections.abc import Iterator
from contextlib import suppress

from xledger.commands.adapters import git
from xledger.commands.services.delivery_branch import TRACKED
from xledger.commands.services.results import Check
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.tracked.compare import REFUSED_FIX, read_copies
from xledger.ledger.errors import command
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import LAYOUTS, Place, place_at, places_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import audit, events
from xledger.ledger.scope.file_state import Copy
from xledger.ledger.store import event_files
from xledger.ledger.store.event_files import FOLDER


def faults(briefs: Briefs, base: str) -> Iterator[Check]:
    """What is wrong with the change from a commit to the working tree."""
    project, checkout = briefs.work.project, briefs.work.checkout
    listed = git.paths(checkout, "diff", "--name-status", "--no-renames", "--relative", "-z", base, "--", *TRACKED)
    changes = dict(zip(listed[1::2], listed[::2], strict=True))
    changes |= dict.fromkeys(git.paths(checkout, "ls-files", "--others", "--exclude-standard", "-z", *LAYOUTS), "A")
    yield from (Check(path, "error", cause, REFUSED_FIX) for path, cause in project.refused.items())
    for stream in scan.conflicted(briefs.work):
        if (scope := briefs.work.in_checkout(stream.name).state) and scope.conflicts:
            yield Check(scope.place.path, "error", "its changes are in conflict", command("ledger:conflicts"))
    for path, change in changes.items():
        place = place_at(path)
        if (
            path.startswith(f"{FOLDER}/")
            and change != "A"
            and path not in event_files.SETTINGS
            and not _is_redaction(project, path)
        ):
            fix = f"Event files are only ever added. Restore it: git checkout {base[:12]} -- {shlex.quote(path)}"
            yield Check(path, "error", f"this event file was {'deleted' if change == 'D' else 'altered'}", fix)
        elif place and place.folder == "active" and change == "D":
            yield from _departure(briefs, place)
        elif place and place.folder == "completed" and change != "D":
            yield from _arrival(briefs, place, base)


def _is_redaction(project: Project, path: str) -> bool:
    """Whether the file is its own events, with just the payloads blanked whose redactions are here too."""
    name = path.rpartition("/")[2].removesuffix(".jsonl")
    held = event_files.events_in(project.db, name)
    blanks = [event for event in held if event.data is None]
    is_exact = path == event_files.path_of(name) and checkout_events.read(project, name) == event_files.content_of(held)
    return bool(blanks) and is_exact and all(checkout_events.holds_redaction(project, event) for event in blanks)


def _departure(briefs: Briefs, place: Place) -> Iterator[Check]:
    if not any(read_copies(briefs.work.checkout, places_of(place.stream))):
        fix = f"{command('ledger:rebuild')}, then end it with scope:complete, scope:fail or scope:cancel"
        yield Check(place.path, "error", "this active brief was deleted", fix)
    elif (scope := briefs.in_file(place.stream)) and scope.folder == "cancelled" and not scope.gated:
        fix = f"{command('scope:restore', place.stream)}, then {command('scope:cancel', place.stream)}"
        yield Check(place.path, "error", "this active brief was cancelled by hand", fix)


def _arrival(briefs: Briefs, place: Place, base: str) -> Iterator[Check]:
    found, checkout = briefs.record_edits(place.stream), briefs.work.checkout
    yield from (Check(state.path, "error", str(state.detail), state.refusal().fix) for state in found.unreadable)
    stream = briefs.work.in_checkout(place.stream)
    scope, ending = stream.state, audit.ending(stream)
    if found.unreadable or not (scope and ending) or _status_at(briefs, place.stream, base) == scope.status:
        return
    if (
        not briefs.work.keeps_event_files
        and "lifecycleWrite" in scope.brief.metadata
        and ending.type != events.Completed.TYPE
    ):
        return  # with no event files, the stamp is all that another clone can go by
    # Adoption runs no gate, so it vouches only in the change that brings the first event files.
    adopted = audit.is_inherited(ending) and git.ask(checkout, "cat-file", "-e", f"{base}:./{FOLDER}") is not None
    if (
        adopted
        or not scope.gated
        or scope.folder != "completed"
        or audit.bypassed_gate(stream, ending, briefs.work.stream)
    ):
        yield Check(place.path, "error", "it reached completed/ past the gate", command("scope:complete", place.stream))
    elif briefs.work.keeps_event_files and ending.id in found.lacking and not audit.is_inherited(ending):
        yield Check(place.path, "error", "the change lacks the event file of its ending", command("ledger:record"))


def _status_at(briefs: Briefs, name: str, commit: str) -> str | None:
    """The status of a brief that was in completed/ already."""
    for place in (each for each in places_of(name) if each.folder == "completed"):
        with suppress(exact_json.Unreadable):
            content = git.ask(briefs.work.checkout, "cat-file", "blob", f"{commit}:./{place.path}") or b""
            return Copy(place, Brief.parse(exact_json.decode(content))).status
    return None
