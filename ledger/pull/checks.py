"""What a commit's CI checks come to."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import instant
from xledger.ledger.wording import first_few

if TYPE_CHECKING:
    from xledger.ledger.formats.pulls import CheckRun

READY, SKIPPED, RUNNING = "ready", "skipped", "not_ready_yet"
NEVER_SCHEDULED, FAILED = "ci_never_scheduled", "ci_failures"
STALLED, CANCELLED = "runner_capacity_stall", "ci_cancelled_no_failover"

_REVIEW_BOTS = ("greptile", "slizard", "coderabbit")
_LONGEST_QUEUE = timedelta(minutes=20)
_WORDS = {
    NEVER_SCHEDULED: "no check has run on its head",
    FAILED: "checks failed",
    STALLED: "checks have waited 20 minutes for a runner",
    RUNNING: "checks are still running",
    CANCELLED: "checks were cancelled",
}


class Ci(NamedTuple):
    state: str
    names: tuple[str, ...] = ()
    """The checks that the state is about."""

    @property
    def is_green(self) -> bool:
        return self.state in (READY, SKIPPED)

    def __str__(self) -> str:
        return ": ".join(filter(None, [_WORDS.get(self.state, self.state), ", ".join(first_few(self.names, 5))]))


def judge(checks: "Iterable[CheckRun]", now: datetime, ignored: Collection[str] = (), *, may_be_none: bool) -> Ci:
    counted = [e for e in checks if e.name not in ignored and not e.name.lower().startswith(_REVIEW_BOTS)]
    if not counted:
        return Ci(SKIPPED if may_be_none else NEVER_SCHEDULED)

    def named(*states: str) -> tuple[str, ...]:
        return tuple(each.name for each in counted if each.state in states)

    if failed := named("failed"):
        return Ci(FAILED, failed)
    if waiting := named("queued", "running"):
        queued = (instant(each.since) or now for each in counted if each.state == "queued")
        is_stalled = not named("running") and all(now - since >= _LONGEST_QUEUE for since in queued)
        return Ci(STALLED if is_stalled else RUNNING, waiting)
    return Ci(CANCELLED, cancelled) if (cancelled := named("cancelled")) else Ci(READY)
