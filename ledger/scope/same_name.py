"""Two scopes that were made under one name on different branches. They share a stream until a resolution parts them."""

from collections.abc import Callable

from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream


def history(scope: Scope, streams: Callable[[str], Stream[Scope]], present: Stream[Scope]) -> list[Stream[Scope]]:
    """The scope's own events under each name that it has had, oldest first. `present` is the stream of its name now."""
    earlier = list(map(streams, scope.former_names))
    if not scope.shared_name:
        return [*earlier, present]
    earlier += map(streams, filter(None, [scope.lost_name]))
    own = (own_part(each, scope) for each in earlier)
    in_order = sorted(own, key=lambda each: min((event.at for event in each), default=""))
    return [*in_order, own_part(present, scope)]


def own_part(stream: Stream[Scope], scope: Scope) -> Stream[Scope]:
    """The stream as it would be if no other scope had shared it. Use it to read, and never to add an event."""
    own: dict[str, Event] = {}
    for event in stream:
        if not ((then := stream.last_state((event.id,))) and then.is_other_than(scope)):
            own[event.id] = event._replace(parents=tuple(each for each in event.parents if each in own))
    if len(own) == len(stream.events):
        return stream
    return Stream(stream.subject, stream.name, own.values(), stream.redactions)


def of_keeper(stream: Stream[Scope]) -> Stream[Scope]:
    """The part that belongs to the scope which kept the name. For nearly every stream, that is all of it."""
    scope = stream.last_state(stream.heads)
    return own_part(stream, scope) if scope and scope.shared_name and not scope.conflicts else stream


def scopes_in(stream: Stream[Scope]) -> list[Scope]:
    """Each of the different scopes that the stream has held, as it last was there."""
    found: list[Scope] = []
    for event in reversed(list(stream)):
        if (then := stream.at((event.id,))) and all(map(then.is_other_than, found)):
            found.append(then)
    return found
