"""Finishing a cohort whose pull requests are merged: its briefs are completed, in a pull request of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from xledger.commands.adapters import git, git_remote, git_worktrees
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.forge.connect import connected, connected_for_a_gate
from xledger.commands.services.changed_files import TRACKED
from xledger.commands.services.pulls import permission
from xledger.commands.services.pulls.opening import open_once
from xledger.commands.services.swarm import candidates
from xledger.commands.services.swarm.closing import Sweep, sweep
from xledger.commands.services.triage import repos
from xledger.commands.services.triage.closeout import active_scopes_of
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.standing.delivery import delivery_of
from xledger.commands.work.write import preview, write
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, LedgerError, Refusal, command
from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.swarm import cohorts

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge
    from xledger.ledger.formats.pulls import Pull

_ACTION = "swarm:finalize-cohort"


class Asked(NamedTuple):
    pulls: Sequence[int] = ()
    stories: Sequence[str] = ()
    repo: str | None = None
    base: str | None = None
    delivery: str | None = None
    label: str | None = None
    dry_run: bool = False
    commits: bool = True
    opens_pull: bool = True


@dataclass
class Finalized:
    """It is filled in step by step, so that a failure still says how far it got."""

    root: str
    asked: Asked
    delivery: str
    deliveries: dict[str, dict[str, str]] = field(default_factory=dict)
    issues: list[int] = field(default_factory=list)
    sweep: Sweep | None = None
    commit: str | None = None
    branch: str | None = None
    url: str | None = None
    delivery_errors: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not (self.errors or self.delivery_errors)

    def as_json(self) -> Object:
        return {
            "project_root": self.root,
            "dry_run": self.asked.dry_run,
            "no_commit": not self.asked.commits,
            "pr_numbers": list(self.asked.pulls),
            "story_paths": [each.path for each in self.sweep.stories] if self.sweep else [],
            "closing_issues": self.issues,
            "sweep": self.sweep and self.sweep.as_json(),
            "commit_sha": self.commit,
            "branch": self.branch,
            "pr_url": self.url,
            "delivery_branch": self.delivery,
            "delivery_errors": self.delivery_errors,
            "errors": self.errors,
            "warnings": self.warnings,
            "ok": self.ok,
        }


def finalize(caller: Caller, asked: Asked) -> Finalized:
    """After a failure, the same command goes on from where it stopped."""
    with write(caller, _ACTION, dry_run=True) as work:
        stated = work.policy["deliveryBranch"]
        if stated and asked.delivery not in (None, stated):
            raise BadUsage("bad-usage", f"Policy says that the delivery branch is {stated}.", "Drop --delivery-branch.")
        done = Finalized(work.checkout.root, asked, asked.delivery or delivery_of(work.project).branch)
    try:
        _finalize(caller, done)
    except LedgerError as error:
        if error.code in ("empty-cohort", "no-repo", "bad-repo", "github-failed", "extra-missing"):
            raise
        done.errors.append(f"{error.message} Fix: {error.fix}")
    return done


def _finalize(caller: Caller, done: Finalized) -> None:
    checkout, asked = caller.checkout, done.asked
    base, is_on_a_branch = asked.base or done.delivery, git.branch(checkout) not in (None, asked.base, done.delivery)
    has_remote = bool(git.origin(checkout))
    if has_remote and not (is_on_a_branch or asked.dry_run):
        _catch_up(checkout, base)
    if asked.pulls:
        with connected_for_a_gate(checkout) as forge:
            _find_stories(caller, forge, done)
    if not done.ok:
        return
    with preview(caller) as work:
        names = list(dict.fromkeys([*done.deliveries, *candidates.named(work, asked.stories)]))
    if not names and done.warnings:
        return
    if not names and asked.pulls:
        message = "A pull request that closes no issue selects no story."
        raise BadUsage("empty-cohort", message, command(_ACTION, "SCOPE..."))
    done.sweep = sweep(caller, names, _ACTION, done.deliveries, dry_run=True)
    done.errors += done.sweep.errors
    if asked.dry_run or not done.ok:
        return
    if asked.commits and done.sweep.completed and not is_on_a_branch:
        by_pulls = "-".join(["pr", *map(str, asked.pulls)]) if asked.pulls else digest(" ".join(names).encode())[:8]
        git_worktrees.switch(checkout, f"swarm/finalize/{cohorts.safe(asked.label or '') or by_pulls}")
    done.sweep, done.branch = sweep(caller, names, _ACTION, done.deliveries), git.branch(checkout)
    done.errors += done.sweep.errors
    if asked.commits and done.ok and done.branch not in (None, base, done.delivery):
        _publish(caller, done, base, done.sweep.completed or names)


def _catch_up(checkout: Checkout, base: str) -> None:
    tip, head = git_remote.fetch_branch(checkout, base), git.head(checkout)
    if not (git.descends(checkout, tip, head) or git.descends(checkout, head, tip)):
        message = f"This checkout and origin/{base} each have commits that the other lacks."
        raise Refusal("diverged", message, f"Run this again after: git pull --rebase origin {base}")
    git_worktrees.fast_forward(checkout, tip)


def _find_stories(caller: Caller, forge: "Forge", done: Finalized) -> None:
    own = repos.of_pulls(caller.checkout, done.asked.repo)
    tip = git_remote.fetch_branch(caller.checkout, done.delivery)
    for pull in (forge.pull(own.ref(number)) for number in done.asked.pulls):
        if not pull.is_merged or pull.base != done.delivery:
            done.delivery_errors.append(f"{pull.ref} is not merged into {done.delivery}.")
        elif not (pull.merge_commit and git.descends(caller.checkout, tip, pull.merge_commit)):
            done.delivery_errors.append(f"origin/{done.delivery} does not hold the merge of {pull.ref}.")
        else:
            for issue in forge.closed_by(pull):
                done.issues.append(issue.number)
                _find_story(caller, forge, done, pull, issue)


def _find_story(caller: Caller, forge: "Forge", done: Finalized, pull: "Pull", issue: Ref) -> None:
    with preview(caller) as work:
        active = active_scopes_of(work, forge, [issue], pull.ref.home)
        # A story that its own pull request completed may still leave a parent to be completed.
        found = active or [each for each in scopes_of(work, issue) if each.status == "completed"]
    if len(active) > 1:
        done.errors.append(f"{issue} has several active scopes: {', '.join(each.name for each in active)}.")
    elif found:
        done.deliveries[found[0].name] = {"pr": str(pull.number), "merge_commit": pull.merge_commit}
    elif forge.issue(issue)[0].state == "open":
        done.errors.append(f"{issue} is open, and no active scope comes from it.")
    else:
        done.warnings.append(f"{issue} is closed, and no active scope comes from it.")


def _publish(caller: Caller, done: Finalized, base: str, names: list[str]) -> None:
    checkout, subject = caller.checkout, f"chore(xbrief): complete {', '.join(names)}"
    assert done.branch
    done.commit = git_worktrees.commit(checkout, subject, [each for each in TRACKED if checkout.has(each)])
    tip = git.commit(checkout, f"refs/remotes/origin/{base}")
    if not done.asked.opens_pull or (tip and git.descends(checkout, tip, git.head(checkout))):
        return
    own = repos.of_pulls(checkout, done.asked.repo)
    permission.require_may_publish(caller, _ACTION, own.name, done.branch, names)
    git_remote.push(checkout, git.head(checkout), done.branch)
    listed = "\n".join(f"- {markdown.quiet(each)}" for each in names)
    body = f"Records that these are complete. `{command('scope:proof', 'SCOPE')}` shows the proof of each.\n\n{listed}"
    with connected(checkout) as forge:
        found = forge.pulls_from(own, done.branch, "open")
        done.url = (found[0] if found else open_once(forge, own, done.branch, base, subject[:250], body)).url
