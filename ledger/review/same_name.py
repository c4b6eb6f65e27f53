"""Telling apart the reviews, runs and comments of two scopes that were made under one name on different branches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from xledger.ledger.review.events import CommandRan
from xledger.ledger.scope.criteria import criteria, meaning
from xledger.ledger.scope.late_work import own_events
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.event import DISOWNED, REDACTED, Event
from xledger.ledger.store.stream import Stream

Signs = tuple[set[object], set[object]]
"""What links events to a scope: first what it asked for and relied on, then, as a weaker sign, who worked on it."""


def share_out(beside: Stream[Any], stream: Stream[Scope], scopes: Mapping[str, Scope]) -> dict[str, list[Event]]:
    """The events of a review or comment stream that belong to each of the scopes, in order.

    Those events name no scope, but each scope's were recorded without sight of the other's, so they form separate
    threads. A thread that cannot be told to be one scope's goes to all.
    """
    signs = {name: _signs_of_scope(stream, scope) for name, scope in scopes.items()}
    shares: dict[str, list[Event]] = {name: [] for name in scopes}
    for thread in _threads(beside):
        own = _signs_of_thread(beside, thread)
        scores = {name: (len(own[0] & each[0]), len(own[1] & each[1])) for name, each in signs.items()}
        for name in (name for name, score in scores.items() if score == max(scores.values())):
            shares[name] += thread
    return {name: sorted(events) for name, events in shares.items()}


def _threads(stream: Stream[Any]) -> Iterator[list[Event]]:
    """The groups of events that build on each other. An earlier resolution has cut the links between two scopes'."""
    disowned, linked = stream.disowned(stream.events), defaultdict[str, set[str]](set)
    for event in stream:
        for parent in (each for each in event.parents if (each in disowned) == (event.id in disowned)):
            linked[event.id].add(parent)
            linked[parent].add(event.id)
    left = set(stream.events)
    while left:
        for each in (thread := [left.pop()]):
            thread += linked[each] & left
            left -= linked[each]
        yield [event for each in thread if (event := stream.events[each]).type not in (DISOWNED, REDACTED)]


def _signs_of_scope(stream: Stream[Scope], scope: Scope) -> Signs:
    events = own_events(stream, scope)
    briefs = {then.revision: then.brief for event in events if (then := stream.at((event.id,)))}.values()
    asked = [*map(meaning, briefs), *((each.key, each.terms) for brief in briefs for each in criteria(brief))]
    relied_on = (id for event in events for id in (event.authority or {}).get(notes.REVIEWS, "").split())
    return {*asked, *relied_on, *(event.command for event in events)}, _parties(events)


def _signs_of_thread(stream: Stream[Any], thread: Sequence[Event]) -> Signs:
    payloads = list(map(stream.as_folded, thread))
    plans = (getattr(each, "plan", None) for each in payloads)
    items = (tuple(item) for each in payloads if isinstance(each, CommandRan) for item in each.items)
    return {*plans, *items, *(event.id for event in thread), *(event.command for event in thread)}, _parties(thread)


def _parties(events: Sequence[Event]) -> set[object]:
    return {each for event in events for each in (event.actor, event.session) if each}
