"""The review loop's rules: which phase comes next, and when to stop. The exit codes are cohorte's."""

from xledger.ledger.errors import BadUsage, LedgerError, Refusal, command
from xledger.ledger.review.events import BuildRecorded, DriveStopped, Review, ReviewRecorded
from xledger.ledger.scope import events, transitions
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Stream

CLEAN, CEILING, NO_VERDICT, STUCK, NOT_READY = 0, 1, 2, 3, 4

_EXIT_CODES = {"not-ready": NOT_READY, "decision-needed": STUCK, "terminal-decision": STUCK}
"""By the code of each refusal that stops work on a scope."""


def phase_due(review: Review, *, builds: bool) -> str:
    if builds and not review.built:
        return "build"
    return "fix" if review.needs_fix else "review"


def pass_of(review: Review) -> int:
    """The number of the current pass, from 1. A pass is one review, and the fix that answers it."""
    failed = len(review.fingerprints)
    return failed if review.needs_fix else failed + 1


def require_resumable(scope: Scope, review: Review, ceiling: int) -> None:
    if pass_of(review) > ceiling:
        message = f"{scope.name} has reached pass {pass_of(review)}, which is above --max."
        raise BadUsage("bad-usage", message, "Raise --max.")


def stop_after(review: Review, payload: Payload) -> DriveStopped | None:
    """The stop that a phase's result calls for, if any. `review` already includes that result."""
    if isinstance(payload, BuildRecorded | ReviewRecorded) and payload.fault:
        phase = payload.phase if isinstance(payload, BuildRecorded) else "review"
        return DriveStopped(NO_VERDICT, f"The {phase} gave no usable result: {payload.fault}.")
    if not isinstance(payload, ReviewRecorded):
        return None
    if payload.outcome == "passed":
        return DriveStopped(CLEAN, "The review found nothing blocking.")
    *earlier, last = review.fingerprints
    if last and last in earlier:
        how = "is not converging" if earlier[-1] == last else "oscillates"
        passes = f"passes {earlier.index(last) + 1} and {len(earlier) + 1}"
        return DriveStopped(STUCK, f"The fix {how}: {passes} had the same blocking findings ({last}).")
    return None


def stop_at_ceiling(review: Review, ceiling: int) -> DriveStopped | None:
    """The last pass gets no fix, because that would leave code that nobody has reviewed."""
    if review.needs_fix and pass_of(review) >= ceiling:
        return DriveStopped(CEILING, f"Blocking findings are left at the ceiling of {ceiling}.")
    return None


def stop_for(error: LedgerError) -> DriveStopped:
    return DriveStopped(_EXIT_CODES.get(error.code, NO_VERDICT), f"{error.message} Fix: {error.fix}")


def block(scope: Scope, stop: DriveStopped) -> list[Payload]:
    return transitions.block(scope, f"drive stopped: {stop.reason}")


def unblock(scope: Scope, history: Stream[Scope], reviews: Stream[Review]) -> list[Payload]:
    """Lift a block that a drive made, and refuse any other.

    A drive records its block and its `DriveStopped` in one command, so the two events share a command id.
    """
    blocking = _last_block(history)
    stop_commands = {event.command for event in reviews if event.type == DriveStopped.TYPE}
    if not (blocking and blocking.type == events.Blocked.TYPE and blocking.command in stop_commands):
        raise Refusal("blocked", f"{scope.name} is blocked.", command("scope:unblock", scope.name))
    return transitions.unblock(scope, "drive")


def _last_block(history: Stream[Scope]) -> Event | None:
    """The last event that blocked the scope, by a verb or by an edit. An undo only brings an earlier block back."""
    for event in reversed(list(history)):
        before, after = history.at(event.parents), history.at((event.id,))
        was_blocked = before is not None and before.status == "blocked"
        if after and after.status == "blocked" and not was_blocked and event.type != events.Undone.TYPE:
            return event
    return None
