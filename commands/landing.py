"""Comparing the ledger with what git holds: on the delivery branch, and in a change."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from commands import carrying, drift, git
from commands.briefs import Briefs
from commands.checks import Check
from commands.policies import policy
from commands.project import Project
from commands.survey import REFUSED_FIX, read_copies
from ledger.errors import BadUsage, command
from ledger.formats import exact_json
from ledger.formats.places import LAYOUTS, Place, place_at, places_of
from ledger.formats.xbrief import Brief
from ledger.scope import conduct, events
from ledger.scope.copies import Copy
from ledger.store import event_files
from ledger.store.event_files import FOLDER

_TRACKED = (*LAYOUTS, FOLDER)


def delivery_tip(project: Project) -> str:
    """The remote's delivery branch, whether or not it has been fetched."""
    branch = policy(project)["deliveryBranch"] or git.default_branch(project.checkout)
    return f"origin/{branch or ('master' if git.commit(project.checkout, 'origin/master') else 'main')}"


def is_protected(project: Project, branch: str | None, named: Sequence[str] = ()) -> bool:
    """Whether policy forbids commits to the branch. `named` replaces the default branches."""
    values = policy(project)
    if not branch or values["allowDirectCommitsToMaster"] or os.environ.get("DEFT_ALLOW_DEFAULT_BRANCH_COMMIT") == "1":
        return False
    return branch in (named or ("main", "master", values["deliveryBranch"], git.default_branch(project.checkout)))


def require_commit(project: Project, ref: str, flag: str) -> str:
    if commit := git.commit(project.checkout, ref):
        return commit
    raise BadUsage("no-such-ref", f"{ref} is not a commit here.", f"Fetch the delivery branch, or pass {flag}.")


def touched(project: Project, base_ref: str | None, folders: Sequence[str]) -> set[str] | None:
    """The files that this branch has changed. None on the delivery line, or where git cannot say."""
    checkout = project.checkout
    tip = git.commit(checkout, base_ref or delivery_tip(project))
    if not (base := tip and git.line(checkout, "merge-base", tip, "HEAD")) or base == git.head(checkout):
        return None
    listings = (("diff", "--name-only", "--no-renames", "--relative", "-z", base), ("ls-files", "--others", "-z"))
    return {path for args in listings for path in git.paths(checkout, *args, "--", *folders)}


def unlanded(briefs: Briefs, tip: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """Each scope whose ending the commit lacks, with the cause. Files are compared, so a squash changes nothing."""
    paths = set(git.paths(briefs.work.checkout, "ls-tree", "-r", "--name-only", "-z", tip, "--", *_TRACKED))
    for name in names:
        stream = briefs.work.stream(name)
        scope, ending = stream.state, conduct.ending(stream)
        files = [file for each, file in event_files.of_stream(briefs.work.db, name) if ending and each == ending.id]
        if scope is None or scope.folder not in ("completed", "cancelled"):
            yield name, "it has not ended"
        elif paths.isdisjoint(place.path for place in places_of(name) if place.folder == scope.folder):
            yield name, f"its brief is not in {scope.folder}/ there"
        elif (
            briefs.carries
            and ending
            and not conduct.is_inherited(ending)
            and paths.isdisjoint(map(event_files.path_of, files))
        ):
            yield name, f"its brief is there, but not its event file {event_files.path_of(files[0])}"


def faults(briefs: Briefs, base: str) -> Iterator[Check]:
    """What is wrong with the change from a commit to the working tree."""
    project, checkout = briefs.work.project, briefs.work.checkout
    listed = git.paths(checkout, "diff", "--name-status", "--no-renames", "--relative", "-z", base, "--", *_TRACKED)
    changes = dict(zip(listed[1::2], listed[::2], strict=True))
    changes |= dict.fromkeys(git.paths(checkout, "ls-files", "--others", "--exclude-standard", "-z", *LAYOUTS), "A")
    yield from (Check(path, "error", cause, REFUSED_FIX) for path, cause in project.refused.items())
    for stream in drift.conflicted(briefs):
        if (scope := briefs.here(stream.name).state) and scope.conflicts:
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
    is_exact = path == event_files.path_of(name) and carrying.read(project, name) == event_files.content_of(held)
    return bool(blanks) and is_exact and all(carrying.holds_redaction(project, event) for event in blanks)


def _departure(briefs: Briefs, place: Place) -> Iterator[Check]:
    if not any(read_copies(briefs.work.checkout, places_of(place.stream))):
        fix = f"{command('ledger:rebuild')}, then end it with scope:complete, scope:fail or scope:cancel"
        yield Check(place.path, "error", "this active brief was deleted", fix)
    elif (scope := briefs.local(place.stream)) and scope.folder == "cancelled" and not scope.gated:
        fix = f"{command('scope:restore', place.stream)}, then {command('scope:cancel', place.stream)}"
        yield Check(place.path, "error", "this active brief was cancelled by hand", fix)


def _arrival(briefs: Briefs, place: Place, base: str) -> Iterator[Check]:
    found, checkout = briefs.take_in(place.stream), briefs.work.checkout
    yield from (Check(state.path, "error", str(state.detail), state.refusal().fix) for state in found.unreadable)
    stream = briefs.here(place.stream)
    scope, ending = stream.state, conduct.ending(stream)
    if found.unreadable or not (scope and ending) or _status_at(briefs, place.stream, base) == scope.status:
        return
    if not briefs.carries and "lifecycleWrite" in scope.brief.metadata and ending.type != events.Completed.TYPE:
        return  # with no event files, the stamp is all that another clone can go by
    # Adoption runs no gate, so it vouches only in the change that brings the first event files.
    adopted = conduct.is_inherited(ending) and git.ask(checkout, "cat-file", "-e", f"{base}:./{FOLDER}") is not None
    if adopted or not scope.gated or scope.folder != "completed" or conduct.bypassed_gate(stream, ending):
        yield Check(place.path, "error", "it reached completed/ past the gate", command("scope:complete", place.stream))
    elif briefs.carries and ending.id in found.lacking and not conduct.is_inherited(ending):
        yield Check(place.path, "error", "the change lacks the event file of its ending", command("ledger:record"))


def _status_at(briefs: Briefs, name: str, commit: str) -> str | None:
    """The status of a brief that was in completed/ already."""
    for place in (each for each in places_of(name) if each.folder == "completed"):
        with suppress(exact_json.Unreadable):
            content = git.ask(briefs.work.checkout, "cat-file", "blob", f"{commit}:./{place.path}") or b""
            return Copy(place, Brief.parse(exact_json.decode(content))).status
    return None
