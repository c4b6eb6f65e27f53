"""Putting unlanded work aside, and taking it back."""

from collections import defaultdict
from collections.abc import Iterable

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lookup import stream_named
from xledger.commands.services.service import service
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing import reviews
from xledger.commands.work.standing.delivery import landed_files
from xledger.commands.work.standing.shelved import Branches
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import shelf
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import event_files, origins
from xledger.ledger.store.kinds import kind_of, travels_in_git
from xledger.ledger.wording import counted

Events = dict[str, set[str]]
"""The ids of some events, by stream."""


class Shelving(NamedTuple):
    events: Events
    undone: bool

    @property
    def total(self) -> int:
        return sum(map(len, self.events.values()))

    def as_json(self) -> Object:
        ids = sorted(each for ids in self.events.values() for each in ids)
        return {"changed": bool(ids), "undone": self.undone, "streams": sorted(self.events), "events": ids}


@service
def shelve(
    caller: Caller, reference: str | None, branch: str | None, reason: str | None = None, *, undo: bool = False
) -> Shelving:
    """Put aside the unlanded events of one scope or of one branch or, with `undo`, take them off the shelf."""
    with write(caller, "ledger:shelve") as work:
        if not work.keeps_event_files:
            message = "This project keeps no event files, so all of its events are here and none can be shelved."
            raise BadUsage("no-event-files", message, command("scope:cancel", reference or "SCOPE"))
        chosen = _of_scope(work, reference) if reference else _of_branch(work, branch or "")
        on_shelf = {name: work.stream(shelf.stream_of(name)).state or frozenset() for name in chosen}
        if undo:
            chosen = {name: ids & on_shelf[name] for name, ids in chosen.items()}
        else:
            chosen = _to_put_aside(work, chosen, prefer_elsewhere=bool(reference))
            chosen = {name: ids - on_shelf[name] for name, ids in chosen.items()}
        chosen = {name: ids for name, ids in sorted(chosen.items()) if ids}
        for name, ids in chosen.items():
            work.record(shelf.stream_of(name), [(shelf.Unshelved if undo else shelf.Shelved)(sorted(ids), reason)])
    return Shelving(chosen, undo)


def _of_scope(work: UnitOfWork, reference: str) -> Events:
    stream = work.project.whole_stream(stream_named(work.project, reference))
    if not travels_in_git(stream.name):
        raise BadUsage("bad-usage", f"{stream.name} is local, and on no branch.", "Give a scope, or --branch.")
    names = getattr(stream.state, "names", ()) or [stream.name]
    return {name: set(work.project.whole_stream(name).events) for name in [*names, f"review/{names[0]}"]}


def _of_branch(work: UnitOfWork, branch: str) -> Events:
    """Its own events. Those that another live branch has brought along are that branch's too."""
    every, branches = origins.every(work.db), Branches(work.project)
    own = {number for number, each in every.items() if each.branch == branch and each.via != origins.DELIVERY}
    if not own:
        fix = f"If its work came through the hub, shelve it by scope: {command('ledger:shelve', 'SCOPE')}"
        raise Refusal("branch-not-found", f"No unlanded event was recorded on a branch named {branch}.", fix)
    gone = {number for number, each in every.items() if not branches.is_live(each)} - own
    others = {each.id for each in origins.only_from(work.db, gone)}
    return _by_stream((e.stream, e.id) for e in origins.only_from(work.db, own | gone) if e.id not in others)


def _to_put_aside(work: UnitOfWork, chosen: Events, *, prefer_elsewhere: bool) -> Events:
    """Of a scope that is worked on both here and elsewhere, it is the work elsewhere that is meant."""
    unlanded = _without_landed(work, chosen)
    elsewhere = {name: ids & checkout_events.lacking(work.project, name).keys() for name, ids in unlanded.items()}
    if prefer_elsewhere and any(elsewhere.values()):
        unlanded = elsewhere
    elif here := sum(len(ids - elsewhere[name]) for name, ids in unlanded.items()):
        work.notes.append(f"This checkout has the files of {counted(here, 'event')}, which still count here.")
    shelved = work.project.shelved
    going = {name: {*unlanded.get(name, ()), *shelved.get(name, ())} for name in {*unlanded, *shelved}}
    for name in (each for each in unlanded if kind_of(each) == "review"):
        ids, unlanded[name] = unlanded[name], reviews.of_abandoned_work(work.project, name, unlanded[name], going)
        if ids != unlanded[name]:
            work.notes.append(f"Some events of {name} were not shelved, because the work that they judged was not.")
    return unlanded


def _without_landed(work: UnitOfWork, chosen: Events) -> Events:
    filed = [(name, *each) for name in chosen for each in event_files.of_stream(work.db, name)]
    delivered = landed_files(work.project, {file for _, _, file in filed})
    landed = {event_id for _, event_id, file in filed if file in delivered}
    return {name: ids - landed for name, ids in chosen.items()}


def _by_stream(events: Iterable[tuple[str, str]]) -> Events:
    found = defaultdict[str, set[str]](set)
    for name, event_id in events:
        found[name].add(event_id)
    return found
