"""Bringing the delivery branch up to date with the branch that work is merged into."""

from functools import cache, partial
from typing import TYPE_CHECKING

from xledger.commands.adapters import git_history, git_remote
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.services.pulls import permission
from xledger.commands.services.pulls.opening import open_once
from xledger.commands.services.triage import repos
from xledger.commands.work.open import read
from xledger.commands.work.policy import policy
from xledger.commands.work.standing.delivery import delivery_of
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import legs
from xledger.ledger.pull.legs import Leg
from xledger.ledger.wording import counted

if TYPE_CHECKING:
    from xledger.ledger.formats.pulls import Pull

_ACTION = "scm:sync-default"
_DEFAULT_LIMIT = 400


class Plan(NamedTuple):
    dest: str
    source: str | None
    limit: int
    provenance: str
    message: str = ""
    noop: str | None = None
    files: int = 0
    legs: tuple[Leg, ...] = ()
    next_leg: Leg | None = None
    pull: "Pull | None" = None

    @property
    def has_failed(self) -> bool:
        return self.noop in ("fetch-failed", "diff-failed")

    def as_json(self) -> Object:
        return {
            "action": "noop" if self.noop else "single" if len(self.legs) == 1 else "staged",
            "noopReason": self.noop,
            "dest": self.dest,
            "source": self.source,
            "threshold": self.limit,
            "provenance": self.provenance,
            "totalCount": self.files,
            "legs": [each.as_json() for each in self.legs],
            "nextLegIndex": self.next_leg and self.next_leg.number,
            "message": self.message,
            "detectorReason": self.message if self.noop == "not-sync" else None,
            "prNumber": self.pull and self.pull.number,
            "prUrl": self.pull and self.pull.url,
        }


def sync_default(caller: Caller, max_files: int | None, repo: str | None, *, dry_run: bool) -> Plan:
    """Only the first leg that has not landed is opened. A dry run does not ask the forge which that is."""
    plan = _plan(caller, max_files)
    if plan.noop or dry_run:
        return plan
    own = repos.of_pulls(caller.checkout, repo)
    with connected(caller.checkout) as forge:
        for leg in plan.legs:
            # A leg that was squashed has landed, though git still counts its files.
            known = [each for each in forge.pulls_from(own, leg.branch, "all") if each.base == plan.dest]
            if any(each.is_merged for each in known):
                continue
            if leg.cut == "tip" and plan.source:
                known += (each for each in forge.pulls_from(own, plan.source, "open") if each.base == plan.dest)
            pull = next((each for each in known if each.state == "open"), None)
            done = f"Leg {leg.number} of {len(plan.legs)} {'is open already' if pull else 'has been opened'}"
            if pull is None:
                permission.require_may_publish(caller, _ACTION, own.name, leg.branch)
                git_remote.push(caller.checkout, leg.commit, leg.branch)
                title = f"Sync {plan.dest} from {plan.source} ({leg.number} of {len(plan.legs)})"
                body = f"{counted(leg.files, 'file')}, up to {leg.commit}. Merge it with a merge commit, not a squash."
                pull = open_once(forge, own, leg.branch, plan.dest, title, body)
            return plan._replace(next_leg=leg, pull=pull, message=f"{done}: {pull.url}")
    return plan._replace(noop="already-synced", next_leg=None, message="Every leg has been merged.")


def _plan(caller: Caller, max_files: int | None) -> Plan:
    checkout = caller.checkout
    with read(caller) as project:
        dest, source, stated = (
            delivery_of(project).branch,
            policy(project)["baseBranch"],
            policy(project)["syncMaxFiles"],
        )
    provenance = "flag" if max_files else "policy" if stated else "default"
    plan = Plan(dest, source, max_files or stated or _DEFAULT_LIMIT, provenance)
    if source is None or source == dest:
        return plan._replace(noop="not-sync", message=f"Policy baseBranch names no other branch than {dest}.")
    failure = "fetch-failed"
    try:
        start, tip = (git_remote.fetch_branch(checkout, each) for each in (dest, source))
        failure, count = "diff-failed", cache(partial(git_history.files_changed, checkout))
        commits = [legs.Commit(*each) for each in git_history.first_parents(checkout, start, tip)]
        if not commits or not count(start, tip):
            noop = "zero-files" if commits else "already-synced"
            return plan._replace(noop=noop, message=f"{dest} has all that {source} has.")
        found = legs.cut(start, commits, plan.limit, legs.prefix(dest, source), count)
    except LedgerError as error:
        return plan._replace(noop=failure, message=error.message)
    message = f"{source} is {counted(count(start, tip), 'file')} ahead of {dest}: {counted(len(found), 'leg')}."
    return plan._replace(files=count(start, tip), legs=tuple(found), next_leg=found[0], message=message)
