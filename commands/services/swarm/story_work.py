"""What a story's worktree holds, and committing it. In each function, `caller` is the story's session."""

from xledger.commands.adapters import git_work, git_worktrees
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.changed_files import TRACKED
from xledger.commands.services.check import file_scope
from xledger.commands.services.scopes.facts import criteria_of
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.reopen import reopen
from xledger.commands.services.scopes.review_stream import review_of
from xledger.commands.services.service import service
from xledger.commands.services.work_digest import Work
from xledger.commands.work.write import preview
from xledger.ledger.errors import Refusal, command
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof.basis import latest_run
from xledger.ledger.pull.closing import disarmed
from xledger.ledger.review.events import Review
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import first_few, one_line


class Standing(NamedTuple):
    scope: Scope
    review: Review
    can_prove: bool
    """Whether a criterion is unmet that has a command."""


@service
def standing(caller: Caller, name: str) -> Standing:
    with preview(caller) as work:
        scope = load(work, name)
        review, unmet = review_of(work, scope), (e.criterion for e in criteria_of(work, scope) if not e.met)
        return Standing(scope, review, any(each.check or latest_run(review, each) for each in unmet))


@service
def outside_file_scope(caller: Caller, name: str) -> str | None:
    """What it changes there, in words. `check` would find that too, but only after it was pushed."""
    with preview(caller) as work:
        paths = file_scope.outside(work, [load(work, name)], Work(work.project).base)
    return f"it changes {', '.join(first_few(paths, 5))}, outside its file scope." if paths else None


@service
def reopen_if_mended(caller: Caller, name: str) -> bool:
    """For a story that an earlier run completed. What has been changed since must be reviewed and proven too."""
    with preview(caller) as work:
        review, here = review_of(work, load(work, name)), work.briefs.in_file(name)
        if not (here and here.status == "completed"):
            fix = f"To have it built again: {command('ledger:shelve', name, '--reason', 'Its worktree was deleted')}"
            raise Refusal("work-lost", "It was completed, but its worktree no longer has that work.", fix)
        if review.latest is None or Work(work.project).is_current(review, review.latest):
            return False
    if outside := outside_file_scope(caller, name):
        fix = f"Take that out of {caller.checkout.root}, and run swarm:run again."
        raise Refusal("outside-file-scope", f"Since its review, {outside}", fix)
    reopen(caller, name, "Its work has changed since its review.")
    return True


def commit_if_due(caller: Caller, name: str) -> None:
    """The work is committed with its completion. A file that turns up later has had no review, and is left alone."""
    if git_worktrees.uncommitted(caller.checkout, TRACKED):
        message = disarmed(one_line(standing(caller, name).scope.brief.title)) or name
        git_worktrees.commit(caller.checkout, message, left_out=left_by_runs(caller, name))


def left_by_runs(caller: Caller, name: str) -> list[str]:
    """The untracked files that tests have left behind. They are no part of the work."""
    left = {path for path, _ in standing(caller, name).review.leftovers}
    return sorted(left & git_work.untracked_files(caller.checkout))
