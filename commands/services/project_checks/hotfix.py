"""Working out from a change's diff whether it may be proposed as a hotfix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters import git, git_change, git_history
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import changed_files
from xledger.commands.services.change_base import base_of
from xledger.commands.services.service import service
from xledger.commands.services.work_digest import RECORDS, without_bookkeeping
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.ledger.errors import Refusal
from xledger.ledger.project_checks import hotfix
from xledger.ledger.project_checks.hotfix import Changed, Verdict

if TYPE_CHECKING:
    from xledger.commands.services.change_base import Base

_MOST_FILES = 500


@service
def classify(
    caller: Caller, base_ref: str | None, *, is_refactor: bool = False, restores_green: bool = True
) -> Verdict:
    with read(caller) as project:
        return of_change(project, base_of(project, base_ref), is_refactor=is_refactor, restores_green=restores_green)


def of_change(project: Project, base: "Base", *, is_refactor: bool = False, restores_green: bool = True) -> Verdict:
    """By the base's criteria, so that a change cannot widen its own."""
    checkout = project.checkout
    paths = _work_among(project, changed_files.in_repository(checkout, base.fork))
    if not 0 < len(paths) <= _MOST_FILES:
        cause = f"{len(paths)} files differ" if paths else "No work differs"
        raise Refusal("no-hotfix", f"{cause} from {base.ref}, so this is no hotfix.", "Check --base-ref.")
    counts, files = git_history.lines_changed(checkout, base.fork), []
    for path in paths:
        now = git_change.now(checkout, path)
        if_untracked = None if b"\0" in (now or b"") else len((now or b"").splitlines())
        files.append(Changed(path, git_change.before(checkout, base.fork, path), now, counts.get(path, if_untracked)))
    files = [each for each in files if each.before != each.after or each.path in counts]
    stated = {"is_refactor": is_refactor, "restores_green": restores_green}
    return hotfix.classify(
        files, base.policy["hotfixCriteria"], is_revert=_is_revert(project, base.fork, files), **stated
    )


def _is_revert(project: Project, base: str, files: Sequence[Changed]) -> bool:
    """Whether it undoes the whole of the last commit that changed these files, and does nothing else."""
    checkout, paths = project.checkout, [each.path for each in files]
    last = git_history.last_change(checkout, base, paths)
    if not (last and (parent := git.commit(checkout, f"{last[0]}^"))):
        return False
    undone = _work_among(project, git_history.paths_changed(checkout, parent, last[0]))
    return undone == paths and all(git_change.before(checkout, parent, each.path) == each.after for each in files)


def _work_among(project: Project, paths: Sequence[str]) -> list[str]:
    """A file in one of xledger's own folders is work too, unless it is a record."""
    return sorted({*without_bookkeeping(project, paths), *(each for each in paths if not each.endswith(RECORDS))})
