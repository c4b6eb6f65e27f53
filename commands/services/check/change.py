"""Checking a change: the cheap gates first, and its commands last."""

from collections.abc import Iterator
from contextlib import contextmanager

from xledger.commands.adapters import git_scratch
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services import changed_files
from xledger.commands.services.change_base import Base, base_of, signers_file
from xledger.commands.services.check import completions, file_scope, findings, project, project_gates, reruns
from xledger.commands.services.check.completions import Current, MergedFacts
from xledger.commands.services.check.contents import Contents
from xledger.commands.services.delivery import ci_guard
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.write import preview
from xledger.ledger.errors import Refusal, command
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.weakening import stricter
from xledger.ledger.review.events import Review
from xledger.projections.read import queue


class _Unmerged(NamedTuple):
    """What only the caller's own checkout can say."""

    base: Base
    current: Current
    held: list[str]
    """The scopes that the caller is running there."""
    running_here: list[str]
    """Those, and any that someone else is running there."""
    checks: list[Check]


class _Decided(NamedTuple):
    checks: list[Check]
    reruns: list[reruns.Rerun]
    limit: float


@changed_files.asking_once()
def check(caller: Caller, base_ref: str | None = None, *, run: bool = True) -> list[Check]:
    """Check all that has changed, committed or not, as it would be once merged into `base_ref`. Nothing is recorded."""
    own = _before_merging(caller, base_ref)
    found = [*project.soundness(caller, own.base.fork), *own.checks]
    try:
        with _merged(caller.checkout, own.base) as merged:
            decided = _decide(caller._replace(checkout=merged), own, run=run)
            found += decided.checks
            if run and not any(each.level == "error" for each in found):
                if merged is not caller.checkout:
                    folders = (each.job.folder for each in decided.reruns if each.job)
                    git_scratch.link_installed(caller.checkout, merged, folders)
                found += reruns.run(caller, decided.reruns, merged, decided.limit)
            elif decided.reruns:
                cause = "the errors come first" if run else "--no-run was given"
                found.append(Check("commands", "warning", f"none was run again, since {cause}"))
    except Refusal as refusal:
        found.append(Check("change", "error", refusal.message, refusal.fix))
    return [*found, *project.upkeep(caller, own.base.commit)]


@service
def _before_merging(caller: Caller, base_ref: str | None) -> _Unmerged:
    with preview(caller) as work:
        base = base_of(work.project, base_ref)
        completed = (contents := Contents(work, base.fork)).completed
        current = completions.still_current(work, completed, base.fork) if base.fork != base.commit else Current()
        held = list(queue.held_by(work.db, caller.actor, caller.session, work.checkout.root))
        here = list(dict.fromkeys([*held, *queue.running_in(work.db, work.checkout.root)]))
        found = [*project_gates.of_change(work, base, contents), *completions.reviews_left_out(work, completed)]
        found += completions.reviews_deleted(work, completed, base)
        return _Unmerged(base, current, held, here, found)


@contextmanager
def _merged(checkout: Checkout, base: Base) -> Iterator[Checkout]:
    if base.fork == base.commit:
        yield checkout
        return
    with git_scratch.worktree(checkout, "HEAD") as scratch:
        if (conflicts := git_scratch.merge(checkout, scratch, base.commit)) is not None:
            cause = f": there is a conflict in {', '.join(conflicts)}" if conflicts else ""
            raise Refusal("merge-conflict", f"it does not merge with {base.ref}{cause}", f"git merge {base.ref}")
        yield scratch


@service
def _decide(caller: Caller, own: _Unmerged, *, run: bool) -> _Decided:
    base = own.base
    guard = [each for each in ci_guard.check_change(caller, base.commit) if each.level != "ok"]
    with signers_file(caller.checkout, base) as signers, preview(caller) as work:
        hide_elsewhere(work.project)  # so that one commit gets the same verdict on every machine
        contents, policy = Contents(work, base.commit), stricter(base.policy, work.policy)
        current = own.current.union(completions.still_current(work, contents.completed, base.commit))
        facts = MergedFacts(work, policy, signers, current, run_again=run)
        found = guard or [Check("write-guard", "ok", f"nothing since {base.ref} bypasses the ledger")]
        found += _unmoved_work(contents, base)
        found += completions.decide(
            [each for each in contents.completed if each.place.path not in _failed(guard)], facts
        )
        found += findings.of_change(contents, facts, _failed(found))
        found += findings.of_policy(contents, facts, base.policy)
        found += (Check(path, "warning", "this accepted work is dropped by the change") for path in contents.dropped)
        if not work.keeps_event_files:
            found.append(Check("event files", "warning", "they are off, so no other clone can check this proof"))
        in_hand = {each.name: each for each in (*contents.scopes, *map(work.briefs.in_file, own.held)) if each}
        scopes = [*contents.completed, *(each for each in in_hand.values() if each.status == "running")]
        if worked_on := contents.worked_on:
            found += file_scope.of_change(work, worked_on, base.commit)
        else:
            found += file_scope.of_work_in_hand(work, own.running_here, base.commit)
        again = [each for scope in scopes for each in reruns.reruns_of(scope, facts.review(scope) or Review())]
        return _Decided(found, again, policy["acceptanceTimeoutSeconds"])


def _unmoved_work(contents: Contents, base: Base) -> Iterator[Check]:
    """Git merges this with no conflict, but the base would then have the scope under both names."""
    fix = f"Take in the base, and commit what this writes: git merge {base.ref}; {command('ledger:rebuild')}"
    for name in contents.restated if base.fork != base.commit else ():
        yield Check(name, "error", f"once merged with {base.ref}, it has work under a former name", fix)


def _failed(found: list[Check]) -> set[str]:
    return {each.name for each in found if each.level == "error"}
