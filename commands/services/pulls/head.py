"""What the ledger says of a pull request's head. That commit is judged in a scratch worktree, whatever is here."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters import git, git_history, git_remote, git_scratch, git_work
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.change_base import base_of, policy_at
from xledger.commands.services.check.change import check
from xledger.commands.services.check.contents import Contents
from xledger.commands.services.service import service
from xledger.commands.services.triage.closeout import unattested
from xledger.commands.services.work_digest import RECORDS, Work
from xledger.commands.work.project import Project
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull.readiness import Recorded
from xledger.ledger.review.events import stream_of
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import log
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
    unseen: Sequence[str] = ()
    """What it changes that no recorded review is bound to."""
    marks: Mapping[str, object] = {}
    """How far each review stream had got when it was read."""

    def is_current(self, project: Project) -> bool:
        return all(log.last_position(project.db, name) == mark for name, mark in self.marks.items())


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
        files = Work(work.project, fork)
        reviews, unseen = list(_reviews(work, scopes, files)), _unseen(work, files)
        streams = (
            stream_of(each.first_name) for each in (*scopes, *(work.briefs.in_file(e.scope) for e in reviews)) if each
        )
        marks = {name: log.last_position(work.db, name) for name in streams}
        refusals = unattested(work, forge, closes, pull.ref.home)
    if closes and not refusals:
        with preview(caller) as work:
            hide_elsewhere(work.project)
            refusals = unattested(work, forge, closes, pull.ref.home)
    faults = [f"it would close the issue of unfinished work. {each.message}" for each in refusals]
    return Head(reviews, faults, [each.name for each in scopes], unseen, marks)


def names_at(caller: Caller, commit: str, scopes: Sequence[str]) -> list[list[str]]:
    """For each scope, the names by which a grant may refer to it. They are the commit's, so no change chooses them."""
    with git_scratch.worktree(caller.checkout, commit) as scratch:
        return _names_here(caller._replace(checkout=scratch, warn=lambda warning: None), scopes)


@service
def _names_here(caller: Caller, names: Sequence[str]) -> list[list[str]]:
    with preview(caller) as work:
        hide_elsewhere(work.project)
        return [names_for_grants(work, [scope]) if (scope := work.briefs.in_file(e)) else [e] for e in names]


def names_for_grants(work: UnitOfWork, scopes: Sequence[Scope]) -> list[str]:
    """A grant for an epic covers its stories."""
    relations, found = Relations(work.db), list[str]()
    for scope in scopes:
        found += [scope.name, text_of(scope.brief.plan.get("id")), *relations.all_of(scope.name, "parent")]
        found += (str(each.number) for each in origins(scope.brief))
    return list(dict.fromkeys(filter(None, found)))


def _reviews(work: UnitOfWork, scopes: Sequence[Scope], files: Work) -> Iterator[Recorded]:
    """With those that the team has recorded and the head lacks. Work that was started earlier may be in it too."""
    own = {each.name for each in scopes}
    running = (name for name in queue.running(work.db) if name not in own and work.has_events(stream_of(name)))
    for scope in (*scopes, *filter(None, map(work.briefs.in_file, running))):
        review = work.stream(stream_of(scope.first_name)).state
        if review and (latest := review.latest):
            is_current = bool(latest.diff or scope.name in own) and files.is_current(review, latest)
            if is_current or scope.name in own:
                is_same_plan = latest.outcome != "passed" or latest.plan == meaning(scope.brief)
                yield Recorded(scope.name, latest, is_current and is_same_plan)


def _unseen(work: UnitOfWork, files: Work) -> list[str]:
    """The work leaves out xledger's own folders, the policy, and all that lies above the project's root."""
    checkout = work.checkout
    rest = set(git_history.paths_changed(checkout, files.base, "HEAD")) - files.files(files.base).keys()
    found = sorted(each for each in rest if each.startswith("../") or not each.endswith(RECORDS))
    has_new_policy = policy_at(checkout, "its base", files.base) != policy_at(checkout, "its head", "HEAD")
    return ["the policy"] * has_new_policy + found
