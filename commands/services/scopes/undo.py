"""Undoing an act on a scope by recording its reverse."""

import re
from functools import partial
from itertools import islice

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.scopes.lifecycle import require, warn_of_gaps, wip_override
from xledger.commands.services.scopes.lookup import events_starting, resolve_in
from xledger.commands.services.service import service
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import lifecycle
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import departures
from xledger.ledger.scope import undo as rules
from xledger.ledger.scope.events import Dropped
from xledger.ledger.scope.same_name import of_keeper
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.undo import UNDOABLE
from xledger.ledger.store import log
from xledger.ledger.store.event import Event


class Undoing(NamedTuple):
    event: Event
    """The act that was to be undone."""
    change: Change

    def as_json(self) -> Object:
        return self.change._replace(before=None).as_json() | {"undoes": self.event.id, "type": self.event.type}


@service
def undo(
    caller: Caller,
    *,
    target: str | None = None,
    event_id: str | None = None,
    batch: str | None = None,
    reason: str | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> list[Undoing]:
    """Undo one event, or all that the command `batch` did, or else the latest act on any scope.

    `target` names an event, or a scope whose latest act is meant.
    """
    events: list[Event] = []
    try:
        with write(caller, "scope:undo", dry_run=dry_run) as work:
            events = _of_batch(work, batch) if batch else _one(work, target, event_id)
            return _undo_all(work, events, reason, force=force)
    except BadUsage as error:
        if error.code != "person-required":
            raise
    # Only now is it known that a person is needed. They are asked outside the write lock, about these same events.
    with write(caller.confirmed("bring back a waiver"), "scope:undo", dry_run=dry_run) as work:
        return _undo_all(work, events, reason, force=force)


def _undo_all(work: UnitOfWork, events: list[Event], reason: str | None, *, force: bool) -> list[Undoing]:
    if not events:
        raise Refusal("nothing-to-undo", "There is no such act to undo.", command("ledger:log", "--limit", "20"))
    return [_undo(work, event, reason, force=force) for event in events]


def _undo(work: UnitOfWork, event: Event, reason: str | None, *, force: bool) -> Undoing:
    if event.type == Dropped.TYPE:
        return _bring_back(work, event, reason, force=force)
    scope, author = work.briefs.load(event.stream), work.author
    if event.id not in (history := of_keeper(work.briefs.for_gates(scope.name))).events:
        message = f"{event.type} {event.id[:12]} is not part of the work that this checkout builds on."
        raise Refusal("not-undoable", message, command("ledger:log", "--scope", scope.name))
    reverse = partial(rules.undo, history, event, author.at, reason)
    payloads = lifecycle.decide("scope:undo", scope, CurrentFacts(work), lambda _: reverse())
    passed = _pass_the_gates(work, event, rules.result_of(scope, payloads[0]), force=force) if payloads else {}
    with work.noting(passed):
        recorded = work.briefs.apply(scope.name, payloads)
    undone = work.briefs.load(scope.name)
    if "scope:complete" in passed.get(rules.GATED, ""):
        warn_of_gaps(work, undone)
    return Undoing(event, Change(undone, recorded, scope))


def _bring_back(work: UnitOfWork, removal: Event, reason: str | None, *, force: bool) -> Undoing:
    """Work outlasts a removal that it does not build on, so the undo is recorded on the scope as it last was."""
    if work.briefs.find(removal.stream):
        return Undoing(removal, Change(work.briefs.load(removal.stream), []))
    history, author = work.briefs.for_gates(removal.stream), work.author
    heads = history.heads_of(departures.before_departures(history, history.heads))
    scope = history.at(heads)
    assert scope is not None
    require(work, "scope:undo", scope)
    if scope.folder in IN_PROGRESS and not force:
        in_no_folder = scope._replace(place=scope.place._replace(folder=""))
        require(work, lifecycle.RESTORE_IN_PROGRESS, in_no_folder)
    elif scope.folder in IN_PROGRESS and (override := wip_override(work, 1)):
        work.author = author._replace(authority=(author.authority or {}) | rules.over_the_cap(override))
    recorded = work.briefs.apply_beside(scope.name, heads, [rules.bring_back(scope, removal, reason)])
    work.author = author
    return Undoing(removal, Change(work.briefs.load(scope.name), recorded))


def _pass_the_gates(work: UnitOfWork, event: Event, result: Scope, *, force: bool) -> dict[str, str]:
    """Ask the gates of the state that the undo leads to. Returns what its event is to say about them."""
    try:
        actions = lifecycle.require_undo(work.briefs.for_gates(event.stream), result, CurrentFacts(work), force=force)
    except Refusal as refusal:
        undoing = f"Undoing {event.type} {event.id[:12]} would make the scope {result.status}."
        refusal.message = f"{undoing} {refusal.message}"
        raise
    passed = {rules.GATED: " ".join(actions), **CurrentFacts(work).notes(result, actions)} if actions else {}
    if force and "scope:promote" in actions and (override := wip_override(work, 1)):
        passed |= rules.over_the_cap(override)
    return passed


def _of_batch(work: UnitOfWork, batch: str) -> list[Event]:
    """The command's last act on each scope. An outside edit that it only recorded on the way is not undone."""
    acts = [event for event in log.of_command(work.db, batch) if event.type in UNDOABLE]
    return list({event.stream: event for event in acts if "/" not in event.stream}.values())


def _one(work: UnitOfWork, target: str | None, event_id: str | None) -> list[Event]:
    prefix = event_id or (target if target and re.fullmatch("[0-9a-f]{8,64}", target) else None)
    found = events_starting(work.project, prefix) if prefix else []
    if found or event_id:
        return [event for event in found if "/" not in event.stream or event.type in UNDOABLE]
    if target:
        name = resolve_in(work, target, or_removed=True)
        if removal := departures.removal(work.briefs.for_gates(name)):
            return [removal]
        own = of_keeper(work.briefs.for_gates(work.briefs.load(name).name))
        return [event for event in own if event.type in UNDOABLE][-1:]
    acts = f"WHERE type IN ({', '.join('?' * len(UNDOABLE))}) AND instr(stream, '/') = 0"
    latest_first = log.select(work.db, f"{acts} ORDER BY position DESC", *UNDOABLE)
    return list(islice((each for each in latest_first if _is_this_checkouts(work, each)), 1))


def _is_this_checkouts(work: UnitOfWork, event: Event) -> bool:
    """Whether the event is here, or is this branch's own and has only been reset away."""
    if event.id in work.project.shelved.get(event.stream, ()):
        return False
    return event.id in work.in_checkout(event.stream).events or bool(checkout_events.own(work.project, [event.id]))
