"""Finding the project, its repository and its database, without running git."""

import os
from contextlib import suppress

from xledger.commands.adapters.checkout import Checkout, Repository
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS
from xledger.ledger.named_tuple import NamedTuple

LOOSE_DATABASE = ".deft/ledger.db"
"""Where a project outside git keeps its ledger."""

_HOME_NOTE = ".deft/ledger-home"
_DEFINITIONS = [f"PROJECT-DEFINITION.{suffix}.json" for suffix in LAYOUTS]
_MARKS = [".git", LOOSE_DATABASE, _HOME_NOTE, ".xledger"]
_MARKS += [f"{top}/{inside}" for top in LAYOUTS for inside in (*FOLDERS, *_DEFINITIONS)]


class _Home(NamedTuple):
    """The folder in git's common directory that holds the ledger of the project at `subfolder`."""

    common: str
    subfolder: str

    @property
    def path(self) -> str:
        parts = ("projects", digest(os.fsencode(self.subfolder))[:16]) if self.subfolder else ()
        return os.path.join(self.common, "xledger", *parts)


def locate(project_root: str | None = None) -> Checkout:
    given = project_root or os.environ.get("DEFT_PROJECT_ROOT")
    if given and not os.path.isdir(given):
        raise BadUsage("no-such-folder", f"The project root {given} is not a folder.", "Check --project-root.")
    return checkout_at(os.path.realpath(given) if given else root_above(os.getcwd()) or os.getcwd())


def root_above(start: str) -> str | None:
    return _nearest(os.path.realpath(start), _MARKS)


def checkout_at(root: str) -> Checkout:
    repository = repository_above(root)
    if override := os.environ.get("XLEDGER_DB"):
        return Checkout(root, os.path.abspath(override), root, repository)
    if repository is None:
        return Checkout(root, os.path.join(root, *LOOSE_DATABASE.split("/")), ".", None)
    subfolder = os.path.relpath(root, repository.top).replace(os.sep, "/")
    home = _home(root, repository, "" if subfolder == "." else subfolder)
    # Git's own name for the worktree, which stays the same when the folder is moved.
    name = os.path.relpath(repository.directory, repository.common).replace(os.sep, "/")
    if name != ".":  # git gives a removed worktree's name to the next one, which must not inherit its lease
        name += f"@{os.stat(os.path.join(repository.directory, 'commondir')).st_mtime_ns}"
    return Checkout(root, os.path.join(home.path, "ledger.db"), name, repository)


def repository_above(start: str) -> Repository | None:
    top = _nearest(start, [".git"])
    if top is None:
        return None
    directory = os.path.join(top, ".git")
    if os.path.isfile(directory):
        directory = os.path.realpath(os.path.join(top, (_note(directory) or "").removeprefix("gitdir: ")))
    if not os.path.exists(os.path.join(directory, "HEAD")):
        message = f"{os.path.join(top, '.git')} does not lead to a git repository, so the ledger cannot be found."
        raise BadUsage(
            "repository-missing", message, "Run git worktree repair in the main checkout, or set XLEDGER_DB."
        )
    common = os.path.realpath(os.path.join(directory, _note(os.path.join(directory, "commondir")) or "."))
    return Repository(top, directory, common)


def home_note(checkout: Checkout) -> dict[str, bytes]:
    """The file by which a project in a subfolder finds its ledger again after it is moved."""
    repository = checkout.repository
    if repository is None or repository.top == checkout.root or checkout.read(_HOME_NOTE) is not None:
        return {}
    return {_HOME_NOTE: os.fsencode(os.path.relpath(checkout.root, repository.top).replace(os.sep, "/")) + b"\n"}


def _home(root: str, repository: Repository, subfolder: str) -> _Home:
    home = _Home(repository.common, subfolder)
    if os.path.exists(os.path.join(home.path, "ledger.db")):
        return home
    alias = os.path.join(home.path, "moved-from")
    if (former := _note(alias)) is not None:
        return home._replace(subfolder=former)
    former = _note(os.path.join(root, _HOME_NOTE))
    # If the former folder still has its note, this one is a copy and a project of its own.
    if former is None or os.path.exists(os.path.join(repository.top, former, _HOME_NOTE)):
        return home
    if not os.path.exists(os.path.join(home._replace(subfolder=former).path, "ledger.db")):
        return home
    with suppress(OSError):  # the alias is for other worktrees, which have no note
        os.makedirs(home.path, exist_ok=True)
        with open(alias, "wb") as file:
            file.write(os.fsencode(former))
    return home._replace(subfolder=former)


def _nearest(folder: str, marks: list[str]) -> str | None:
    while not any(_has(folder, mark) for mark in marks):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    return folder


def _has(folder: str, mark: str) -> bool:
    """Codex's sandbox mounts an empty `.git` in its working folder. Git passes over that too."""
    path = os.path.join(folder, mark)
    if mark == ".git" and not os.path.exists(os.path.join(path, "HEAD")):
        with suppress(OSError):
            return bool(os.listdir(path))
    return os.path.exists(path)


def _note(path: str) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read()).strip()
    return None
