"""Resolving a conflict between different scopes that were made under one name."""

from collections.abc import Mapping, Sequence

from xledger.commands.work.sharing_out import BESIDE, share_out
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.paths import is_safe
from xledger.ledger.scope import conflicts, departures, events, links, renaming
from xledger.ledger.scope.late_work import present_name
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Stream
from xledger.projections.read import queue


def part(
    work: UnitOfWork, disputed: Stream[Scope], outcome: Mapping[str, conflicts.Settled]
) -> tuple[list[Event], list[str]]:
    """Give each scope a stream of its own. Returns the disputed stream's new events, and the other scopes' names."""
    shared, briefs = disputed.name, work.briefs
    # Late work on a scope that lost its name puts it in dispute again, and supersedes its untouched copy.
    untouched = (each for each in conflicts.earlier_copies(disputed) if _is_untouched(work, each))
    replaced = list(filter(None, map(briefs.in_file, untouched)))
    payloads: dict[str, list[Payload]] = {each.name: [events.Removed()] for each in replaced}
    for name, each in outcome.items():
        left = departures.of_scope(disputed, each.scope) if name != shared else []
        if not disputed.ancestry(event.id for event in left).issuperset(each.heads):
            payloads[name] = [each.resolved, renaming.parting(each.scope, disputed.up_to(each.heads), shared, name)]
        for scope in _renamed_already(work, disputed, left):
            payloads[scope.name] = [renaming.parting(scope, briefs.in_checkout(scope.name), shared, scope.name)]
    recorded = briefs.resolve(disputed, payloads)
    scopes = {scope.name: scope for scope in filter(None, map(briefs.in_file, payloads))}
    for name, scope in scopes.items():
        share_out(work, scope, shared)
        if name != shared and name in outcome:
            _relink(work, scope, scopes[shared], [each.name for each in replaced if not each.is_other_than(scope)])
    return recorded, [name for name in scopes if name != shared]


def _is_untouched(work: UnitOfWork, name: str) -> bool:
    """Whether the scope holds only what a resolution gave it, so that a later one can replace it with no loss."""
    stream = work.briefs.record_edits(name).stream
    own = (e for e in stream if e.parents and e.type != events.Parted.TYPE)
    beside = (event for stream_of in BESIDE for event in work.stream(stream_of(name)))
    is_only_relinked = all(events.is_link_update(stream.subject.payload(event)) for event in own)
    return is_only_relinked and all(notes.COPY_OF in (event.authority or ()) for event in beside)


def _renamed_already(work: UnitOfWork, disputed: Stream[Scope], left: Sequence[Event]) -> list[Scope]:
    """The scope under the name that its own side gave it, which it then keeps."""
    retired = (each for each in map(disputed.subject.payload, left) if isinstance(each, events.NameRetired))
    names = {present_name(each.name, work.briefs.in_checkout) for each in retired} - {disputed.name}
    return list(filter(None, map(work.briefs.find_here, sorted(names))))


def _relink(work: UnitOfWork, scope: Scope, keeper: Scope, copies: Sequence[str]) -> None:
    """Parents and children are known by the scope's own links. Nothing says which of the two a dependent meant."""
    relatives = {link.target for link in scope.brief.links()}
    dependents = queue.linking(work.db, "dependency", keeper.name)
    of_copies = (each for kind in ("parent", "child", "dependency") for each in queue.linking(work.db, kind, *copies))
    for name in sorted(filter(is_safe, {*relatives, *dependents, *of_copies} - {keeper.name, scope.name})):
        try:
            work.briefs.relink(name, lambda other: links.follow_parted(other, scope, keeper, copies))
        except Refusal as refusal:
            work.notes.append(f"The link from {name} to {scope.name} was not updated. {refusal.message}")
            continue
        if (other := work.briefs.in_file(name)) and {keeper.name, scope.name} <= links.depended_on(other):
            drop = command("scope:depend", name, "--remove", "SCOPE")
            work.notes.append(f"{name} now waits for both {keeper.name} and {scope.name}. To drop one: {drop}")
