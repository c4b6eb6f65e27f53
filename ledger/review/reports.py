"""Turning cohorte's reports into events. A report that cannot be used raises `Unreadable`."""

from collections.abc import Iterable

from xledger.ledger.errors import Refusal
from xledger.ledger.formats import cohorte
from xledger.ledger.formats.exact_json import Unreadable, object_of
from xledger.ledger.review.events import BuildRecorded, ReadinessRecorded, ReviewRecorded
from xledger.ledger.scope.state import Scope

PhaseResult = ReadinessRecorded | BuildRecorded | ReviewRecorded

_DATE_LENGTH = len("2026-01-01-")


def readiness(text: str) -> ReadinessRecorded:
    report = cohorte.read(cohorte.Readiness, text)
    return ReadinessRecorded(report.verdict, report.gaps, report.surfaces, seconds=report.seconds)


def build(text: str) -> BuildRecorded:
    """The build is unfinished if any surface is dead: its agent gave no answer. An error still counts as an answer."""
    report = cohorte.read(cohorte.Build, text)
    dead = dict.fromkeys(report.dead + [key for key, result in report.surfaces.items() if result == "dead"])
    fault = f"dead surfaces: {', '.join(dead)}" if dead else None
    return BuildRecorded(report.phase, report.surfaces, fault, seconds=report.seconds)


def review(text: str) -> ReviewRecorded:
    """The count in `blocking` decides, provided that every reviewer answered. The word in `verdict` is ignored."""
    if cohorte.is_blank(text):
        return ReviewRecorded(fault="the reviewer was silent")
    report = cohorte.read(cohorte.Verdict, text)
    recorded = ReviewRecorded(
        fault=_why_unverified(report),
        blocking=report.blocking,
        blocking_items=tuple(report.blocking_items),
        fingerprint=cohorte.fingerprint(report.blocking_items) or (report.blocking and report.fingerprint) or "",
        deferred=tuple(cohorte.deferred_findings(report)),
        seconds=report.seconds,
    )
    if recorded.fault:
        return recorded
    return recorded.but(outcome="failed" if report.blocking else "passed")


def of_phase(phase: str, content: bytes, exit_code: int) -> PhaseResult:
    """The result of a command that `drive` ran. Here a report that cannot be used gives a failed phase.

    A command may exit non-zero to report blocking findings or NOT-READY. It is never believed if it reports success.
    """
    try:
        text = cohorte.decode(content)
        if phase != "review" and cohorte.is_not_ready(text):
            return readiness(text)
        result = review(text) if phase == "review" else build(text)
    except Unreadable as cause:
        return failed_phase(phase, f"its report is unusable ({cause})")
    has_findings = isinstance(result, ReviewRecorded) and result.blocking
    if exit_code and not (result.fault or has_findings):
        return failed_phase(phase, f"it exited with {exit_code}")
    if isinstance(result, BuildRecorded):
        return result.but(phase="fix" if phase == "fix" else "build")
    return result


def failed_phase(phase: str, fault: str) -> BuildRecorded | ReviewRecorded:
    if phase == "review":
        return ReviewRecorded(fault=fault)
    return BuildRecorded("fix" if phase == "fix" else "build", {}, fault)


def require_about(scope: Scope, feature: str, matches: Iterable[str]) -> None:
    """Refuse a report whose feature id names another scope. An id that names no scope is accepted.

    `matches` are the scopes that have the id as their `plan.id` or in their name. A name counts only if the id is all
    of it, with or without its date.
    """
    if feature in scope.name:
        return
    named = [name for name in matches if feature in (name, name[_DATE_LENGTH:]) or feature not in name]
    if named and scope.name not in named:
        raise Refusal("wrong-report", f"That report is about {named[0]}.", f"Give the report of {scope.name}.")


def _why_unverified(report: cohorte.Verdict) -> str | None:
    if report.aborted:
        return f"it was aborted ({report.aborted})"
    if report.unreviewed:
        return f"nobody reviewed {', '.join(report.unreviewed)}"
    if report.blocking is None:
        return "it has no count of blocking findings"
    surface_counts = (object_of(each).get("blocking") for each in object_of(report.surfaces).values())
    if not report.blocking and (report.blocking_items or report.security or any(surface_counts)):
        return "it has blocking findings but counts none"
    return None
