"""Telling from a folder's mtime whether anyone else has been in it."""

from xledger.commands.work.project import Project


def is_undisturbed(project: Project, folder: str) -> bool:
    """Whether only the ledger has added, removed or renamed files in the folder since it was marked."""
    return bool(project.cache.get(f"mtime:{folder}") == _mtime(project, folder))


def mark_undisturbed(project: Project, folder: str) -> None:
    project.cache.set(f"mtime:{folder}", _mtime(project, folder))


def _mtime(project: Project, folder: str) -> int:
    """With the size, which on some file systems shows a change made within one tick of the clock."""
    found = project.checkout.stat(folder)
    return found.st_mtime_ns + found.st_size if found else 0
