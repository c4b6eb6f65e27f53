"""Policy `triageScope` and `triageScopeIgnores`: which issues are the project's to triage."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.issue_rules.predicates import among, has_labels
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import duration, instant

ALL_OPEN = {"rule": "all-open"}
_REFERENCED = {"rule": "referenced-by-vbrief", "scope": "any"}
PRESETS: dict[str, list[Object]] = {
    "small": [ALL_OPEN],
    "mid": [{"rule": "updated-since", "duration": "90d"}, _REFERENCED],
    "mega": [{"rule": "opened-since", "duration": "14d"}, _REFERENCED],
}
NO_EFFECT = {"sliced-from": "xledger keeps no record of sliced issues, so it matches none"}


class Subscriptions(NamedTuple):
    rules: Sequence[Object]
    """They add up. None at all means every open issue."""
    ignores: Sequence[Object]
    now: datetime

    @property
    def take_all_open(self) -> bool:
        return not self.ignores and list(self.rules) in ([], [ALL_OPEN])

    def watch(self, issue: Object) -> bool:
        watched = (each["issues"] for each in self.rules if each["rule"] == "explicit-watch")
        return any(each["n"] == issue["number"] for issues in watched for each in issues)

    def cover(self, issue: Object, folder: str | None) -> bool:
        """`folder` is that of the issue's scope, if it has one. A watch outranks an ignore."""
        if self.watch(issue):
            return True
        is_wanted = any(self._matches(each, issue, folder) for each in self.rules or [ALL_OPEN])
        return issue["state"] == "open" and is_wanted and not self.ignore(issue)

    def ignore(self, issue: Object) -> bool:
        return any(
            among(issue["labels"], [each.get("label") or ""])
            or (issue.get("milestone") and among([issue["milestone"]], [each.get("milestone") or ""]))
            or among([issue["author"]], each.get("any-of") or ())
            for each in self.ignores
        )

    def _matches(self, rule: Object, issue: Object, folder: str | None) -> bool:
        match rule["rule"]:
            case "labels":
                return has_labels(rule, issue["labels"])
            case "milestone" if rule.get("is-open"):
                return bool(issue.get("milestone")) and issue.get("milestone_state") != "closed"
            case "milestone":
                return bool(among([issue.get("milestone", "")], names_in(rule)))
            case "opened-since" | "updated-since" as kind:
                at = instant(issue.get("created_at" if kind == "opened-since" else "updated_at"))
                return at is None or self.now - at <= (duration(rule["duration"]) or timedelta())
            case "referenced-by-vbrief":
                return folder == "active" if rule.get("scope") == "active" else folder is not None
        return bool(rule["rule"] == "all-open")


def names_in(rule: Object) -> list[str]:
    """The labels or the milestones that a rule names."""
    return list(rule.get("any-of") or rule.get("all-of") or filter(None, [rule.get("name")]))


def drift(uncovered: Iterable[Object]) -> dict[str, dict[str, int]]:
    """How many of these issues have each label and each milestone, the commonest first."""
    labels, milestones = Counter[str](), Counter[str]()
    for issue in uncovered:
        labels.update(issue["labels"])
        milestones.update(filter(None, [issue.get("milestone")]))
    return {"labels": dict(labels.most_common()), "milestones": dict(milestones.most_common())}


def subscribed(rules: Sequence[Object], kind: str, value: str | int) -> list[Object]:
    """`kind` is `label`, `milestone` or `issue`. The rules are unchanged if they name the value already."""
    if unsubscribed(rules, kind, value) != list(rules):
        return list(rules)
    if kind == "milestone":
        return [*rules, {"rule": "milestone", "name": value}]
    name, key, entry = ("labels", "any-of", value) if kind == "label" else ("explicit-watch", "issues", {"n": value})
    if earlier := next((each for each in rules if each["rule"] == name and each.get(key)), None):
        return [each | {key: [*each[key], entry]} if each is earlier else each for each in rules]
    return [*rules, {"rule": name, key: [entry]}]


def unsubscribed(rules: Sequence[Object], kind: str, value: str | int) -> list[Object]:
    """A rule with `all-of` is left alone, since taking a label out of it would cover more issues."""
    name, found = {"label": "labels", "milestone": "milestone", "issue": "explicit-watch"}[kind], []
    for rule in rules:
        key = next((each for each in ("any-of", "issues", "name") if rule.get(each)), None)
        if rule["rule"] != name or key is None:
            found.append(rule)
            continue
        entries = [rule[key]] if key == "name" else rule[key]
        if left := [e for e in entries if (e["n"] != value if kind == "issue" else not among([e], [str(value)]))]:
            found.append(rule if key == "name" else rule | {key: left})
    return found
