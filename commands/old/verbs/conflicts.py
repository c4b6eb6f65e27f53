"""Seeing and settling conflicts."""

import click

from xledger.commands.cli.options import TEXT, as_of_option, limit_option, reason_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lookup import stream_named
from xledger.commands.work.tracked import git_conflicts, scan
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.three_way import Path, leaves
from xledger.ledger.scope import conflicts as rules
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import timestamp
from xledger.ledger.wording import one_line

_SHOWN = 4


@verb("ledger:conflicts")
@limit_option
@as_of_option
def conflicts(call: Call, limit: int | None, as_of: str | None) -> Reply:
    """List the scopes whose histories disagree, with the last event of each side."""
    with call.report(as_of) as project:
        found = [_described(stream) for stream in scan.conflicted(UnitOfWork(project), as_of)[:limit]]
    lines = []
    for each in found:
        lines.append(f"{each['name']}: {one_line(', '.join(each['fields']))}")
        for side in each["sides"]:
            said = f"{side['type']} by {side['actor'] or 'nobody'}"
            lines.append(f"  {side['id'][:12]}  {timestamp(side['at'])}  {one_line(said)}")
            lines += [f"    {one_line(f'{path} = {value}')[:200]}" for path, value in side["values"].items()][:_SHOWN]
        lines.append(f"  Fix: {command('ledger:resolve', each['name'], '--keep', 'EVENT')}")
    return Reply(found, "\n".join(lines) or "No conflicts.")


def _described(stream: Stream[Scope]) -> Object:
    assert stream.state is not None
    fields = list(dict.fromkeys(conflict.field for conflict in stream.state.conflicts))
    sides = [(event, scope) for event in rules.sides(stream) if (scope := stream.at((event.id,)))]
    shared = set.intersection(*({*leaves(scope.brief.data)} for _, scope in sides))
    return {
        "name": stream.name,
        "fields": fields,
        "sides": [_side(event, scope, shared, fields) for event, scope in sides],
    }


def _side(event: Event, scope: Scope, shared: set[tuple[Path, object]], fields: list[str]) -> Object:
    """`values` holds what only this side has, the disputed fields first."""
    disputed = tuple(field.partition(".[")[0] if "." in field else f"plan.{field}" for field in fields)
    own = [(".".join(path), value) for path, value in leaves(scope.brief.data) if (path, value) not in shared]
    act = {"id": event.id, "type": event.type, "at": event.at, "actor": event.actor}
    values = dict(sorted(own, key=lambda pair: not pair[0].startswith(disputed)))
    return act | {"status": scope.status, "title": scope.brief.title, "values": values}


@verb("ledger:resolve", "rate-limit --keep 3fa85f64", acts=True)
@scope_argument
@click.option("--keep", type=TEXT, required=True, metavar="EVENT", help="An event of the side that stands.")
@reason_option
def settle(call: Call, scope: str, keep: str, reason: str | None) -> Reply:
    """Settle a scope's conflicts for one side. What does not conflict stays, from both."""
    with call.scopes() as briefs:
        name = stream_named(briefs.work.project, scope)
        git_conflicts.mend(briefs, name)
        briefs.find(name, conflicted=True)
        resolved = rules.resolve(briefs.for_gates(name), keep.lower(), reason)
        recorded = {stream: briefs.apply(stream, [payload]) for stream, payload in resolved.items()}
        settled = briefs.load(name)
    others = [stream for stream in resolved if stream != name]
    lines = [f"Resolved {name} (status: {settled.status})." if resolved else f"No-op: {name} has no conflict."]
    lines += [f"The other scope of that name is now {other}." for other in others]
    return Reply(Change(settled, recorded.get(name, [])).as_json() | {"renamed": others}, "\n".join(lines))
