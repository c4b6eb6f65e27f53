"""The delivery branch, and what has reached it."""

import os
from collections.abc import Iterator, Sequence

from xledger.commands.adapters import git
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.paths import LAYOUTS, places_of
from xledger.ledger.scope import audit
from xledger.ledger.store import event_files
from xledger.ledger.store.event_files import FOLDER

TRACKED = (*LAYOUTS, FOLDER)


def delivery_tip(project: Project) -> str:
    """The remote's delivery branch, whether or not it has been fetched."""
    branch = policy(project)["deliveryBranch"] or git.default_branch(project.checkout)
    return f"origin/{branch or ('master' if git.commit(project.checkout, 'origin/master') else 'main')}"


def is_protected(project: Project, branch: str | None, named: Sequence[str] = ()) -> bool:
    """Whether policy forbids commits to the branch. `named` replaces the default branches."""
    values = policy(project)
    if not branch or values["allowDirectCommitsToMaster"] or os.environ.get("DEFT_ALLOW_DEFAULT_BRANCH_COMMIT") == "1":
        return False
    return branch in (named or ("main", "master", values["deliveryBranch"], git.default_branch(project.checkout)))


def require_commit(project: Project, ref: str, flag: str) -> str:
    if commit := git.commit(project.checkout, ref):
        return commit
    raise BadUsage("no-such-ref", f"{ref} is not a commit here.", f"Fetch the delivery branch, or pass {flag}.")


def touched(project: Project, base_ref: str | None, folders: Sequence[str]) -> set[str] | None:
    """The files that this branch has changed. None on the delivery line, or where git cannot say."""
    checkout = project.checkout
    tip = git.commit(checkout, base_ref or delivery_tip(project))
    if not (base := tip and git.line(checkout, "merge-base", tip, "HEAD")) or base == git.head(checkout):
        return None
    listings = (("diff", "--name-only", "--no-renames", "--relative", "-z", base), ("ls-files", "--others", "-z"))
    return {path for args in listings for path in git.paths(checkout, *args, "--", *folders)}


def unlanded(work: UnitOfWork, tip: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """Each scope whose ending the commit lacks, with the cause. Files are compared, so a squash changes nothing."""
    paths = set(git.paths(work.checkout, "ls-tree", "-r", "--name-only", "-z", tip, "--", *TRACKED))
    for name in names:
        stream = work.stream(name)
        scope, ending = stream.state, audit.ending(stream)
        files = [file for each, file in event_files.of_stream(work.db, name) if ending and each == ending.id]
        if scope is None or scope.folder not in ("completed", "cancelled"):
            yield name, "it has not ended"
        elif paths.isdisjoint(place.path for place in places_of(name) if place.folder == scope.folder):
            yield name, f"its brief is not in {scope.folder}/ there"
        elif (
            work.keeps_event_files
            and ending
            and not audit.is_inherited(ending)
            and paths.isdisjoint(map(event_files.path_of, files))
        ):
            yield name, f"its brief is there, but not its event file {event_files.path_of(files[0])}"
