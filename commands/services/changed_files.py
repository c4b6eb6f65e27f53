"""Which briefs and event files differ from a commit. Git looks at every one of them to answer, which is slow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from xledger.commands.adapters import git_delivery, git_work
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.work import write_mark
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.store.event_files import FOLDER

TRACKED = (*LAYOUTS, FOLDER)
"""The folders that hold the briefs and the event files."""
WATCHED = (*TRACKED, ".gitattributes")

T = TypeVar("T")

_answers = ContextVar[dict[object, Any] | None]("answers", default=None)


@contextmanager
def asking_once() -> Iterator[None]:
    """Within the block, git is asked each of these questions once, unless a command writes the checkout meanwhile."""
    token = _answers.set({})
    try:
        yield
    finally:
        _answers.reset(token)


def since(checkout: Checkout, commit: str, folders: Sequence[str]) -> dict[str, str]:
    """Git's letter for each tracked file that differs from the commit, in some of the watched folders."""
    found = _once(checkout, commit, lambda: git_delivery.changes_since(checkout, commit, WATCHED))
    return {path: found[path] for path in _under(folders, found)}


def untracked(checkout: Checkout, folders: Sequence[str], *, with_ignored: bool) -> list[str]:
    found = _once(checkout, "untracked", lambda: git_delivery.untracked(checkout, WATCHED, with_ignored=True))
    if found and not with_ignored:
        found = _once(checkout, "visible", lambda: git_delivery.untracked(checkout, WATCHED, with_ignored=False))
    return _under(folders, found)


def between(checkout: Checkout, earlier: str, later: str) -> list[str]:
    """The watched files that differ between two commits, which git can tell without looking at any."""
    return _under(WATCHED, git_work.changes_between(checkout, earlier, later))


def _once(checkout: Checkout, question: str, ask: Callable[[], T]) -> T:
    if (answers := _answers.get()) is None:
        return ask()
    if (key := (checkout.root, write_mark.read(checkout), question)) not in answers:
        answers[key] = ask()
    return cast("T", answers[key])


def _under(folders: Sequence[str], paths: Iterable[str]) -> list[str]:
    assert set(folders) <= set(WATCHED)
    return [path for path in paths if path.partition("/")[0] in folders]
