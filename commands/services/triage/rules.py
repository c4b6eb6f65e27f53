"""The policy's rules about issues, applied to the cache. This never asks the forge, and records nothing."""

from collections.abc import Iterator
from functools import cached_property

from xledger.commands.adapters import clock, git_history, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.issue_cache import Cache, Entry
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.work.policy import policy, strict_value
from xledger.commands.work.project import Project
from xledger.commands.work.report import report
from xledger.commands.work.standing.delivery import delivery_of
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.issue_rules import resume, subscriptions
from xledger.ledger.issue_rules.classify import Classifier, Suggestion
from xledger.ledger.issue_rules.predicates import among
from xledger.ledger.issue_rules.subscriptions import Subscriptions
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import instant
from xledger.projections.read import scopes, triage
from xledger.projections.read.triage import Cached, Steering

_GROUP_BY_ACTION = {"escalate": "URGENT", "defer": "other", "archive": None, "accept": "untriaged"}


class Rules:
    """An issue is read in full only if some rule needs more of it than the queue does."""

    def __init__(self, project: Project, cache: Cache, as_of: str | None = None) -> None:
        self._project, self._cache, self._as_of = project, cache, as_of
        self._policy, self._now = policy(project), instant(as_of) or clock.now()
        self.subscriptions = Subscriptions(self._policy["triageScope"], self._policy["triageScopeIgnores"], self._now)
        self.are_suggesting = self.classifier("").is_set_up

    def steering(self, cached: list[Cached]) -> Steering:
        """How the rules change the queue of these issues."""
        groups: dict[str, str | None] = {}
        for name, condition in triage.deferrals(self._project.db).items():
            if self._holds(condition, name.partition("#")[0]):
                groups[name] = "RESUME"
        if not self.subscriptions.take_all_open or self.are_suggesting:
            for entry in filter(None, (self._cache.get(Ref(repo, number)) for repo, number, *_ in cached)):
                groups |= self._group_of(entry)
        if not self._policy["capacityAllocation"]["buckets"]:
            return Steering(groups)
        from xledger.commands.services.work_mix import mix_of
        from xledger.ledger.project_checks.capacity import bucket_for

        mix = mix_of(self._project, self._as_of)
        deficits: dict[str | None, float] = {each.id: each.deficit for each in mix.buckets} if mix else {}
        return Steering(groups, lambda labels: deficits.get(bucket_for(labels, self._policy["capacityAllocation"]), 0))

    def classifier(self, repo: str) -> Classifier:
        rules, markers = self._policy["triageAutoClassify"], self._policy["triageHoldMarkers"]
        return Classifier(rules, markers, self._now, lambda condition: self._holds(condition, repo))

    def covers(self, entry: Entry) -> bool:
        return self.subscriptions.cover(entry.issue, self._folder_of(entry.ref))

    def suggestion(self, entry: Entry) -> Suggestion | None:
        if str(entry.ref) in self._decisions:
            return None
        return self.classifier(entry.ref.repo).suggest(entry.issue, has_scope=bool(self._folder_of(entry.ref)))

    def _group_of(self, entry: Entry) -> dict[str, str | None]:
        if not self.covers(entry):
            return {str(entry.ref): None}
        if entry.issue["state"] != "open":  # it is watched
            return {str(entry.ref): "other"}
        suggested = self.are_suggesting and self.suggestion(entry)
        return {str(entry.ref): _GROUP_BY_ACTION[suggested.action]} if suggested else {}

    def _folder_of(self, ref: Ref) -> str | None:
        return self._folders.get(str(ref)) or self._folders.get(f"#{ref.number}")

    def _holds(self, condition: str, repo: str) -> bool:
        def is_closed(number: int) -> bool:
            return bool((entry := self._cache.get(Ref(repo, number))) and entry.issue["state"] != "open")

        if not resume.is_understood(condition):
            return False
        today, pending = self._now.astimezone().date().isoformat(), scopes.count_in(self._project.db, "pending")
        return resume.holds(
            condition, resume.Situation(today, pending, is_closed, lambda number: number in self._merged)
        )

    @cached_property
    def _folders(self) -> dict[str, str]:
        return triage.folders_by_issue(self._project.db)

    @cached_property
    def _decisions(self) -> dict[str, str]:
        return triage.standing(self._project.db)

    @cached_property
    def _merged(self) -> set[int]:
        tip = delivery_of(self._project).tip
        return git_history.merged_pulls(self._project.checkout, tip) if tip else set()


class Coverage(NamedTuple):
    subscriptions: Subscriptions
    covered: int
    open: int
    drift: dict[str, dict[str, int]]
    """The labels and the milestones of the open issues that no rule covers or ignores."""
    unused: list[str]
    """The labels and the milestones that the rules name, and no cached issue has."""

    def as_json(self) -> Object:
        stated = {"rules": list(self.subscriptions.rules), "ignores": list(self.subscriptions.ignores)}
        return stated | {"covered": self.covered, "open": self.open, **self.drift, "unused": self.unused}


class Classified(NamedTuple):
    rules: list[Suggestion]
    is_set_up: bool
    issues: list[tuple[Entry, Suggestion]]


@service
def coverage(caller: Caller, repo: str | None = None) -> Coverage:
    """Refuses an invalid policy."""
    with report(caller, None) as project, issue_cache.opened(caller.checkout) as cache:
        for field in ("triageScope", "triageScopeIgnores"):
            strict_value(project, field)
        rules, entries = Rules(project, cache), list(_entries(caller, cache, repo))
        still_open = [each for each in entries if each.issue["state"] == "open"]
        outside = [each.issue for each in still_open if not rules.covers(each)]
    drift = subscriptions.drift(each for each in outside if not rules.subscriptions.ignore(each))
    seen = {name for each in entries for name in (*each.issue["labels"], each.issue.get("milestone", ""))}
    unused = [
        name for rule in rules.subscriptions.rules for name in subscriptions.names_in(rule) if not among([name], seen)
    ]
    return Coverage(rules.subscriptions, len(still_open) - len(outside), len(still_open), drift, unused)


@service
def classified(caller: Caller, repo: str | None = None) -> Classified:
    """What the rules suggest for each cached issue that is ours and has no decision. Refuses an invalid policy."""
    with report(caller, None) as project, issue_cache.opened(caller.checkout) as cache:
        for field in ("triageAutoClassify", "triageHoldMarkers"):
            strict_value(project, field)
        rules = Rules(project, cache)
        ours = (each for each in _entries(caller, cache, repo) if each.issue["state"] != "open" or rules.covers(each))
        found = [(each, suggested) for each in ours if (suggested := rules.suggestion(each))]
        return Classified(rules.classifier("").listed, rules.are_suggesting, found)


def _entries(caller: Caller, cache: Cache, repo: str | None) -> Iterator[Entry]:
    for name in [repos.required(caller.checkout, repo).name] if repo else cache.repos():
        yield from cache.all_in(name)
