"""The ordered plan, as its verbs and `next` both see it."""

from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.local import snapshots
from xledger.commands.work.project import Project
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import plan_sequence as rules
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import ENDED, progress, stem_of
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue


def latest(project: Project) -> Object | None:
    return rules.active(snapshots.latest(project, "sequence"))


def open_scopes(work: UnitOfWork, entry: Object) -> list[Scope]:
    """The scopes that an entry stands for, by its id or else its issue. It refuses if all of them have ended."""
    named = work.briefs.peek(queue.named(work.db, stem_of(entry["id"])))
    number = entry.get("issue") or (entry["kind"] == "issue" and entry["id"].removeprefix("#"))
    found = [named] if named else scopes_of(work, None, int(number)) if str(number).isdecimal() else []
    still_open = [each for each in found if progress(each.status) < ENDED]
    rules.require_open(entry, {} if still_open else {each.name: each.status for each in found})
    return still_open
