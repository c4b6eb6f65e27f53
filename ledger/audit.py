"""Asking the gates again about what a scope's history says was done. The audit and the CI guard share this."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from xledger.ledger import lifecycle
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.policy.settings import settings
from xledger.ledger.review.events import Bound, Review, stream_of
from xledger.ledger.scope import events, undo
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.kinds import fold
from xledger.ledger.store.stream import Stream

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy

Streams = Callable[[str], Stream[Any]]
"""Gives as much of a stream as this checkout has, so that one commit gets the same verdict on every machine."""


class _FactsThen:
    """The policy and the reviews as they stood at some time."""

    def __init__(self, streams: Streams, at: str) -> None:
        self._streams, self._at = streams, at

    @cached_property
    def policy(self) -> "Policy":
        definition = self._streams(PROJECT_DEFINITION).as_of(self._at).state
        return cast("Policy", {name: each.current for name, each in settings(definition and definition.brief).items()})

    def review(self, scope: Scope) -> Review | None:
        return self._streams(stream_of(scope.first_name)).as_of(self._at).state

    def is_current(self, review: Review, judged: Bound) -> bool:
        """History does not say what the working tree held, so a pass gets the benefit of the doubt."""
        return True

    def signed_waivers(self, scope: Scope) -> None:
        """The audit lists every waiver with how its signature stands, as a finding of its own."""


def bypassed_gate(stream: Stream[Scope], event: Event, streams: Streams) -> bool:
    """Whether the event completed the scope by hand, or is a completion that the gates would have refused."""
    before, after = stream.at(event.parents), stream.at((event.id,))
    if after is None or after.status != "completed":
        return False
    is_undo = event.type == events.Undone.TYPE and after.gated and before is not None
    is_redo = is_undo and undo.actions_leading_to(stream.up_to(event.parents), after)
    if before is None or not (is_redo or event.type == events.Completed.TYPE):
        return not after.gated and (before is None or before.status != "completed")
    if is_redo and undo.GATED not in (event.authority or {}) and event.id in streams(stream.name).events:
        # Release 0.1.0 asked an undo nothing about reviews, so that is asked now.
        return _is_refused(before, _FactsThen(streams, event.at))
    # The verb has asked the policy and the reviews of its own branch, and those of other branches must not judge it.
    return _is_refused(before, _FactsThen(lambda name: fold(name, ()), event.at))


def _is_refused(scope: Scope, facts: _FactsThen) -> bool:
    try:
        lifecycle.require_recorded("scope:complete", scope, facts)
    except Refusal:
        return True
    return False
