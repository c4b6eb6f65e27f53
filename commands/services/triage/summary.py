"""Counting the open issues by decision, and the work in progress."""

from xledger.commands.adapters import issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.service import service
from xledger.commands.services.triage.rules import Rules
from xledger.commands.work.report import report
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections.read import scopes, triage


class Summary(NamedTuple):
    cached: int
    """How many issues the cache has, open or closed."""
    untriaged: int
    decisions: dict[str, int]
    wip: int
    wip_cap: int

    def as_json(self) -> Object:
        return self._asdict()

    @property
    def next_verb(self) -> str:
        if self.untriaged:
            return "triage:queue"
        return "next" if self.cached else "triage:bootstrap"


@service
def summarise(caller: Caller, as_of: str | None = None) -> Summary:
    with report(caller, as_of) as project, issue_cache.opened(caller.checkout) as cache:
        issues = cache.listed(None, [])
        decisions = dict(triage.tally(project.db, issues, Rules(project, cache, as_of).steering(issues)))
        untriaged = decisions.pop("untriaged", 0)
        work = UnitOfWork(project)
        if as_of:  # files that were moved by hand count only in the present
            wip = sum(scopes.count_in(project.db, folder) for folder in IN_PROGRESS)
        else:
            wip = CurrentFacts(work).in_progress()
        return Summary(len(issues), untriaged, decisions, wip, work.policy["wipCap"])
