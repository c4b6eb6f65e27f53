"""The checks that an issue is not closed while its work is unfinished."""

from typing import TYPE_CHECKING

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected_for_a_gate
from xledger.commands.services import delivery_branch
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.services.triage import issue_states, repos
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import GateRefusal, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, Repo, origins
from xledger.ledger.formats.paths import LAYOUTS, stem_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import closeout
from xledger.ledger.scope.state import Scope

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge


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
    own = repos.known(caller.checkout, repo)
    found = issue_states.look_up(caller.checkout, scopes, own, offline=cache_only, only_issue=issue)
    closeout.require_open(found, searched)
    return NoOrphans(searched, len(found))


@service
def verify_attested(caller: Caller, pull_request: int, repo: str | None = None) -> Attested:
    """Refuse if merging the pull request would close the issue of active work that has unmet criteria."""
    own = repos.required(caller.checkout, repo)
    with connected_for_a_gate(caller.checkout) as forge:
        closes = forge.closed_by(forge.pull(own.ref(pull_request)))
        with preview(caller) as work:
            closeout.require_attested(pull_request, unattested(work, forge, closes, own))
    return Attested(closes)


def unattested(work: UnitOfWork, forge: "Forge", issues: list[Ref], own: Repo) -> list[Refusal]:
    """The evidence gate's refusal of each active scope that comes from one of the issues."""
    refusals: list[Refusal] = []
    for scope in active_scopes_of(work, forge, issues, own):
        try:
            require(work, "verify:pr-closeout-attestable", load(work, scope.name))
        except GateRefusal as refusal:
            refusals.append(refusal)
    return refusals


def active_scopes_of(work: UnitOfWork, forge: "Forge", issues: list[Ref], own: Repo) -> list[Scope]:
    """A brief may still use the name that the repository had before it was renamed."""

    def is_closed(origin: Ref) -> bool:
        return any(forge.is_same(origin, each) for each in issues)

    linked = issue_states.linked_to_issues(work, "active") if issues else []
    return [scope for scope in linked if any(is_closed(each.within(own)) for each in origins(scope.brief))]
