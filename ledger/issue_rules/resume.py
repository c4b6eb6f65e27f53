"""The conditions on which a deferred issue comes back."""

import re
from collections.abc import Callable

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import instant

FORMS = "date:>=YYYY-MM-DD, ref:closed:#N, ref:merged:#N, pending-count:>=N or pending-count:<=N, joined by AND or OR"

_TERM = (
    r"(?:date:>=)?(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})|ref:(?P<how>closed|merged):#?(?P<ref>[0-9]{1,15})"
    r"|pending-count:(?P<side>[<>])=(?P<count>[0-9]{1,9})"
)


class Situation(NamedTuple):
    today: str
    pending: int
    is_closed: Callable[[int], bool]
    is_merged: Callable[[int], bool]


def is_understood(condition: str) -> bool:
    return all(
        term and (not term["date"] or instant(term["date"])) for terms in _alternatives(condition) for term in terms
    )


def holds(condition: str, situation: Situation) -> bool:
    """AND binds more tightly than OR. Any other text is a note for people, and never holds."""
    alternatives = _alternatives(condition) if is_understood(condition) else []
    return any(all(term and _is_true(term, situation) for term in terms) for terms in alternatives)


def _alternatives(condition: str) -> list[list[re.Match[str] | None]]:
    either = " ".join(condition.lower().split()).split(" or ")
    return [[re.fullmatch(_TERM, term) for term in each.split(" and ")] for each in either]


def _is_true(term: re.Match[str], situation: Situation) -> bool:
    if term["date"]:
        return situation.today >= term["date"]
    if term["ref"]:
        return (term["how"] == "closed" and situation.is_closed(int(term["ref"]))) or situation.is_merged(
            int(term["ref"])
        )
    return situation.pending >= int(term["count"]) if term["side"] == ">" else situation.pending <= int(term["count"])
