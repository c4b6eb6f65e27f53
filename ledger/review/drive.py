"""The driver's rules: which phase comes next, and when to stop. The exit codes are cohorte's."""

from xledger.ledger.review.events import BuildRecorded, DriveStopped, Review, ReviewRecorded
from xledger.ledger.store.event import Payload

CLEAN, CEILING, NO_VERDICT, STUCK, NOT_READY = 0, 1, 2, 3, 4


def phase_due(review: Review, *, builds: bool) -> str:
    return "build" if builds and not review.built else "fix" if review.needs_fix else "review"


def pass_of(review: Review) -> int:
    """A pass is one review, and the fix that answers it."""
    return len(review.fingerprints) + (not review.needs_fix)


def stop_after(review: Review, payload: Payload) -> DriveStopped | None:
    """`review` is the state with that phase's event folded in."""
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
    """A fix on the last pass would leave code that nobody has reviewed."""
    if review.needs_fix and pass_of(review) >= ceiling:
        return DriveStopped(CEILING, f"Blocking findings are left at the ceiling of {ceiling}.")
    return None
