"""Whether an action may push, open a pull request or merge. `lifecycle.OPERATIONS` says which it does."""

from collections.abc import Sequence

from xledger.commands.adapters import clock, environment, git, git_delivery
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import plain
from xledger.commands.services import signatures
from xledger.commands.services.authority import grant_check
from xledger.commands.services.change_base import policy_at
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import snapshots
from xledger.commands.work.policy import policy, strict_value
from xledger.commands.work.project import Project
from xledger.commands.work.standing.delivery import delivery_of
from xledger.commands.work.write import write_local
from xledger.ledger.authority.gate import Request, campaign_of
from xledger.ledger.errors import Refusal
from xledger.ledger.lifecycle import OPERATIONS, UNATTENDED
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import finish_loop
from xledger.ledger.tool_guard import order, postures


def require_allowed(project: Project, action: str, base: str | None = None) -> None:
    """The policy of the commit `base`, or else of the delivery branch, counts beside the checkout's.

    So a change cannot allow its own merge.
    """
    stance, own = postures.stance(environment.variables(), {}), policy(project)
    commit = base or delivery_of(project).tip
    landed = policy_at(project.checkout, "the base", commit) if commit else own
    needs_a_person = own["requireHumanMerge"] or landed["requireHumanMerge"]
    by_a_person_only = needs_a_person and not environment.is_on("DEFT_ALLOW_BOT_MERGE")
    for operation in OPERATIONS[action]:
        for authority in (strict_value(project, "runtimeAuthority"), dict(landed["runtimeAuthority"])):
            order.require_operation(operation, stance, authority, by_a_person_only=by_a_person_only)
    if base and (signers := landed["allowedSigners"]):
        checkout = project.checkout
        inside = checkout.inside(checkout.full(signers))
        is_same = not inside or plain(checkout.read(inside) or b"") == plain(
            git_delivery.content_at(checkout, base, inside) or b""
        )
        if own["allowedSigners"] != signers or not is_same:
            message = "This checkout allows other signers than the base does, so it cannot judge a grant."
            raise Refusal("grant-deny", message, "Run this in a checkout of the base.")


def is_any_bound_to_work(project: Project) -> bool:
    keys = ("planRef", "storyIds", "issueIds")
    return any(each["scope"][key] for each in snapshots.shared(project, "grant") for key in keys)


def loop_grant(project: Project, unspent: str | None = None) -> str | None:
    """The id of a finish-loop grant that can be used, or None if a variable stands in. Raises if there is neither."""
    uat = snapshots.uat(project)
    if environment.is_on(finish_loop.TEMPLATE.bypass) and not (campaign_of(uat) or signatures.allowed_signers(project)):
        return None
    known = grant_check.with_signers(project, clock.now(), unspent)
    return finish_loop.grant_for_the_loop(known, uat, clock.now())["id"]


class Change(NamedTuple):
    """What a grant may be bound to."""

    repo: str
    branch: str
    scopes: Sequence[Sequence[str]] = ()
    """The names of each. A grant must cover them all."""
    base: str | None = None
    """For a merge, the commit that it goes on top of."""


def spend(work: Changes, action: str, change: Change, unspent: str | None = None) -> str | None:
    """Ask every gate, and spend the grant that allows the action. Returns its id, if one does.

    `unspent` is a grant that an earlier try at the same merge has spent.
    """
    project, campaign = work.project, campaign_of(snapshots.uat(work.project))
    require_allowed(project, action, change.base)
    if action in UNATTENDED:
        loop_grant(project, unspent)
    origin = git.origin(work.checkout) or ""  # a grant has the repository as the remote spells it
    repo = origin if origin.lower() == change.repo else change.repo
    requests = [
        Request(operation, repo=repo, branch=change.branch, work=names)
        for operation in OPERATIONS[action]
        for names in change.scopes or [()]
    ]
    known = grant_check.with_signers(project, work.now, unspent)
    if not (campaign or action in UNATTENDED):
        # No grant is needed. A merge still spends one that a person gave for it, so that it allows no second.
        _, trial = grant_check.check(Changes(project), requests, known=known)
        if not (trial.allowed and "merge" in OPERATIONS[action]):
            return None
    bypass = finish_loop.TEMPLATE.bypass if environment.is_on(finish_loop.TEMPLATE.bypass) else None
    request, decision = grant_check.check(work, requests, bypass if action in UNATTENDED else None, known)
    if not decision.allowed:
        refusal = decision.refusal(request, campaign)
        raise Refusal("grant-deny", refusal.message, refusal.fix)
    return decision.grant["id"] if decision.grant else None


def require_may_publish(
    caller: Caller, action: str, repo: str, branch: str, ids: Sequence[str] = (), *, dry_run: bool = False
) -> None:
    """For an action that pushes a branch and opens a pull request from it."""
    with write_local(caller, action, dry_run=dry_run) as work:
        spend(work, action, Change(repo, branch, [ids]))
