"""Git's logs of what happened to HEAD and to each branch, read from its files. A reftable repository gives nothing."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from xledger.commands.adapters.checkout import Repository

# Every command loads this module, so these are compiled only on use.
_SWITCH = r"checkout: moving from (\S+) to "
_RENAME = r"Branch: renamed refs/heads/(\S+) to "
_COMMIT_ID = "[0-9a-f]{40,64}"


def length(repository: Repository) -> int:
    """How far the worktree's log has got."""
    with suppress(OSError):
        return os.stat(_log_of_head(repository)).st_size
    return 0


def commits_since(repository: Repository, start: int, present_branch: str | None) -> dict[str, list[str]]:
    """By branch, the commits that were made in this worktree since its log had the length `start`."""
    found, branch = dict[str, list[str]](), present_branch
    for entry in reversed(_entries(_log_of_head(repository), start)):
        ids, _, message = entry.partition("\t")
        if switch := re.match(_SWITCH, message):
            branch = None if re.fullmatch(_COMMIT_ID, switch[1]) else switch[1]
        elif branch and message.startswith(("commit:", "commit (amend):")):
            found.setdefault(branch, []).extend(ids.split()[1:2])
    return found


def sides_of(repository: Repository, commit: str) -> tuple[str, ...]:
    """The two sides, if this worktree made the commit by a merge or a rebase's pick that needed no help."""
    before_rebase = None
    for entry in filter(None, _entries(_log_of_head(repository))):
        ids, _, message = entry.partition("\t")
        old, new, action = *ids.split()[:2], message.partition(":")[0]
        if action.endswith("(start)"):
            before_rebase = old
        elif new == commit and action.endswith("(pick)") and before_rebase:
            return old, before_rebase
        elif new == commit and action.startswith(("merge ", "pull")) and ": Merge made by" in message:
            return old, f"{commit}^2"
    return ()


def renames(repository: Repository) -> Iterator[tuple[tuple[str, str], str]]:
    """Each former name of a branch, together with the entry that made the branch, and the name that it has now."""
    top = os.path.join(repository.common, "logs", "refs", "heads")
    for path in (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names):
        entries = _entries(path)
        for rename in filter(None, (re.match(_RENAME, entry.partition("\t")[2]) for entry in entries)):
            yield (rename[1], entries[0].strip()), os.path.relpath(path, top).replace(os.sep, "/")


def _log_of_head(repository: Repository) -> str:
    return os.path.join(repository.directory, "logs", "HEAD")


def _entries(path: str, start: int = 0) -> list[str]:
    with suppress(OSError), open(path, "rb") as file:
        file.seek(start)
        return file.read().decode(errors="replace").split("\n")
    return []
