"""Whether a pull request may be merged, and when to stop waiting for that."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import checks
from xledger.ledger.pull.checks import Ci
from xledger.ledger.review.events import ReviewRecorded
from xledger.ledger.wording import first_few, one_line

if TYPE_CHECKING:
    from xledger.ledger.formats.pulls import Pull, PullReview

CLEAN, FINDINGS, PENDING = "CLEAN", "NEW_P0_P1", "PENDING"
PATIENT_POLLS = 3
"""How often the same obstacle must be seen. Checks are not even scheduled in the first seconds after a push."""

_EXCERPT = 200
_STUCK_CI = (checks.NEVER_SCHEDULED, checks.STALLED, checks.CANCELLED)


class Recorded(NamedTuple):
    """A scope's latest review in the ledger."""

    scope: str
    review: ReviewRecorded
    is_current: bool
    """Whether it is of exactly the work that the head holds and, if it passed, of the same plan."""


class Verdict(NamedTuple):
    """What the reviews on the forge and in the ledger come to."""

    passed: str | None
    """The review that passed the head, in words."""
    findings: list[str]
    """What reviews of the head found."""
    standing: list[str]
    """Requests for changes to an earlier commit. They hold until the reviewer approves, or someone dismisses them."""
    fault: str | None
    """Why a review of the head could not be verified."""
    commit: str | None
    """The last commit that anyone reviewed."""
    deferred: int
    beyond_review: str = ""
    """What keeps a recorded pass from being enough."""

    def as_json(self) -> Object:
        """Directive's keys. Every blocking finding counts as P1, and no review here has a score."""
        return {
            "found": self.commit is not None,
            "errored": self.fault is not None,
            "last_reviewed_sha": self.commit,
            "confidence": None,
            "p0_count": 0,
            "p1_count": len(self.findings),
            "p2_count": self.deferred,
            "informal_clean": False,
            "raw_body_excerpt": "; ".join(self.findings or filter(None, [self.passed]))[:_EXCERPT],
        }


def verdict(
    pull: "Pull", reviews: "Iterable[PullReview]", recorded: Sequence[Recorded], unseen: Sequence[str] = ()
) -> Verdict:
    """Each reviewer's last decision counts. Anyone can hold a merge up, but only the team can allow one.

    `unseen` is what the head changes beyond the work that a recorded review is bound to.
    """
    decided = [each for each in reviews if each.decision and each.author != pull.author]
    decided = [each for each in decided if each.is_by_a_member or each.decision != "approved"]
    latest = {each.author: each for each in decided}.values()
    at_head = [each for each in latest if each.commit == pull.head]
    current = [each for each in recorded if each.is_current]
    passes = [f"{each.author} approved it" for each in at_head if each.decision == "approved"]
    own_passes = [f"the review of {each.scope} passed" for each in current if each.review.outcome == "passed"]
    # A fork can carry any event at all.
    beyond = "a fork" if pull.is_from_fork else ", ".join(first_few(unseen, 3))
    passes += [] if beyond else own_passes
    findings = [f"{e.author} asks for changes{_said(e.body)}" for e in at_head if e.decision == "changes"]
    for scope, review, _ in (each for each in current if each.review.outcome == "failed"):
        findings += (f"the review of {scope} found: {item}" for item in review.blocking_items or ["a blocking fault"])
    earlier = [*(each.review.commit for each in recorded), *(each.commit for each in decided)]
    return Verdict(
        next(iter(passes), None),
        findings,
        [f"{e.author} has asked for changes" for e in latest if e.decision == "changes" and e not in at_head],
        next((each.review.fault for each in current if each.review.outcome == "unverified"), None),
        pull.head if at_head or current else next(filter(None, reversed(earlier)), None),
        sum(len(each.review.deferred) for each in current),
        beyond if own_passes else "",
    )


class Readiness(NamedTuple):
    pull: "Pull"
    verdict: Verdict
    ci: Ci
    faults: Sequence[str] = ()
    """What `check` and the closeout gate hold against its head."""
    scopes: Sequence[str] = ()

    @property
    def obstacles(self) -> list[tuple[str, str]]:
        """The kind and the words of each, those that waiting cannot remove first."""
        pull, verdict = self.pull, self.verdict
        if pull.state != "open":
            return [("state", f"it is {'merged' if pull.is_merged else 'closed'}")]
        found = [("findings", each) for each in (*verdict.findings, *self.faults)]
        if verdict.fault:
            found.append(("errored", f"its review is unverified: {verdict.fault}"))
        elif verdict.beyond_review and not verdict.passed:
            found.append(
                ("review", f"it needs an approval, since a recorded review cannot cover {verdict.beyond_review}")
            )
        elif not (verdict.passed or verdict.findings):
            since = ", which has changed since the last" * (verdict.commit not in (None, pull.head))
            found.append(("review", f"no review has passed its head{since}"))
        found += (("review", each) for each in verdict.standing)
        found += [("ci", str(self.ci))] * (not self.ci.is_green)
        found += [("draft", "it is a draft")] * pull.draft
        return found + [("mergeable", "the forge has not found that it can be merged")] * (not pull.mergeable)

    @property
    def failures(self) -> list[str]:
        return [words for _, words in self.obstacles]

    @property
    def holdout(self) -> str | None:
        return next((kind for kind, _ in self.obstacles), None)

    @property
    def is_ready(self) -> bool:
        return not self.obstacles

    def as_json(self) -> Object:
        return {
            "pr_number": self.pull.number,
            "repo": self.pull.repo,
            "head_sha": self.pull.head,
            "verdict": self.verdict.as_json(),
            "failures": self.failures,
            "merge_ready": self.is_ready,
            "via": "primary",
            "ci_ready_state": self.ci.state,
            "scopes": list(self.scopes),
        }


def final_word(polls: Sequence[Readiness], *, is_last: bool = False) -> str | None:
    """The verdict of a watch that has seen these, or None if it should go on. `is_last` is for a single look."""
    last = polls[-1]
    if word := {None: CLEAN, "findings": FINDINGS, "errored": "ERRORED", "state": "ERRORED"}.get(last.holdout):
        return word
    recent = {(each.pull.head, each.holdout, each.ci.state) for each in polls[-PATIENT_POLLS:]}
    is_stuck = len(polls) >= PATIENT_POLLS and len(recent) == 1
    if last.ci.state in _STUCK_CI and (is_stuck or is_last):
        return last.ci.state.upper()
    if not is_stuck or last.holdout == "review" or last.ci.state == checks.RUNNING:
        return None
    return "CI_BLOCKED" if last.holdout == "ci" else "STALL"


def _said(body: str) -> str:
    return f": {one_line(body)[:_EXCERPT]}" if body.strip() else ""
