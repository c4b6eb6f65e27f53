"""The ranked queue of issues. It has a speed target, so the code for GitHub is imported only where it is used."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.issue_cache import Entry
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.commands.work.report import report
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, Repo
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.defaults import DEFAULTS
from xledger.projections.read import triage

if TYPE_CHECKING:
    from xledger.commands.services.triage.rules import Rules
    from xledger.ledger.issue_rules.classify import Suggestion

_RULE_FIELDS = ("triageScope", "triageScopeIgnores", "triageAutoClassify", "triageHoldMarkers", "capacityAllocation")

ME = "@me"
"""As an author, this stands for the token's owner."""


class QueuedIssue(NamedTuple):
    group: str
    entry: Entry
    suggested: "Suggestion | None"

    def as_json(self) -> Object:
        fields = {key: value for key, value in self.entry.issue.items() if key != "body"}
        return {
            "repo": self.entry.ref.repo,
            "group": self.group,
            **fields,
            "suggested": self.suggested and self.suggested._asdict(),
        }


@service
def ranked(
    caller: Caller,
    repo: str | None = None,
    authors: Sequence[str] = (),
    limit: int | None = None,
    as_of: str | None = None,
) -> list[QueuedIssue]:
    """The cached issues, most urgent first. With no `repo`, those of every repository in the cache."""
    named = repos.required(caller.checkout, repo) if repo else None
    repo = named.name if named else None
    _fill_if_empty(caller.checkout, named)
    logins = [_own_login(caller.checkout) if each == ME else each for each in authors]
    with report(caller, as_of) as project, issue_cache.opened(caller.checkout) as cache:
        listed, rules = cache.listed(repo, logins), _rules_if_any(project, cache, as_of)
        steering = rules.steering(listed) if rules else triage.Steering()
        queue = triage.queue(project.db, listed, policy(project)["triageRankingLabels"], steering)
        if not as_of and (cause := issue_cache.staleness(cache.finished_at(repo), clock.now())):
            caller.warn(f"The issue cache is stale: {cause}. Run: xledger cache:fetch-all")
        return [
            QueuedIssue(
                triage.GROUPS[each.group],
                entry,
                rules.suggestion(entry) if rules and rules.are_suggesting else None,
            )
            for each in queue[:limit]
            if (entry := cache.get(Ref(each.repo, each.number)))
        ]


def _rules_if_any(project: Project, cache: issue_cache.Cache, as_of: str | None) -> "Rules | None":
    values = policy(project)
    if all(values.get(each) == DEFAULTS[each] for each in _RULE_FIELDS) and not triage.deferrals(project.db):
        return None
    from xledger.commands.services.triage.rules import Rules

    return Rules(project, cache, as_of)


def _fill_if_empty(checkout: Checkout, repo: Repo | None) -> None:
    """Otherwise an empty cache would look like an empty backlog."""
    with issue_cache.opened(checkout) as cache:
        if cache.has(repo.name if repo else None):
            return
    from xledger.commands.services.triage.fetch import Fetch, fetch

    if not (repo := repo or repos.known(checkout, None)):
        fix = "xledger cache:fetch-all --repo OWNER/NAME, or with no network: --from-file FILE"
        raise Refusal("no-cache", "The issue cache is empty, and nothing says which repository this is.", fix)
    fetch(checkout, Fetch(repo))


def _own_login(checkout: Checkout) -> str:
    from xledger.commands.adapters.forge.connect import connected

    with connected(checkout) as forge:
        if login := forge.login():
            return login
    raise Refusal("no-login", f"The token is an app's, so {ME} means nobody.", "Give a login.")
