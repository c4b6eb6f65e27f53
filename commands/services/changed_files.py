"""Which briefs and event files differ from a commit. Git looks at every one of them to answer, which is slow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from xledger.commands.adapters import git_delivery, git_history, git_ignore, git_work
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
    """Git's letter for each tracked file that differs from the commit, in these folders."""
    asked = _covering(folders)
    found = _once(checkout, (commit, asked), lambda: git_delivery.changes_since(checkout, commit, asked))
    return {path: found[path] for path in _under(folders, found)}


def untracked(checkout: Checkout, folders: Sequence[str], *, with_ignored: bool) -> list[str]:
    asked = _covering(folders)
    found = _once(checkout, ("untracked", asked), lambda: git_delivery.untracked(checkout, asked, with_ignored=True))
    if found and not with_ignored:
        found = _once(checkout, ("visible", asked), lambda: git_delivery.untracked(checkout, asked, with_ignored=False))
    return _under(folders, found)


def in_repository(checkout: Checkout, commit: str) -> list[str]:
    """Every file that differs from the commit, committed or not, by its path from the project. None that is ignored."""
    watched = [*since(checkout, commit, WATCHED), *untracked(checkout, WATCHED, with_ignored=False)]
    others = git_history.paths_differing(checkout, commit, but=WATCHED)
    return sorted({*others, *(each for each in watched if not each.endswith("/"))})


def flagged(checkout: Checkout) -> list[tuple[str, str]]:
    """Each brief or event file whose changes git has been told to overlook, with the name of the flag."""
    return _once(checkout, "flagged", lambda: list(git_ignore.flagged(checkout, TRACKED)))


def between(checkout: Checkout, earlier: str, later: str) -> list[str]:
    """The watched files that differ between two commits, which git can tell without looking at any."""
    return [path for path in git_work.changes_between(checkout, earlier, later) if path.partition("/")[0] in WATCHED]


def _once(checkout: Checkout, question: object, ask: Callable[[], T]) -> T:
    if (answers := _answers.get()) is None:
        return ask()
    if (key := (checkout.root, write_mark.read(checkout), question)) not in answers:
        answers[key] = ask()
    return cast("T", answers[key])


def _covering(folders: Sequence[str]) -> tuple[str, ...]:
    """While answers are kept, one about all the watched folders serves each question about some of them."""
    return WATCHED if _answers.get() is not None and {*folders} <= {*WATCHED} else (*folders,)


def _under(folders: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Narrow an answer about `_covering(folders)` to the folders themselves."""
    others = {*_covering(folders)} - {*folders}
    return [path for path in paths if path.partition("/")[0] not in others]
