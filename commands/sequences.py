"""The ordered plan, as its verbs and `next` both see it."""

from commands import snapshots
from commands.acts import Acts
from commands.ingesting import scopes_of
from commands.project import Project
from ledger import sequence as rules
from ledger.formats.exact_json import Object
from ledger.formats.places import ENDED, progress, stem_of
from ledger.scope.state import Scope
from projections import queue


def latest(project: Project) -> Object | None:
    return rules.active(snapshots.latest(project, "sequence"))


def open_scopes(acts: Acts, entry: Object) -> list[Scope]:
    """The scopes that an entry stands for, by its id or else its issue. It refuses if all of them have ended."""
    named = acts.peek(queue.named(acts.work.db, stem_of(entry["id"])))
    number = entry.get("issue") or (entry["kind"] == "issue" and entry["id"].removeprefix("#"))
    found = [named] if named else scopes_of(acts, None, int(number)) if str(number).isdecimal() else []
    still_open = [each for each in found if progress(each.status) < ENDED]
    rules.require_open(entry, {} if still_open else {each.name: each.status for each in found})
    return still_open
