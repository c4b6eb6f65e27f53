"""Asking the gates again about what a scope's history says was done. The audit and the CI gates share this."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from xledger.ledger import lifecycle
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import IN_PROGRESS, PROJECT_DEFINITION, stem_of
from xledger.ledger.gates import needs_review
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.defaults import DEFAULTS, FAIL_CLOSED
from xledger.ledger.policy.settings import values
from xledger.ledger.review.events import AcceptanceRan, Bound, Review, stream_of
from xledger.ledger.scope import dependencies, events, same_name, undo
from xledger.ledger.scope.file_state import is_redacted
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy

_ACTION_OF = {
    events.Promoted.TYPE: "scope:promote",
    events.Activated.TYPE: "scope:activate",
    events.Completed.TYPE: "scope:complete",
}


class Lookup(NamedTuple):
    """How the audit finds what lies outside the stream that it is judging."""

    here: Callable[[str], Stream[Any]]
    """As much of a stream as this checkout has, so that one commit gets the same verdict on every machine."""
    live: Callable[[str], Stream[Any]]
    """With the work in other worktrees and branches, to judge an act that was done there."""
    present_name: Callable[[str], str]
    """The name of the scope that a former name or a plan's id stands for."""
    is_acknowledged: Callable[[str], bool]


class FactsThen:
    """The facts that an event's gates rested on.

    A verb notes them, since the policy and the reviews of other branches must not judge it. For an act that met no
    gate, they are worked out from the time.
    """

    def __init__(self, stream: Stream[Scope], event: Event, lookup: Lookup) -> None:
        self._stream, self._event, self._noted = stream, event, event.authority or {}
        self._streams = lookup.here if event.id in lookup.here(stream.name).events else lookup.live
        self.is_acknowledged = lookup.is_acknowledged
        # Release 0.1.0 asked an undo nothing about reviews, so that is asked now.
        is_old_undo = event.type == events.Undone.TYPE and undo.GATED not in self._noted
        self._met_gates = event.type in _ACTION_OF or (event.type == events.Undone.TYPE and not is_old_undo)
        self._met_gates |= self._streams is not lookup.here and is_old_undo

    @cached_property
    def policy(self) -> "Policy":
        if self._met_gates:
            turned_on = self._noted.get(notes.POLICY, "").split()
            return cast("Policy", DEFAULTS | {name: name in turned_on for name in FAIL_CLOSED})
        definition = self._streams(PROJECT_DEFINITION).as_of(self._event.at).state
        return values(definition and definition.brief)

    def review(self, scope: Scope) -> Review | None:
        return self.known_review(scope) if notes.REVIEWS in self._noted or not self._met_gates else None

    def known_review(self, scope: Scope) -> Review:
        """The reviews and runs that the event noted or, as release 0.1.0 noted none, those that came before it."""
        stream = self._streams(stream_of(scope.first_name))
        if heads := self._noted.get(notes.REVIEWS, "").split():
            return stream.up_to(stream.ancestry(stream.events.keys() & heads)).state or Review()
        return stream.as_of(self._event.at).state or Review()

    def lacks_reviews(self, scope: Scope) -> bool:
        """Whether a review or a run that the gates saw has since been left out."""
        return not self._streams(stream_of(scope.first_name)).events.keys() >= {
            *self._noted.get(notes.REVIEWS, "").split()
        }

    def is_current(self, review: Review, judged: Bound) -> bool:
        """History does not say what the working tree held, so a pass gets the benefit of the doubt."""
        return not (isinstance(judged, AcceptanceRan) and notes.STALE in self._noted)

    def signed_waivers(self, scope: Scope) -> None:
        """The audit lists every waiver with how its signature stands, as a finding of its own."""

    def history(self, scope: Scope) -> list[Stream[Scope]]:
        return same_name.history(scope, self._streams, self._stream.up_to(self._event.parents))


def actions_of(stream: Stream[Scope], event: Event) -> list[str]:
    """The actions that lead to where the event took the scope, whether or not it asked their gates."""
    before, after = stream.at(event.parents), stream.at((event.id,))
    if after is None or events.is_inherited(event):
        return []
    if event.type in _ACTION_OF:
        return [_ACTION_OF[event.type]]
    if event.type == events.Undone.TYPE and after.gated and before:
        return [
            each for each in undo.actions_leading_to(stream.up_to(event.parents), after) if each in _ACTION_OF.values()
        ]
    is_by_hand = event.type in (events.Moved.TYPE, events.Found.TYPE)
    if not (is_by_hand and after.folder in IN_PROGRESS) or (before and before.folder in (after.folder, "active")):
        return []
    return ["scope:promote", "scope:activate"] if after.folder == "active" else ["scope:promote"]


def bypassed_gate(stream: Stream[Scope], event: Event, lookup: Lookup) -> str | None:
    """How the event went past a gate. None if it passed them all, or would have."""
    before, after = stream.at(event.parents), stream.at((event.id,))
    if after and after.status == "completed" and not after.gated and (before is None or before.status != "completed"):
        return "completed past the gate"
    if not (after and (actions := actions_of(stream, event))):
        return None
    facts = FactsThen(stream, event, lookup)
    for action in actions:
        # A completion ticks the criteria, so only the scope from before shows what was unmet.
        scope = before if before and action == "scope:complete" else after
        if is_redacted(stream, scope):
            continue
        try:
            lifecycle.require_recorded(action, scope, facts)
            if action == "scope:activate":
                _require_startable(scope, event, facts.policy, lookup)
        except Refusal as refusal:
            if action == "scope:complete":
                return "completed past the gate" + ("" if refusal.code == "evidence-missing" else f" ({refusal.code})")
            return f"moved into {after.folder}/ past the gate: {refusal.message}"
    if "scope:complete" in actions and facts.lacks_reviews(after):
        return "completed past the gate: the reviews and runs that it relied on are missing"
    return None


def _require_startable(scope: Scope, event: Event, policy: "Policy", lookup: Lookup) -> None:
    """The gates that rest on other scopes.

    A verb asked them by another machine's clock, so for its event it is enough that they were met at some time.
    """
    at = None if scope.gated else event.at
    needed = [lookup.live(lookup.present_name(stem_of(each))).as_of(at) for each in scope.brief.dependencies]
    statuses = {each.name: _status_of(each, policy) for each in needed if each.events or not scope.gated}
    dependencies.require_met(scope, statuses, lambda name: (), {})
    if policy["requireMilestoneAuthorization"] and not scope.gated:
        for link in (each for each in scope.brief.links() if each.kind == "parent"):
            milestone = lookup.live(lookup.present_name(link.target)).state
            if milestone and not (lookup.live(stream_of(milestone.first_name)).as_of(at).state or Review()).authorized:
                raise Refusal("not-authorized", f"{milestone.name} was not authorised.", "")


def _status_of(dependency: Stream[Scope], policy: "Policy") -> str | None:
    """`completed` if it ever was, since work can be reopened after its dependents have started."""
    states: Iterable[Scope] = filter(None, (dependency.at((event.id,)) for event in dependency))
    statuses = [dependencies.status_of(each, needs_review=needs_review(policy)) for each in states]
    return "completed" if "completed" in statuses else next(reversed(statuses), None)
