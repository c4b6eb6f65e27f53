"""Giving a scope a new name. A stream is named after its file, so one stream ends and another takes its state.

Each half starts with an event that release 0.1.0 reads, and ends with one that makes it ask for an upgrade to write.
"""

from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.paths import is_conventional, is_safe, name_for, stem_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import endings, events
from xledger.ledger.scope.conflicts import settling
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import instant


def new_name(scope: Scope, wanted: str, at: str) -> str:
    """`wanted` is a name, a file name or a path. If it has no date, the scope keeps its own."""
    name = stem_of(wanted.strip())
    if not is_conventional(name) and not name[:4].isdecimal() and any(map(str.isalnum, name)):
        name = name_for(name, scope.name if is_conventional(scope.name[:10] + "-x") else at)
    if not (is_safe(name) and is_conventional(name) and instant(name[:10])):
        fix = "Give some words, or a name of the form YYYY-MM-DD-lower-case-words."
        raise BadUsage("bad-usage", f"{wanted!r} cannot be a scope's name.", fix)
    return name


def require_free(scope: Scope, name: str, *, is_taken: bool) -> None:
    """A scope may take back a name that it has had before."""
    if is_taken and name not in scope.former_names:
        raise Refusal("name-taken", f"{name} is, or was, another scope's name.", command("ledger:log", "--scope", name))


def arrival(old: Stream[Scope], new: str, reason: str | None) -> list[Payload]:
    """The events by which the stream `new` takes the old one's state."""
    scope = old.state
    assert scope is not None
    names = list(dict.fromkeys([*(scope.names or [old.name]), new]))
    return [settling(scope, "", f"renamed from {old.name}"), _carrying(events.Renamed, scope, old, names, reason)]


def parting(scope: Scope, own: Stream[Scope], shared: str, new: str) -> Payload:
    """The event by which a scope that has shared a name goes on as `new`. `own` holds its history so far."""
    names = list(scope.names)
    if new != shared:
        # Reviews are kept under a scope's first name. If it has lost that one, `new` takes its place.
        kept = [] if scope.first_name == shared else [each for each in names if each not in (shared, new)]
        names = [*kept, new] if kept else []
    return _carrying(events.Parted, scope._replace(shared_name=shared), own, names, None).but(former_name=shared)


def _carrying(
    kind: type[events.Renamed], scope: Scope, old: Stream[Scope], names: list[str], reason: str | None
) -> Payload:
    activations = (event.at for event in old if event.type == events.Activated.TYPE)
    return kind(
        names=names,
        former_name=old.name,
        attestations=[(*each,) for each in scope.attestations],
        vouched=sorted(scope.vouched.pairs),
        closed_by_ending=sorted(scope.closed_by_ending),
        closed_before_ending=sorted(scope.closed_before_ending),
        unproven=sorted(scope.unproven),
        endings=endings.records(old),
        started=next(activations, None),
        reason=reason,
        requeues=scope.requeues,
        shared_name=scope.shared_name,
    )


def departure(new: str, reason: str | None, *, is_repeat: bool) -> list[Payload]:
    return [events.Removed(), events.NameRetired(new, reason, is_repeat)]


def before_departure(stream: Stream[Scope]) -> Stream[Scope] | None:
    """The stream of a former name, as it was when the scope last left it."""
    removals = [event for event in stream if event.type == events.Removed.TYPE]
    return stream.up_to(removals[-1].parents) if removals else None


def is_same_brief(one: Brief, other: Brief) -> bool:
    """Whether a new file is a missing one under another name, although it may have been edited as well."""
    if one.data == other.data or (one.plan.get("id") and one.plan.get("id") == other.plan.get("id")):
        return True
    wordings = [[each.wording for each in criteria(brief)] for brief in (one, other)]
    alike = [one.title == other.title, bool(wordings[0]) and wordings[0] == wordings[1]]
    was_created = one.created_at()
    return sum([*alike, was_created is not None and was_created == other.created_at()]) >= 2
