"""What the ledger says of a pull request's head. That commit is judged in a scratch worktree, whatever is here."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from xledger.commands.adapters import git, git_remote, git_scratch, git_work
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.check.base import base_of
from xledger.commands.services.check.change import check
from xledger.commands.services.check.contents import Contents
from xledger.commands.services.service import service
from xledger.commands.services.triage.closeout import unattested
from xledger.commands.services.work_digest import Work
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.pull.readiness import Recorded
from xledger.ledger.review.events import stream_of
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import one_line
from xledger.projections.read import queue
from xledger.projections.read.relations import Relations

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge
    from xledger.ledger.formats.pulls import Pull


class Head(NamedTuple):
    reviews: Sequence[Recorded] = ()
    faults: Sequence[str] = ()
    scopes: Sequence[str] = ()
    work: Sequence[str] = ()
    """Every name by which a grant may refer to those scopes."""


def fetch(checkout: Checkout, pull: "Pull") -> str:
    """Get the pull request's commits and its base. Returns the commit that the base is at."""
    if checkout.repository is None or not git.origin(checkout):
        message = f"{pull.ref} is judged by its commits, and there is no remote `origin` to fetch them from."
        raise BadUsage("no-remote", message, f"Run this in a clone of {pull.repo}.")
    base = git_remote.fetch_branch(checkout, pull.base)
    if not git_work.has_object(checkout, pull.head):
        git_remote.fetch_pull(checkout, pull.number)
    if not git_work.has_object(checkout, pull.head):
        message = f"The remote `origin` does not have {pull.head[:12]}, the head of {pull.ref}."
        raise BadUsage("no-such-ref", message, f"Run this again, in a clone of {pull.repo}.")
    return base


def judge(caller: Caller, forge: "Forge", pull: "Pull", closes: list[Ref], *, run: bool) -> Head:
    """Call `fetch` first. With `run`, the commands that prove its scopes are run again, on the merged code."""
    base = f"origin/{pull.base}"
    with git_scratch.worktree(caller.checkout, pull.head) as scratch:
        there = caller._replace(checkout=scratch, warn=lambda warning: None)
        errors = [f"{each.name}: {each.message}" for each in check(there, base, run=run) if each.level == "error"]
        head = _read(there, forge, pull, closes, base)
    return head._replace(faults=list(dict.fromkeys(map(one_line, [*errors, *head.faults]))))


@service
def _read(caller: Caller, forge: "Forge", pull: "Pull", closes: list[Ref], base: str) -> Head:
    """The closeout gate is asked twice: work may be running only on another branch, or be attested only there."""
    with preview(caller) as work:
        fork = base_of(work.project, base).fork
        contents = Contents(work, fork)
        scopes = contents.worked_on
        reviews, ids = list(_reviews(work, scopes, fork)), names_for_grants(work, scopes)
        refusals = unattested(work, forge, closes, pull.ref.home)
    if closes and not refusals:
        with preview(caller) as work:
            hide_elsewhere(work.project)
            refusals = unattested(work, forge, closes, pull.ref.home)
    faults = [f"it would close the issue of unfinished work. {each.message}" for each in refusals]
    return Head(reviews, faults, [each.name for each in scopes], ids)


def names_for_grants(work: UnitOfWork, scopes: Sequence[Scope]) -> list[str]:
    """A grant for an epic covers its stories."""
    relations, found = Relations(work.db), list[str]()
    for scope in scopes:
        found += [scope.name, text_of(scope.brief.plan.get("id")), *relations.all_of(scope.name, "parent")]
        found += (str(each.number) for each in origins(scope.brief))
    return list(dict.fromkeys(filter(None, found)))


def _reviews(work: UnitOfWork, scopes: Sequence[Scope], fork: str) -> Iterator[Recorded]:
    """With those that the team has recorded and the head lacks. Work that was started earlier may be in it too."""
    files, own = Work(work.project, fork), {each.name: each for each in scopes}
    running = (name for name in queue.running(work.db) if name not in own and work.has_events(stream_of(name)))
    for scope in (*scopes, *filter(None, map(work.briefs.in_file, running))):
        review = work.stream(stream_of(scope.first_name)).state
        if review and (latest := review.latest):
            is_current = bool(latest.diff or scope.name in own) and files.is_current(review, latest)
            if is_current or scope.name in own:
                yield Recorded(scope.name, latest, is_current and latest.plan == meaning(scope.brief))
