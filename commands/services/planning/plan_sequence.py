"""Setting, following and clearing the ordered plan."""

from typing import cast

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.project import Project
from xledger.commands.work.report import report
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write_local
from xledger.ledger import plan_sequence as rules
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.formats.issues import Ref
from xledger.ledger.formats.paths import ENDED, progress, stem_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.plan_sequence import Entry, OrderedPlan
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue


class Position(NamedTuple):
    """A plan, and how far it has got."""

    plan: OrderedPlan

    @property
    def entry(self) -> Entry | None:
        """The current entry, or None once the plan is exhausted."""
        return None if self.plan["exhausted"] else rules.current(self.plan)

    def as_json(self) -> Object:
        return {**self.plan, "current": self.entry}


@service
def set_plan(caller: Caller, document: object) -> Position:
    """`document` is parsed JSON in the shape of Directive's file. It replaces any earlier plan."""
    plan = _validated(document)
    with write_local(caller, "plan-sequence:set") as work:
        return Position(local_events.begin(work, "sequence", [rules.start(plan, caller.actor)]))


@service
def current(caller: Caller, as_of: str | None = None) -> Position:
    """Refuses if there is no plan or, unless it is asked about the past, if the current entry's work has ended."""
    with report(caller, as_of) as project:
        position = Position(rules.require_set(_state(project)))
        if position.entry and not as_of:
            open_scopes(UnitOfWork(project), position.entry)
    return position


@service
def advance(caller: Caller) -> Position:
    with write_local(caller, "plan-sequence:advance") as work:
        plan = rules.require_set(_state(work.project))
        return Position(local_events.extend(work, "sequence", rules.advance(plan)))


@service
def clear(caller: Caller) -> bool:
    """Returns whether there was a plan to clear."""
    with write_local(caller, "plan-sequence:clear") as work:
        if rules.active(_state(work.project)) is None:
            return False
        local_events.extend(work, "sequence", [rules.Cleared()])
    return True


@service
def verify(caller: Caller, kind: str, target: str) -> Entry:
    """The current entry. Refuses if that is not the target, or if its work has ended."""
    with preview(caller) as work:
        entry = rules.current(rules.require_set(_state(work.project)))
        rules.verify(entry, kind, target)
        open_scopes(work, entry)
    return entry


def open_scopes(work: UnitOfWork, entry: Entry) -> list[Scope]:
    """The entry's scopes that have not ended. Refuses if the entry is pending but all its scopes have ended."""
    found = _scopes_of_entry(work, entry)
    rules.require_open(entry, {scope.name: scope.status for scope in found})
    return [scope for scope in found if progress(scope.status) < ENDED]


def _scopes_of_entry(work: UnitOfWork, entry: Entry) -> list[Scope]:
    """The scope that the entry's id names, or else the scopes of its issue."""
    if named := work.briefs.peek(queue.named(work.db, stem_of(entry["id"]))):
        return [named]
    issue = rules.issue_of(entry)
    return [] if issue is None else scopes_of(work, Ref("", issue))


def _state(project: Project) -> rules.State:
    state: rules.State = snapshots.latest(project, "sequence")
    return state


def _validated(document: object) -> OrderedPlan:
    from xledger.ledger.formats import deft_files  # loads pydantic, which only setting a plan needs

    try:
        return cast(OrderedPlan, deft_files.read("sequence", exact_json.dumps(document)))
    except Unreadable as cause:
        fix = "Give `entries`, each with id and kind."
        raise BadUsage("bad-sequence", f"That is no ordered plan: {cause}.", fix) from None
