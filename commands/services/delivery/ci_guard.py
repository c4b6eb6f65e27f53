"""The CI guard: what a change in git must not do to the briefs and the event files."""

import shlex
from collections.abc import Iterator
from contextlib import suppress

from xledger.commands.adapters import git, git_delivery
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.git_delivery import ADDED, DELETED
from xledger.commands.services import changed_files, signatures
from xledger.commands.services.audit_lookup import lookup_in
from xledger.commands.services.change_base import Base, policy_at, signers_file
from xledger.commands.services.changed_files import TRACKED
from xledger.commands.services.delivery_branch import delivery_tip, require_commit
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work import scan
from xledger.commands.work.file_state import REFUSED_FIX
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.tracked.compare import read_copies
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger import audit, finding
from xledger.ledger.errors import command
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import ENDED, LAYOUTS, Place, place_at, places_of, progress
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.gates import needs_review
from xledger.ledger.imports.item import LATE
from xledger.ledger.scope import endings, events, renaming
from xledger.ledger.scope.events import is_inherited
from xledger.ledger.scope.evidence_gate import is_unproven, judgements
from xledger.ledger.scope.file_state import Copy
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import event_files
from xledger.ledger.store.event import Event
from xledger.ledger.store.event_files import FOLDER
from xledger.projections.read import scopes

_TAKING_BACK = (events.Undone.TYPE, events.Restored.TYPE, events.Moved.TYPE, events.Removed.TYPE)


@service
def check_change(caller: Caller, base_ref: str | None = None) -> list[Check]:
    """Check all that has changed, committed or not, since this branch left `base_ref` or the delivery branch."""
    with preview(caller) as work:
        hide_elsewhere(work.project)  # so that one commit gets the same verdict on every machine
        tip = delivery_tip(work.project)
        ref = base_ref or tip
        if not base_ref and not git.commit(work.checkout, tip):
            caller.warn(f"There is no {tip}, so only uncommitted changes are checked. Pass --base-ref.")
            ref = "HEAD"
        commit = require_commit(work.project, ref, "--base-ref")
        found = list(_faults(work, git_delivery.fork_point(work.checkout, commit) or commit))
    return found or [Check("write-guard", "ok", f"nothing since {ref} bypasses the ledger")]


def _faults(work: UnitOfWork, base: str) -> Iterator[Check]:
    """What is wrong with the change from the commit `base` to the working tree."""
    changes = changed_files.since(work.checkout, base, TRACKED)
    changes |= dict.fromkeys(changed_files.untracked(work.checkout, LAYOUTS, with_ignored=False), ADDED)
    for path, cause in work.project.refused.items():
        yield Check(path, "error", cause, REFUSED_FIX)
    yield from _conflicts(work)
    yield from _unproven(work)
    reverted = [place for path in changes if (place := place_at(path)) and _is_reverted(work, place, changes)]
    restore = f"git checkout {base[:12]} -- {FOLDER}\n" * _loses_events(changes)
    for place in reverted:
        yield Check(place.path, "error", "this ended work was taken back by git alone", restore + _reopen(place))
    for path, change in changes.items():
        place = place_at(path)
        if path.startswith(f"{FOLDER}/"):
            yield from _check_event_file(work.project, path, change, base, reverted)
        elif place and place.folder == "active" and change == DELETED:
            yield from _check_gone_from_active(work, place)
        elif place and place.folder == "completed" and change != DELETED:
            yield from _check_completed(work, place, base)


def _conflicts(work: UnitOfWork) -> Iterator[Check]:
    for stream in scan.conflicted(work):
        scope = work.in_checkout(stream.name).state
        if scope and scope.conflicts:
            yield Check(scope.place.path, "error", "its changes are in conflict", command("ledger:conflicts"))


def _unproven(work: UnitOfWork) -> Iterator[Check]:
    for scope in filter(None, map(work.briefs.in_file, scopes.unproven(work.db))):
        if is_unproven(scope, needs_review=needs_review(work.policy)):
            yield _unmet(scope, "a merge has added a criterion that its completion never met")


def _unmet(scope: Scope, message: str) -> Check:
    steps = [each.fix(scope) for each in judgements(scope) if not each.met] + [command("scope:complete", scope.name)]
    return Check(scope.place.path, "error", message, ", then ".join(steps))


def _is_reverted(work: UnitOfWork, place: Place, changes: dict[str, str]) -> bool:
    """Whether the change takes an ended brief back, with no event that says so. Git never undoes an event."""
    if changes[place.path] != DELETED or place.folder not in ("completed", "cancelled"):
        return False
    files = work.briefs.comparison(place.stream)
    is_open = all(progress(each.copy.status) != ENDED and each.payload is None for each in files.verdicts)
    is_explained = any(event.type in _TAKING_BACK for event in files.stream)
    return files.is_taken_back() or (_loses_events(changes) and is_open and not is_explained)


def _loses_events(changes: dict[str, str]) -> bool:
    return any(path.startswith(f"{FOLDER}/") and change == DELETED for path, change in changes.items())


def _reopen(place: Place) -> str:
    return command("scope:reopen", place.stream, "--reason", "REASON")


