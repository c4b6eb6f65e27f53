"""Listing the scopes whose histories disagree, and settling one for a side."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import stream_named
from xledger.commands.services.service import service
from xledger.commands.services.store import parting
from xledger.commands.work import scan
from xledger.commands.work.report import report
from xledger.commands.work.tracked import git_conflicts
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.three_way import Path, leaves
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import conflicts as rules
from xledger.ledger.scope.late_work import present_name
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream


class Side(NamedTuple):
    event: Event
    """The side's last event."""
    scope: Scope
    """As this side has it."""
    values: dict[str, object]
    """By dotted path, the values of its brief that some other side lacks. The disputed fields come first."""

    def as_json(self) -> Object:
        event = {"id": self.event.id, "type": self.event.type, "at": self.event.at, "actor": self.event.actor}
        return event | {"status": self.scope.status, "title": self.scope.brief.title, "values": self.values}


class Conflict(NamedTuple):
    name: str
    fields: list[str]
    """Those that the sides disagree about."""
    sides: list[Side]

    def as_json(self) -> Object:
        return {"name": self.name, "fields": self.fields, "sides": [side.as_json() for side in self.sides]}


class Resolution(NamedTuple):
    change: Change
    renamed: list[str]
    """Where the sides were different scopes of one name, the new names of those that lost it."""

    def as_json(self) -> Object:
        return self.change.as_json() | {"renamed": self.renamed}


@service
def conflicts(caller: Caller, *, limit: int | None = None, as_of: str | None = None) -> list[Conflict]:
    with report(caller, as_of) as project:
        return [_conflict(stream) for stream in scan.conflicted(UnitOfWork(project), as_of)[:limit]]


@service
def resolve(caller: Caller, reference: str, keep: str, reason: str | None = None) -> Resolution:
    """Settle a scope's conflicts for one side. `keep` is the start of the id of an event on that side."""
    with write(caller, "ledger:resolve") as work:
        name = stream_named(work.project, reference)
        git_conflicts.mend(work.briefs, name)
        work.briefs.require_usable(name)
        if (disputed := work.briefs.for_resolving(name)).state:
            require(work, "ledger:resolve", disputed.state)
        outcome = rules.resolve(disputed, keep.lower(), reason)
        if len(outcome) > 1:
            recorded, renamed = parting.part(work, disputed, outcome)
        else:
            renamed = []
            recorded = work.briefs.resolve(disputed, {stream: [each.resolved] for stream, each in outcome.items()})
        work.briefs.gather_late_work(name)
        scope = work.briefs.in_file(present_name(name, work.briefs.in_checkout)) or work.briefs.load(name)
    return Resolution(Change(scope, recorded[:1]), renamed)


def _conflict(stream: Stream[Scope]) -> Conflict:
    assert stream.state is not None
    fields = list(dict.fromkeys(conflict.field for conflict in stream.state.conflicts))
    versions = [(event, scope) for event in rules.sides(stream) if (scope := stream.at((event.id,)))]
    shared = set.intersection(*(set(leaves(scope.brief.data)) for _, scope in versions))
    sides = [Side(event, scope, _own_values(scope, shared, fields)) for event, scope in versions]
    return Conflict(stream.name, fields, sides)


def _own_values(scope: Scope, shared: set[tuple[Path, object]], fields: list[str]) -> dict[str, object]:
    disputed = tuple(map(_path_in_brief, fields))
    values = [(".".join(path), value) for path, value in leaves(scope.brief.data) if (path, value) not in shared]
    return dict(sorted(values, key=lambda pair: not pair[0].startswith(disputed)))


def _path_in_brief(field: str) -> str:
    """The dotted path of a disputed field, up to its first list. A bare name, such as `status`, is in the plan."""
    return field.partition(".[")[0] if "." in field else f"plan.{field}"
