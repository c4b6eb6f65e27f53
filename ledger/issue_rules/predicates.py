"""The four predicates by which a rule matches an issue. Case is ignored in labels and in text."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.times import instant


def all_hold(match: Object, issue: Object, now: datetime) -> bool:
    if (labels := match.get("labels")) and not has_labels(labels, issue["labels"]):
        return False
    if (text := match.get("body-text")) and not mentions(issue["body"], text["any-of"]):
        return False
    if (age := match.get("age-days")) and idle(issue, now) <= timedelta(days=age["gt"]):
        return False
    return match.get("state") in (None, issue["state"])


def has_labels(wanted: Object, labels: Iterable[str]) -> bool:
    """`wanted` has `any-of` or `all-of`."""
    if wanted.get("all-of"):
        return {each.casefold() for each in wanted["all-of"]} <= {each.casefold() for each in labels}
    return bool(among(labels, wanted["any-of"]))


def among(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    folded = {each.casefold() for each in wanted}
    return [each for each in names if each.casefold() in folded]


def mentions(text: str, parts: Iterable[str]) -> bool:
    folded = text.casefold()
    return any(each.casefold() in folded for each in parts)


def idle(issue: Object, now: datetime) -> timedelta:
    """The time since its last update. It is zero if that is not known."""
    return now - (instant(issue.get("updated_at")) or now)
