"""Folding a stream.

A stream is a graph, like a git history. The state at an event is `evolve` applied to the state at its
parents, and the state at several heads is their three-way merge. The result depends only on the set of events.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Generic, TypeVar

from xledger.ledger.errors import BadUsage
from xledger.ledger.store.event import DISOWNED, REDACTED, Author, Event, Heads, Payload, decode, payload, seal

S = TypeVar("S")

_OURS, _THEIRS, _BEHIND_SHARED = 1, 2, 4


@payload
class Redacted(Payload):
    """Every ledger that gets this event blanks the payload of `event`, which is in the same stream.

    `remains` holds that payload's fields without their text, and is folded in its place. `fingerprints` identify the
    files that showed the text, which could otherwise be mistaken for edits and recorded again.
    """

    TYPE = REDACTED
    event: str
    reason: str
    remains: dict[str, Any]
    fingerprints: list[str]


@payload
class Disowned(Payload):
    """These events are about another scope that had the same name, and are left out of the fold from here on.

    It replaces any earlier such event.
    """

    TYPE = DISOWNED
    events: list[str]


class Subject(Generic[S]):
    """What the events of one kind of stream mean. The state before any event is None."""

    def __init__(
        self,
        payloads: Iterable[type[Payload]],
        evolve: Callable[[S | None, Payload, Event], S | None],
        merge: Callable[[S | None, S, S], S] | None = None,
        rank: Callable[[S], int] = lambda state: 0,
        likeness: Callable[[S], object] = id,
        surviving: "Callable[[Stream[S], Sequence[str]], Sequence[str]]" = lambda stream, heads: heads,
        precedence: "Callable[[Stream[S], str], int]" = lambda stream, head: 0,
    ) -> None:
        self.payloads = {cls.TYPE: cls for cls in payloads} | {Redacted.TYPE: Redacted}
        self.evolve = evolve
        self.merge = merge
        """Merges two branches, given their base. Without it they cannot conflict, and are folded one after another."""
        self.rank = rank
        """Where a stream has several first events, as twin files give it, the one whose state ranks highest wins."""
        self.likeness = likeness
        """Gives equal values for states that count as the same, even if they descend from different first events."""
        self.surviving = surviving
        """The heads to merge in place of some, of which one has no state because its side removed the subject."""
        self.precedence = precedence
        """A head for which this is higher is merged sooner, since it gives the others a better base than they share."""

    def knows(self, event: Event) -> bool:
        cls = self.payloads.get(event.type)
        return cls is not None and event.schema <= cls.SCHEMA

    def payload(self, event: Event) -> Payload | None:
        """None if the event is redacted, or from a newer release."""
        cls = self.payloads.get(event.type)
        if event.data is None or cls is None or event.schema > cls.SCHEMA:
            return None
        return decode(cls, event.schema, event.data)


UNKNOWN: Subject[Any] = Subject((), lambda state, payload, event: None)


class Stream(Generic[S]):
    """The events of one stream, which must include every ancestor, and the state at each point."""

    def __init__(
        self,
        subject: Subject[S],
        name: str,
        events: Iterable[Event] = (),
        redactions: Mapping[str, Redacted] = {},
        states: Mapping[Heads, S | None] = {},
    ) -> None:
        """`states` are those that a longer stream has worked out already."""
        self.subject = subject
        self.name = name
        self.events: dict[str, Event] = {}
        self.heads: Heads = ()
        self._states: dict[Heads, S | None] = {(): None, **states}
        ordered = sorted(events)
        found = [subject.payload(event) for event in ordered if event.type == REDACTED]
        self.redactions: dict[str, Redacted] = {each.event: each for each in found if isinstance(each, Redacted)}
        """By the id of the event that each blanks. They apply to the past too, so `up_to` passes them on."""
        self.redactions.update(redactions)
        for event in ordered:
            self._fold(event)

    def __iter__(self) -> Iterator[Event]:
        return iter(sorted(self.events.values()))

    @property
    def state(self) -> S | None:
        return self.at(self.heads)

    def at(self, heads: Heads) -> S | None:
        if heads not in self._states:
            self._states[heads] = self.merged(heads)
        return self._states[heads]

    def points(self) -> list[Heads]:
        """Every point that an author has seen or made, oldest first."""
        seen = [point for event in self for point in (event.parents, (event.id,))]
        return [point for point in dict.fromkeys([*seen, self.heads]) if point]

    def add(self, payload: Payload, author: Author, parents: Heads | None = None) -> Event:
        """Author an event on top of `parents`, by default the whole stream."""
        self.require_known()
        parents = self.heads if parents is None else parents
        version = 1 + max((self.events[parent].version for parent in parents), default=0)
        event = seal(self.name, payload, author, parents, version)
        if event.id not in self.events:
            self._fold(event)
        return event

    def require_known(self) -> None:
        for event in self.events.values():
            if not self.subject.knows(event):
                message = f"{self.name} holds an event from a newer xledger ({event.type} v{event.schema})."
                raise BadUsage("upgrade-needed", message, "Upgrade xledger, then run the command again.")

    def ancestry(self, ids: Iterable[str]) -> set[str]:
        """These events and all that they descend from."""
        found, waiting = set[str](), list(ids)
        while waiting:
            if (event_id := waiting.pop()) not in found:
                found.add(event_id)
                waiting += self.events[event_id].parents
        return found

    def shared_by(self, ids: Iterable[str]) -> set[str]:
        """The ancestry that all these events have in common."""
        return set.intersection(*(self.ancestry([each]) for each in ids))

    def descends(self, event: Event, earlier: str) -> bool:
        return self._latest_shared([earlier], event.id) == (earlier,)

    def heads_of(self, ids: Iterable[str]) -> Heads:
        ancestry = self.ancestry(ids)
        return tuple(sorted(ancestry.difference(*(self.events[each].parents for each in ancestry))))

    def up_to(self, ids: Iterable[str]) -> "Stream[S]":
        """The stream as someone saw it who knew only these events."""
        events = (self.events[each] for each in self.ancestry(ids))
        return Stream(self.subject, self.name, events, self.redactions, self._states)

    def without(self, ids: Collection[str]) -> "Stream[S]":
        """The stream without these events, but for those that some other event builds on."""
        return self.up_to(self.events.keys() - ids) if ids else self

    def as_of(self, at: str | None) -> "Stream[S]":
        return self if at is None else self.up_to(event.id for event in self if event.at <= at)

    def merged(self, heads: Sequence[str], merge: Callable[[S | None, S, S], S] | None = None) -> S | None:
        """Merge the other heads into the first, as the subject does it or by `merge`."""
        if (merge := merge or self.subject.merge) is None:
            ids = self.ancestry(heads)
            return reduce(self._evolved, sorted(self.events[each] for each in ids - self.disowned(ids)), None)
        if any(self._states[head,] is None for head in heads):
            heads = self.subject.surviving(self, heads)
        if len(heads) > 2:
            heads = [heads[0], *sorted(heads[1:], key=lambda head: -self.subject.precedence(self, head))]
        state = self._states[heads[0],]
        for count, head in enumerate(heads[1:], 1):
            other = self._states[head,]
            if state is None or other is None:
                state = other if state is None else state
            else:
                base = self._latest_shared(heads[:count], head) or self._base_of_twins(heads[:count], head)
                state = merge(self.last_state(base), state, other)
        return state

    def disowned(self, ids: Collection[str]) -> set[str]:
        """The events that the latest `Disowned` among these gives to another scope."""
        latest = max((event for each in ids if (event := self.events[each]).type == DISOWNED), default=None)
        said = latest and self.subject.payload(latest)
        return set(said.events) if isinstance(said, Disowned) else set()

    def last_state(self, heads: Heads) -> S | None:
        """The state at this point or, if the subject had been removed there, before that.

        Two sides can each bring it back. Without a base, one side's changes could not be told from the other's.
        """
        while heads and self.at(heads) is None:
            heads = self.heads_of([parent for head in heads for parent in self.events[head].parents])
        return self.at(heads)

    def _latest_shared(self, ours: Sequence[str], theirs: str) -> Heads:
        """The heads of the history that two sides share. It walks back only as far as they differ, as git does."""
        marks = dict.fromkeys(ours, _OURS)
        marks[theirs] = marks.get(theirs, 0) | _THEIRS
        found = []
        while any(mark < _BEHIND_SHARED for mark in marks.values()):
            event = max(self.events[each] for each in marks)  # so it comes after all of its children
            if (mark := marks.pop(event.id)) == _OURS | _THEIRS:
                found.append(event.id)
                mark |= _BEHIND_SHARED
            for parent in event.parents:
                marks[parent] = marks.get(parent, 0) | mark
        return tuple(sorted(found))

    def _base_of_twins(self, our_heads: Sequence[str], their_head: str) -> Heads:
        """The base for merging two sides that share no event.

        If one twin's first state is like a state that the other has been in, that is the base.
        Otherwise the first event that ranks lower is used, so that the later changes on its side are kept.
        """
        ours, theirs = self.ancestry(our_heads), self.ancestry([their_head])
        roots = self._best_root(ours), self._best_root(theirs)
        for root, side in sorted(zip(roots, (theirs, ours), strict=True), reverse=True):
            states = (self._states[each,] for each in side)
            first = self._states[root[-1],]
            if first and any(each and self.subject.likeness(each) == self.subject.likeness(first) for each in states):
                return (root[-1],)
        return (min(roots)[-1],)

    def _best_root(self, ids: set[str]) -> tuple[int, str, str]:
        """The rank, time and id of the winning first event among these."""
        roots = [(self.events[each], self._states[each,]) for each in ids if not self.events[each].parents]
        return max((-1 if state is None else self.subject.rank(state), e.at, e.id) for e, state in roots)

    def as_folded(self, event: Event) -> Payload | None:
        """The event's payload or, if that was redacted, what remains of it."""
        if event.data is None and event.id in self.redactions and self.subject.knows(event):
            return self.subject.payloads[event.type](**self.redactions[event.id].remains)
        return self.subject.payload(event)

    def _evolved(self, state: S | None, event: Event) -> S | None:
        payload = self.subject.payload(event) or self.as_folded(event)
        return state if payload is None or event.type == REDACTED else self.subject.evolve(state, payload, event)

    def _fold(self, event: Event) -> None:
        point = (event.id,)
        self.events[event.id] = event
        if point not in self._states:
            is_retroactive = event.type == DISOWNED and not self.subject.merge
            self._states[point] = self.merged(point) if is_retroactive else self._evolved(self.at(event.parents), event)
        self.heads = point if event.parents == self.heads else heads_after(self.heads, event)


def heads_after(heads: Heads, event: Event) -> Heads:
    return (event.id,) if event.parents == heads else tuple(sorted({*heads, event.id}.difference(event.parents)))
