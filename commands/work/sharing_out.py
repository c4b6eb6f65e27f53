"""Giving a scope that once shared its name the reviews, runs and comments that are its own, and no others.

This is done whenever such a scope is used, since a merge can bring more of them long after the resolution.
"""

from contextlib import suppress
from typing import Any, Protocol

from xledger.ledger import comment
from xledger.ledger.errors import Refusal
from xledger.ledger.review import events as reviews
from xledger.ledger.review.ownership import about_others
from xledger.ledger.scope.same_name import scopes_in
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.event import DISOWNED, REDACTED, Author, Event, Heads, Payload
from xledger.ledger.store.stream import Disowned, Stream

BESIDE = (reviews.stream_of, comment.stream_of)
"""What names the streams that a scope has beside its own, given its first name."""


class Work(Protocol):
    """What this needs of the unit of work, which calls it."""

    author: Author

    def stream(self, name: str) -> Stream[Any]: ...

    def in_checkout(self, name: str) -> Stream[Any]: ...

    def with_team(self, name: str) -> Stream[Any]: ...

    def add(self, name: str, payload: Payload, author: Author, parents: Heads | None = None) -> Event: ...


def share_out(work: Work, scope: Scope, name: str) -> None:
    """`name` is the one that it shared."""
    shared = work.stream(name)
    # A scope that began under another name has its reviews and comments there.
    sharing = [each for each in scopes_in(shared) if each.first_name == name]
    others = [each for each in sharing if each.is_other_than(scope)]
    if len(others) == len(sharing):
        return
    for stream_of in BESIDE:
        beside = _as_the_gates_see(work, stream_of(name))
        foreign = about_others(beside, shared, scope, others)
        if scope.first_name != name:
            _copy(work, beside, foreign, stream_of(scope.first_name))
        elif foreign != (here := work.in_checkout(beside.name)).disowned(here.events) & beside.events.keys():
            work.add(beside.name, Disowned(sorted(foreign)), work.author, here.heads)


def _as_the_gates_see(work: Work, name: str) -> Stream[Any]:
    """A review that was recorded in a reviewer's worktree counts. Other branches' comments stay there."""
    if name.startswith("review/"):
        with suppress(Refusal):
            return work.with_team(name)
    return work.in_checkout(name)


def _copy(work: Work, source: Stream[Any], foreign: set[str], name: str) -> None:
    """Each keeps its author, since the gates ask who reviewed. So all who copy an event make the same copy."""
    copies = {(event.authority or {}).get(notes.COPY_OF): event.id for event in work.stream(name)}
    for event in source:
        is_due = event.id not in foreign and event.id not in copies and event.type not in (DISOWNED, REDACTED)
        if is_due and (payload := source.as_folded(event)):
            noted = {**(event.authority or {}), notes.COPY_OF: event.id}
            author = Author(event.at, event.actor, event.session, event.command, noted)
            earlier = work.stream(name).heads_of(copies[e] for e in source.ancestry(event.parents) if e in copies)
            copies[event.id] = work.add(name, payload, author, earlier).id
