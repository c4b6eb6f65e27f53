"""Once two scopes of one name have been parted, giving each its own reviews, comments and relatives."""

from collections.abc import Sequence

from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import comment
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.paths import is_safe
from xledger.ledger.review import events as reviews
from xledger.ledger.review import same_name
from xledger.ledger.scope import events, links
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.event import Author, Event, Payload
from xledger.ledger.store.stream import Disowned, Stream
from xledger.projections.read import queue

_BESIDE = (reviews.stream_of, comment.stream_of)


def is_untouched(work: UnitOfWork, name: str) -> bool:
    """Whether the scope holds only what a resolution gave it, so that a later one can replace it with no loss."""
    stream = work.briefs.record_edits(name).stream
    own = (e for e in stream if e.parents and e.type != events.Parted.TYPE)
    beside = (event for stream_of in _BESIDE for event in work.stream(stream_of(name)))
    is_only_relinked = all(events.is_link_update(stream.subject.payload(event)) for event in own)
    return is_only_relinked and all(notes.COPY_OF in (event.authority or ()) for event in beside)


def share_out(work: UnitOfWork, disputed: Stream[Scope], names: Sequence[str], replaced: Sequence[Scope]) -> None:
    """`names` are those of the scopes now. `replaced` are the copies that earlier resolutions had made of them."""
    scopes = {name: scope for name in names if (scope := work.briefs.in_file(name))}
    # A scope that began under another name keeps its reviews and comments there.
    sharing = {name: scope for name, scope in scopes.items() if scope.first_name == name}
    for stream_of in _BESIDE:
        beside = work.in_checkout(stream_of(disputed.name))
        for name, own in same_name.share_out(beside, disputed, sharing).items():
            if name != disputed.name:
                _copy(work, beside, own, stream_of(name))
            elif (others := beside.events.keys() - {each.id for each in own}) or beside.disowned(beside.events):
                work.add(beside.name, Disowned(sorted(others)), work.author, beside.heads)
    for name, scope in scopes.items():
        if name != disputed.name:
            copies = [each.name for each in replaced if not each.is_other_than(scope)]
            _relink(work, scope, scopes.get(disputed.name), disputed.name, copies)


def _copy(work: UnitOfWork, source: Stream[object], events: Sequence[Event], name: str) -> None:
    """Each keeps its author, since the gates ask who reviewed. So two people who resolve alike make the same copies."""
    for event in events:
        if payload := source.as_folded(event):
            noted = {**(event.authority or {}), notes.COPY_OF: event.id}
            work.add(name, payload, Author(event.at, event.actor, event.session, event.command, noted))


def _relink(work: UnitOfWork, scope: Scope, keeper: Scope | None, lost: str, copies: Sequence[str]) -> None:
    """Parents and children are known by the scope's own links. Nothing says which of the two a dependent meant."""
    relatives, shared = _relatives(scope), _relatives(keeper) if keeper else set()
    parents = {link.target for link in scope.brief.links() if link.kind == "parent"}
    dependents = queue.linking(work.db, "dependency", lost)
    of_copies = (each for kind in ("parent", "child", "dependency") for each in queue.linking(work.db, kind, *copies))

    def rule(other: Scope) -> list[Payload]:
        is_own = other.name in relatives - shared
        found = links.follow_parted(other, scope, [*copies, *[lost] * is_own], lost, is_parent=other.name in parents)
        if found and other.name in dependents and not (is_own or copies):
            drop = command("scope:depend", other.name, "--remove", "SCOPE")
            work.notes.append(f"{other.name} now waits for both {lost} and {scope.name}. To drop one: {drop}")
        return found

    for name in sorted(filter(is_safe, {*relatives, *dependents, *of_copies} - {lost, scope.name})):
        try:
            work.briefs.relink(name, rule)
        except Refusal as refusal:
            work.notes.append(f"The link from {name} to {scope.name} was not updated. {refusal.message}")


def _relatives(scope: Scope) -> set[str]:
    return {link.target for link in scope.brief.links()}