def _check_event_file(project: Project, path: str, change: str, base: str, reverted: list[Place]) -> Iterator[Check]:
    if change == ADDED or path in event_files.SETTINGS or _is_as_it_should_be(project, path):
        return
    how = "deleted" if change == DELETED else "altered"
    fix = f"Event files are only ever added. Restore it: git checkout {base[:12]} -- {shlex.quote(path)}"
    fix += "".join(f"\nThen, to take the work back: {_reopen(place)}" for place in reverted[:1])
    yield Check(path, "error", f"this event file was {how}", fix)


def _is_as_it_should_be(project: Project, path: str) -> bool:
    """Whether the file holds exactly its events, and this checkout has a redaction for each blanked payload.

    So a change may redact a file, or mend one that the base has mangled.
    """
    name = path.rpartition("/")[2].removesuffix(".jsonl")
    held = event_files.events_in(project.db, name)
    blanked = [event for event in held if event.data is None]
    is_exact = path == event_files.path_of(name) and checkout_events.read(project, name) == event_files.content_of(held)
    return bool(held) and is_exact and all(checkout_events.holds_redaction(project, event) for event in blanked)


def _check_gone_from_active(work: UnitOfWork, place: Place) -> Iterator[Check]:
    files = work.briefs.record_edits(place.stream)
    if files.stream.events and work.briefs.in_file(place.stream) is None:  # it was removed or renamed, on record
        return
    if not any(read_copies(work.checkout, places_of(place.stream))):
        fix = f"{command('ledger:rebuild')}, then end it with scope:complete, scope:fail, scope:cancel or scope:remove"
        yield Check(place.path, "error", "this active brief was deleted", fix)
    elif (scope := work.briefs.in_file(place.stream)) and scope.folder == "cancelled" and not scope.gated:
        fix = f"{command('scope:restore', place.stream)}, then {command('scope:cancel', place.stream)}"
        yield Check(place.path, "error", "this active brief was cancelled by hand", fix)


def _check_completed(work: UnitOfWork, place: Place, base: str) -> Iterator[Check]:
    """Check a brief in completed/ that the change adds or alters."""
    files = work.briefs.record_edits(place.stream)
    if files.unreadable:
        yield from (Check(state.path, "error", str(state.detail), state.refusal().fix) for state in files.unreadable)
        return
    stream = work.in_checkout(place.stream)
    scope, ending = stream.state, endings.ending(stream)
    if not (scope and ending):
        return
    at_base = (ended_at(work.checkout, base, name) for name in (scope.name, *scope.former_names))
    if any(each and each.status == scope.status for each in at_base):
        return
    for name in reversed(scope.former_names):  # the ending that a rename carried over is judged where it was made
        if ending.type == events.Resolved.TYPE and (before := renaming.before_departure(work.in_checkout(name))):
            stream, ending = before, endings.ending(before) or ending
    if _is_taken_on_trust(work, scope, ending):
        return
    unrecorded = {event.id for event in work.events}
    past_the_gate, complete = "it reached completed/ past the gate", command("scope:complete", place.stream)
    if ending.id in unrecorded and not scope.gated and "lifecycleWrite" in scope.brief.metadata:
        fix = f"If a verb ended it, commit its files under {FOLDER}/: {command('ledger:record')}. If not: {complete}"
        yield Check(place.path, "error", f"{past_the_gate}, or the change lacks the event file of its ending", fix)
    elif _is_late_adoption(work, ending, base) or not scope.gated or scope.folder != "completed":
        yield Check(place.path, "error", past_the_gate, complete)
    elif audit.bypassed_gate(stream, ending, lookup_in(work)):
        # The event claims to have passed the gate, so scope:complete alone would find nothing to do.
        yield Check(place.path, "error", past_the_gate, f"{command('scope:undo', ending.id[:12])}, then {complete}")
    elif scope.status == "completed" and not (is_inherited(ending) or scope.unproven) and _has_open_criterion(scope):
        fix = f"{command('scope:reopen', place.stream, '--reason', 'REASON')}, then meet it and {complete}"
        yield Check(place.path, "error", "it has a criterion that its completion never met", fix)


def _has_open_criterion(scope: Scope) -> bool:
    return any(not each.met and scope.is_open(each.criterion) for each in judgements(scope))


def _is_taken_on_trust(work: UnitOfWork, scope: Scope, ending: Event) -> bool:
    """Without event files, another clone's only sign that a verb ended the scope is the stamp in the brief."""
    is_stamped = "lifecycleWrite" in scope.brief.metadata
    return not work.keeps_event_files and is_stamped and ending.type != events.Completed.TYPE


def _is_late_adoption(work: UnitOfWork, ending: Event, base: str) -> bool:
    """Adoption runs no gate, so it excuses a completed brief only in the change that adds the first event files.

    After that, a person must have vouched for it, as `import` has them do.
    """
    if not (is_inherited(ending) and git_delivery.exists_at(work.checkout, base, FOLDER)):
        return False
    vouched = work.in_checkout(finding.stream_of(finding.finding_id(LATE, ending)))
    if not vouched.events:
        return True
    with signers_file(work.checkout, Base(base, base, base, policy_at(work.checkout, base, base))) as signers:
        return signatures.acknowledgement(signers, vouched) is None


def ended_at(checkout: Checkout, commit: str, name: str) -> Copy | None:
    """The brief in the commit, if the commit already has it in completed/."""
    places = {each.path: each for each in places_of(name) if each.folder == "completed"}
    for path, content in git_delivery.contents_at(checkout, commit, list(places)):
        with suppress(exact_json.Unreadable):
            return Copy(places[path], Brief.parse(exact_json.decode(content)))
    return None
