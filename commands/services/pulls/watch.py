"""Waiting for a pull request's final verdict."""

import time
from collections.abc import Iterator

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.failure import ForgeFailed, Unavailable
from xledger.commands.services.pulls.inspect import Inspector, Standard
from xledger.commands.services.triage import repos
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import checks
from xledger.ledger.pull.readiness import CLEAN, FINDINGS, PATIENT_POLLS, PENDING, Readiness, final_word


class Waiting(NamedTuple):
    seconds: float
    """With none, there is one look."""
    pause: float


class Watched(NamedTuple):
    number: int
    verdict: str
    last: Readiness | None
    polls: int
    seconds: float
    error: LedgerError | None = None

    @property
    def exit_code(self) -> int:
        return {CLEAN: 0, FINDINGS: 1}.get(self.verdict, 2)

    @property
    def causes(self) -> list[str]:
        return (
            [f"{self.error.message} Fix: {self.error.fix}"] if self.error else self.last.failures if self.last else []
        )

    def as_json(self) -> Object:
        last = self.last
        review = last.verdict.as_json() if last else {}
        state, names = (last.ci.state, last.ci.names) if last else (None, ())
        failed = list(names) * (state == checks.FAILED)
        return {
            "verdict": self.verdict,
            "pr_number": self.number,
            "head_sha": last and last.pull.head,
            "last_reviewed_sha": review.get("last_reviewed_sha"),
            "sha_match": bool(last and last.verdict.commit == last.pull.head),
            "confidence": None,
            "p0_count": 0,
            "p1_count": len(last.verdict.findings) + len(last.faults) if last else 0,
            "errored": bool(self.error or review.get("errored")),
            "ci_failures": len(failed),
            "ci_failed_checks": failed,
            "ci_ready_state": state,
            "ci_capacity_stalled_checks": list(names) * (state == checks.STALLED),
            "is_clean": self.verdict == CLEAN,
            "clean_gate_holdout": last and last.holdout,
            "elapsed_seconds": round(self.seconds),
            "poll_count": self.polls,
            "failures": last.failures if last else [],
        } | ({"error": self.error.as_json()} if self.error else {})


def watch(caller: Caller, number: int, repo: str | None, standard: Standard, waiting: Waiting) -> Watched:
    """It raises nothing: a failure is the verdict `CONFIG` or `ERRORED`."""
    try:
        ref = repos.of_pulls(caller.checkout, repo).ref(number)
        with connected(caller.checkout) as forge:
            return watch_with(Inspector(caller, forge, ref, standard), waiting)
    except LedgerError as error:
        return Watched(number, "CONFIG", None, 0, 0, error)


def watch_with(inspector: Inspector, waiting: Waiting) -> Watched:
    began, seen, word, error = time.monotonic(), list[Readiness](), None, None
    try:
        for each in polls(inspector, waiting):
            seen.append(each)
            if word := final_word(seen, is_last=not waiting.seconds):
                break
    except LedgerError as failure:
        word, error = "ERRORED" if isinstance(failure, ForgeFailed) else "CONFIG", failure
    word = word or ("TIMEOUT" if waiting.seconds else PENDING)
    return Watched(inspector.ref.number, word, seen[-1] if seen else None, len(seen), time.monotonic() - began, error)


def polls(inspector: Inspector, waiting: Waiting) -> Iterator[Readiness]:
    """One look, and then more until the time is up. A forge that is briefly unavailable does not end the wait."""
    deadline, failures, told, caller = time.monotonic() + waiting.seconds, 0, None, inspector.caller
    while True:
        try:
            found = inspector.look()
        except Unavailable as failure:
            failures += 1
            if failures == PATIENT_POLLS or time.monotonic() >= deadline:
                raise
            cause = failure.message
        else:
            failures, cause = 0, "; ".join(found.failures)
            yield found
        if (left := deadline - time.monotonic()) <= 0:
            return
        if cause and cause != told:
            (caller.tell or caller.warn)(f"Waiting for {inspector.ref}: {(told := cause)}")
        time.sleep(min(waiting.pause, left))
