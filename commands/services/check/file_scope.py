"""Finding the files that a change touches outside the file scope of its work, however they came to be written."""

from collections.abc import Collection, Iterator, Sequence

from xledger.commands.adapters import git_delivery, git_work
from xledger.commands.services.results import Check
from xledger.commands.services.work_digest import Work
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import places_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.scope.state import Scope
from xledger.ledger.tool_guard.fence import Fence
from xledger.ledger.wording import first_few

_SHOWN = 10


def of_change(work: UnitOfWork, scopes: Sequence[Scope], base: str, spared: Collection[str] = ()) -> Iterator[Check]:
    """`scopes` are those that the change works on. As under the hook, a file passes if any of them admits it.

    A file that is `spared` only gets a warning.
    """
    fences = [Fence(*each.brief.fence) for each in scopes]
    earlier = [_fence_at(work, base, each) or fence for each, fence in zip(scopes, fences, strict=True)]
    if not (narrow := [each for each in earlier if any(each)] or [each for each in fences if any(each)]):
        return
    changed = _changed(work, scopes, base)
    names = ", ".join(first_few([each.name for each in scopes], 3))
    if strays := _admitted_by_none(changed, fences):
        fix = (
            "Ask for plan.metadata.swarm.file_scope to be widened, or take it out: revert its commit or, if it has"
            " none, run git stash push --include-untracked -- FILE"
        )
        strays.sort(key=lambda path: path in spared)
        for path in strays[:_SHOWN]:
            yield Check(path, "warning" if path in spared else "error", f"it is outside the file scope of {names}", fix)
        if more := strays[_SHOWN:]:
            yield Check("file scope", "warning", f"{len(more)} more files are outside it too")
    elif let_in := _admitted_by_none(changed, narrow):
        cause = "the change widens it" if earlier != fences else "the change has a scope with none"
        yield Check("file scope", "warning", f"{cause}, and so lets in {', '.join(first_few(let_in, _SHOWN))}")
    else:
        yield Check("file scope", "ok", f"the change keeps to that of {names}")


def of_work_in_hand(work: UnitOfWork, names: Sequence[str], base: str) -> Iterator[Check]:
    """For a change that names no scope. Only this machine knows whose it is, so only what is uncommitted can fail."""
    # This worktree may have started a scope on another of its branches.
    scopes = [each for each in map(work.briefs.in_file, names) if each and each.folder == "active"]
    committed = git_work.changes_between(work.checkout, base, "HEAD") if scopes else ()
    return of_change(work, scopes, base, spared=set(committed))


def outside(work: UnitOfWork, scopes: Sequence[Scope], base: str) -> list[str]:
    return _admitted_by_none(_changed(work, scopes, base), [Fence(*each.brief.fence) for each in scopes])


def _admitted_by_none(paths: Sequence[str], fences: Sequence[Fence]) -> list[str]:
    return [path for path in paths if not any(each.admits(path) for each in fences)]


def _changed(work: UnitOfWork, scopes: Sequence[Scope], base: str) -> list[str]:
    """Without what the scopes' own tests and reviews have left lying about, unless git tracks it."""
    files = Work(work.project, base)
    reviews = [work.in_checkout(stream_of(each.first_name)).state or Review() for each in scopes]
    left = {path for each in reviews for path in (*each.reports, *dict(each.leftovers))}
    return [path for path in files.files(base) if not (path in left and path in files.untracked)]


def _fence_at(work: UnitOfWork, base: str, scope: Scope) -> Fence | None:
    for _, content in git_delivery.contents_at(work.checkout, base, [each.path for each in places_of(scope.name)]):
        try:
            return Fence(*Brief.parse(exact_json.decode(content)).fence)
        except exact_json.Unreadable:
            return None
    return None
