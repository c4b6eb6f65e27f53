"""The checks that an issue is not closed while its work is unfinished."""

from typing import NamedTuple

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import delivery_branch
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.services.triage import issue_states, repos
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import BadUsage, GateRefusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.formats.paths import LAYOUTS, stem_of
from xledger.ledger.scope import closeout
from xledger.ledger.scope.state import Scope


class NoOrphans(NamedTuple):
    searched: str
    """Which scopes were checked, in words."""
    checked: int
    """How many issues and pull requests those come from."""

    def as_json(self) -> Object:
        return {"ok": True, "sweep": self.searched, "checked": self.checked}


class Attested(NamedTuple):
    closes: list[Ref]

    def as_json(self) -> Object:
        return {"ok": True, "closes": [str(each) for each in self.closes]}


@service
def verify_no_orphans(
    caller: Caller,
    repo: str | None = None,
    issue: int | None = None,
    *,
    changed_only: bool = False,
    base_ref: str | None = None,
    cache_only: bool = False,
) -> NoOrphans:
    """Refuse if running work comes from an issue or a pull request that is not known to be open."""
    with preview(caller) as work:
        touched = delivery_branch.touched(work.project, base_ref, LAYOUTS) if changed_only else None
        scopes = [each for each in issue_states.linked_to_issues(work, "active") if each.status == "running"]
    searched = "the whole project"
    if touched is not None:
        names = set(map(stem_of, touched))
        scopes, searched = [each for each in scopes if each.name in names], "this branch's changes"
    if issue:
        searched = f"issue {issue}"
    repo = repos.known(caller.checkout, repo)
    found = issue_states.look_up(caller.checkout, scopes, repo, offline=cache_only, only_issue=issue)
    closeout.require_open(found, searched)
    return NoOrphans(searched, len(found))


@service
def verify_attested(caller: Caller, pull_request: int, repo: str | None = None) -> Attested:
    """Refuse if merging the pull request would close the issue of active work that has unmet criteria."""
    repo = repos.required(caller.checkout, repo)
    closes = _closed_by(Ref(repo, pull_request))
    with preview(caller) as work:
        scopes = _active_scopes_of(work, closes, repo) if closes else []
        refusals = []
        for scope in scopes:
            try:
                require(work, "verify:pr-closeout-attestable", scope)
            except GateRefusal as refusal:
                refusals.append(refusal)
    closeout.require_attested(pull_request, refusals)
    return Attested(closes)


def _closed_by(pull_request: Ref) -> list[Ref]:
    """A lookup that fails exits 2, so that a script can tell it from work that is not attested."""
    from xledger.commands.adapters import github

    try:
        with github.connected() as client:
            return client.closed_by(pull_request)
    except github.LookupFailed as failure:
        raise BadUsage(failure.code, failure.message, failure.fix) from None


def _active_scopes_of(work: UnitOfWork, issues: list[Ref], own_repo: str) -> list[Scope]:
    return [
        load(work, scope.name)
        for scope in issue_states.linked_to_issues(work, "active")
        if any(Ref(each.repo or own_repo, each.number) in issues for each in origins(scope.brief))
    ]
