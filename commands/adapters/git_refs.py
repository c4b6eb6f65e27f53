"""Git's branches, read from its files. Every command asks about them, and starting git would take too long."""

import os
from contextlib import suppress
from functools import cached_property

from xledger.commands.adapters.checkout import Repository, changed_at, is_settled

_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"


class Refs:
    """The refs of one worktree, as they are at about one moment."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._is_reftable = os.path.isdir(os.path.join(repository.common, "reftable"))

    def head(self) -> str | None:
        """The current commit. None before the first."""
        target = self._target_of_head
        return self.tip(target.removeprefix("ref: ")) if target.startswith("ref: ") else target or None

    def branch(self) -> str | None:
        """The branch that is checked out. None on a detached HEAD."""
        target = self._target_of_head
        return target.removeprefix(f"ref: {_LOCAL}") if target.startswith("ref: ") else None

    def branch_being_rebased(self) -> str | None:
        """HEAD is detached during a rebase, but what is done then ends up on this branch."""
        notes = (_read(self._repository.directory, f"rebase-{kind}/head-name") for kind in ("merge", "apply"))
        return next((note.strip().removeprefix(_LOCAL) for note in notes if note.startswith(_LOCAL)), None)

    def tip(self, ref: str) -> str | None:
        """The commit of a ref, given by its whole name."""
        if not self._is_reftable and (loose := _read(self._repository.common, ref).strip()):
            return loose
        end = self._packed.find(f" {ref}\n")
        return self._packed[self._packed.rfind("\n", 0, end) + 1 : end] if end >= 0 else None

    def tags_mark(self) -> list[object] | None:
        """Something that changes whenever a tag does. None where only git can tell, or one has only just changed."""
        common = self._repository.common
        paths = [
            os.path.join(common, "packed-refs"),
            *(top for top, _, _ in os.walk(os.path.join(common, "refs/tags"))),
        ]
        stats = [os.stat(each) for each in paths if os.path.exists(each)]
        is_known = not self._is_reftable and all(map(is_settled, stats))
        return [f"{each.st_ino}:{changed_at(each)}" for each in stats] if is_known else None

    def created(self, branch: str) -> str | None:
        """The entry in the branch's reflog that made it. None if there is no reflog, or if that entry has expired."""
        with suppress(OSError), open(os.path.join(self._repository.common, "logs", _LOCAL, branch), "rb") as file:
            entry = file.readline().decode(errors="replace")
            return entry.strip() if entry.startswith("0" * 40) else None
        return None

    def exists(self, branch: str, created: str | None = None) -> bool:
        """Whether there is such a branch, here or on a remote. `created` rules out a later one of the same name."""
        if self.tip(_LOCAL + branch) and (created is None or self.created(branch) in (created, None)):
            return True
        return any(self.tip(f"{_REMOTE}{remote}/{branch}") for remote in self._remotes)

    def default_branch(self) -> str | None:
        """The default branch of the remote `origin`."""
        prefix = f"{_REMOTE}origin/"
        if self._is_reftable:
            return self._ask("symbolic-ref", "--quiet", f"{prefix}HEAD").strip().removeprefix(prefix) or None
        return _read(self._repository.common, f"{prefix}HEAD").strip().removeprefix(f"ref: {prefix}") or None

    @cached_property
    def _target_of_head(self) -> str:
        if not self._is_reftable:
            return _read(self._repository.directory, "HEAD").strip()
        ref = self._ask("symbolic-ref", "--quiet", "HEAD").strip()
        return f"ref: {ref}" if ref else self._ask("rev-parse", "--verify", "--quiet", "HEAD").strip()

    @cached_property
    def _packed(self) -> str:
        """A line of `COMMIT REF` for each ref that has no file of its own."""
        if self._is_reftable:  # a binary format, which only git reads
            return self._ask("for-each-ref", "--format=%(objectname) %(refname)")
        return _read(self._repository.common, "packed-refs")

    @cached_property
    def _remotes(self) -> set[str]:
        found = {line.partition("/")[0] for line in self._packed.split(f" {_REMOTE}")[1:]}
        with suppress(OSError):
            found.update(os.listdir(os.path.join(self._repository.common, _REMOTE)))
        return found

    def _ask(self, *args: str) -> str:
        from xledger.commands.adapters import git_process

        return (git_process.answer(self._repository.top, args) or b"").decode(errors="replace")


def _read(folder: str, name: str) -> str:
    with suppress(OSError, ValueError), open(os.path.join(folder, name), "rb") as file:
        return file.read().decode(errors="replace")
    return ""
