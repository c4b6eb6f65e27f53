"""What briefs and text files share. A file's base is the point in its stream that the checkout has reached."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from xledger.commands.work.changes import Changes
from xledger.commands.work.replication import checkout_events
from xledger.ledger.store.event import REDACTED, Event, Heads, Payload
from xledger.ledger.store.stream import Stream

S = TypeVar("S")


class TrackedFiles(ABC, Generic[S]):
    """The files of one kind that a command uses. Outside edits are recorded first, and the files are written last."""

    def __init__(self, work: Changes) -> None:
        self.work = work
        self._bases: dict[str, Heads] = {}
        """For each stream whose outside edits have been recorded, the point that its file is to show."""
        self._to_write: dict[str, None] = {}

    @abstractmethod
    def record_edits(self, name: str) -> object:
        """Record what people did to the stream's files, and set its base."""

    @abstractmethod
    def _found_base(self, name: str) -> Heads:
        """The base that the checkout had when this command first looked."""

    @abstractmethod
    def _write(self, name: str) -> None:
        """Make the stream's files show its base."""

    def base(self, name: str) -> Heads:
        return self._bases[name] if name in self._bases else self._found_base(name)

    def in_checkout(self, name: str) -> Stream[S]:
        """As much of the stream as this checkout has reached."""
        base, stream = self.base(name), self.work.stream(name)
        return stream if base == stream.heads else stream.up_to(base)

    def in_file(self, name: str) -> S | None:
        """The state that this checkout's file shows, with any outside edit."""
        self.record_edits(name)
        state: S | None = self.work.stream(name).at(self._bases[name])
        return state

    def catch_up(self, name: str, ids: Iterable[str]) -> None:
        """Have the file show these events too."""
        self.record_edits(name)
        self._advance(name, self.work.stream(name).heads_of([*self._bases[name], *ids]))

    def bases(self) -> Iterator[tuple[str, Heads]]:
        """The points that the files will show. The checkout needs the event files for each."""
        return iter(self._bases.items())

    def write_files(self) -> None:
        for name in self._to_write:
            self._write(name)

    def _base_for_edits(self, name: str) -> Heads:
        """What is here, and what a reset or a stash took from this very branch. Other branches' work stays there."""
        self.record_edits(name)
        base, stream = self._bases[name], self.work.stream(name)
        if base == stream.heads:
            return base
        own = checkout_events.own(self.work.project, stream.events.keys() - stream.ancestry(base))
        with_own = stream.heads_of([*base, *own])
        return with_own if stream.ancestry(with_own) <= stream.ancestry(base) | own else base

    def _record_on(self, name: str, heads: Heads, payloads: Iterable[Payload]) -> list[Event]:
        """Record a verb's events on top of `heads`, and have the file show them."""
        recorded = []
        for payload in payloads:
            recorded.append(self.work.add(name, payload, self.work.author, heads))
            heads = (recorded[-1].id,)
        self._advance(name, heads)
        return recorded

    def _advance(self, name: str, base: Heads) -> None:
        stream = self.work.stream(name)
        if stream.redactions and not stream.ancestry(base).isdisjoint(stream.redactions):
            # A blank event is no good without its redaction, and the text that replaced it.
            base = stream.heads_of([*base, *(event.id for event in stream if event.type == REDACTED)])
        self._bases[name], self._to_write[name] = base, None
