"""Policy `triageAutoClassify`: what the rules suggest for an issue that has no decision. None is ever recorded."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.issue_rules.predicates import all_hold, idle, mentions
from xledger.ledger.named_tuple import NamedTuple

HOLD_MARKERS = ("do not implement", "BLOCKED", "HOLDING")

_DORMANT, _THIN = timedelta(days=90), 50


class Suggestion(NamedTuple):
    rule: str
    action: str
    reason: str


BUILT_IN = (
    Suggestion("universal:hold-marker", "defer", "its body says to hold it"),
    Suggestion("universal:closed-never-triaged", "archive", "it was closed with no decision"),
    Suggestion("universal:dormant-thin-body", "defer", "it says next to nothing, and is untouched for over 90 days"),
    Suggestion("universal:vbrief-referenced", "accept", "a brief refers to it"),
)


class Classifier(NamedTuple):
    rules: Sequence[Object]
    hold_markers: Sequence[str] | None
    now: datetime
    has_resumed: Callable[[str], bool]

    @property
    def is_set_up(self) -> bool:
        """Until it is, the built-in rules leave the queue alone."""
        return bool(self.rules) or self.hold_markers is not None

    @property
    def listed(self) -> list[Suggestion]:
        """Every rule, in the order in which they are tried."""
        own = (Suggestion(e.get("rule") or f"rule {n}", e["action"], e["reason"]) for n, e in enumerate(self.rules, 1))
        return [*BUILT_IN, *own]

    def suggest(self, issue: Object, *, has_scope: bool) -> Suggestion | None:
        """The first rule that matches. One whose `resume-on` has come true no longer does."""
        holds = [
            mentions(issue["body"], HOLD_MARKERS if self.hold_markers is None else self.hold_markers),
            issue["state"] != "open",
            idle(issue, self.now) > _DORMANT and len(issue["body"].strip()) < _THIN,
            has_scope,
            *(
                all_hold(e["match"], issue, self.now) and not self.has_resumed(e.get("resume-on") or "")
                for e in self.rules
            ),
        ]
        return self.listed[holds.index(True)] if True in holds else None
