"""One working copy of a project, and safe access to its files. Paths are relative to it, with slashes."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.named_tuple import NamedTuple

CAN_FLUSH_ALL = sys.platform == "linux"
"""Elsewhere `os.sync` is missing, or may return before the files are on the disk."""
KEEPS_CHANGE_TIMES = os.name != "nt"
"""On Windows a file's ctime is when it was made, which would hide every mtime that is earlier."""

_TEMPORARY = ".xledger.tmp"
_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5, 1)
_ABSENT = (FileNotFoundError, NotADirectoryError)


class Repository(NamedTuple):
    top: str
    """The root of this worktree."""
    directory: str
    """Git's directory for this worktree."""
    common: str
    """Git's directory that all worktrees share."""


class Checkout(NamedTuple):
    root: str
    database: str
    name: str
    """What tells this checkout from the others that share the database."""
    repository: Repository | None

    @property
    def home(self) -> str:
        """The folder that must be writable for the ledger to be."""
        return os.path.dirname(self.database)

    @property
    def may_be_sparse(self) -> bool:
        """Git keeps this file when the checkout is made whole again."""
        return bool(
            self.repository and os.path.exists(os.path.join(self.repository.directory, "info", "sparse-checkout"))
        )

    def is_worktree_of(self, other: "Checkout") -> bool:
        """Whether both are the same project in one repository. With XLEDGER_DB, any folder shares the database."""
        commons = {each.repository and each.repository.common for each in (self, other)}
        return self.root == other.root or (
            self.database == other.database and len(commons) == 1 and None not in commons
        )

    def full(self, path: str) -> str:
        is_plainly_relative = path[:1] not in "/\\" and path[1:2] != ":" and self.root[-1] != os.sep
        return f"{self.root}{os.sep}{path}" if is_plainly_relative else os.path.join(self.root, path)  # which is slow

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        """None if there is no such file. Links, pipes and oversized files are never opened."""
        full = self.full(path)
        try:
            found = os.lstat(full)
            if not stat.S_ISREG(found.st_mode):
                raise Unreadable("it is a link or a folder, not a plain file", path)
            if limit is not None and found.st_size > limit:
                raise Unreadable(f"{found.st_size} bytes is over the limit of {limit >> 20} MiB", path)
            return _content(full, found.st_size)
        except _ABSENT:
            return None
        except OSError as error:
            raise Unreadable(error.strerror or str(error), path) from error

    def has(self, path: str) -> bool:
        if os.access in os.supports_follow_symlinks:  # which raises no exception for an absent file
            return os.access(self.full(path), os.F_OK, follow_symlinks=False)
        return os.path.lexists(self.full(path))

    def stat(self, path: str) -> os.stat_result | None:
        with suppress(*_ABSENT):
            return os.stat(self.full(path))
        return None

    def names(self, folder: str) -> list[str]:
        with suppress(*_ABSENT):
            return os.listdir(self.full(folder))
        return []

    def has_changes(self, folder: str, since: int) -> bool:
        """Whether any file in the folder has changed since then. True too if that cannot be told."""
        try:
            with os.scandir(self.full(folder)) as entries:
                return max(map(changed_at, map(os.DirEntry.stat, entries)), default=0) >= since
        except OSError:
            return self.has(folder)

    def walk(self, folder: str) -> Iterator[str]:
        """The files at any depth, but for hidden ones."""
        for top, folders, names in os.walk(self.full(folder)):
            folders[:] = [name for name in folders if not name.startswith(".")]
            inside = os.path.relpath(top, self.root).replace(os.sep, "/")
            yield from (f"{inside}/{name}" for name in names if not name.startswith("."))

    def inside(self, path: str) -> str | None:
        """A path as the ledger spells it, with links followed. None if it lies outside the project."""
        full, root = os.path.realpath(self.full(path)), os.path.join(self.root, "")
        return full.removeprefix(root).replace(os.sep, "/") if full.startswith(root) else None

    def require_writable(self, path: str) -> None:
        """Refuse a path that cannot be written, or that is relative and leads out of the project."""
        folder = os.path.realpath(os.path.dirname(self.full(path)))
        if not os.path.isabs(path) and not (folder + os.sep).startswith(os.path.join(self.root, "")):
            message = f"{path} would be written outside the project, in {folder}."
            raise BadUsage("outside-project", message, "Replace the link with a real folder.")
        while not os.path.exists(folder):
            folder = os.path.dirname(folder)
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            raise BadUsage("not-writable", f"Cannot write {path}.", f"Make {folder} a folder that allows writes.")

    def write(self, path: str, content: bytes | None) -> None:
        """Replace or remove a file in one step. Writers hold the write lock, so one temporary name is enough."""
        self.require_writable(path)
        target = self.full(path)
        temporary = os.path.join(os.path.dirname(target), _TEMPORARY)
        with suppress(*_ABSENT):
            os.unlink(target if content is None else temporary)
        if content is None:
            return
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(temporary, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(*_ABSENT):
            os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
        replace(temporary, target)

    def add(self, path: str, content: bytes) -> bool:
        """Make a new file, once `prepare_folder` has been called. Returns False if the path is taken.

        This is for thousands of files at once. They are not on the disk for sure until `os.sync` is called.
        """
        if self.has(path):
            return False
        target = self.full(path)
        temporary = self.full(f"{path.rpartition('/')[0]}/{_TEMPORARY}")
        with open(temporary, "xb", buffering=0) as file:
            rest = memoryview(content)
            while rest:
                rest = rest[file.write(rest) :]
        replace(temporary, target)
        return True

    def prepare_folder(self, path: str) -> None:
        """Make the folder of this path ready for `add`."""
        self.require_writable(path)
        os.makedirs(folder := os.path.dirname(self.full(path)), exist_ok=True)
        with suppress(*_ABSENT):
            os.unlink(os.path.join(folder, _TEMPORARY))

    def append(self, path: str, offset: int, content: bytes) -> None:
        """Add to a log that was `offset` long. After a crash this adds only the part that is not there."""
        self.require_writable(path)
        os.makedirs(os.path.dirname(self.full(path)), exist_ok=True)
        with open(self.full(path), "a+b") as file:
            file.seek(offset)
            done = file.read()
            file.write(content.removeprefix(done) if content not in done else b"")


def _content(path: str, size: int) -> bytes:
    """`open` makes twice as many system calls, which tells when thousands of small files are read."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        content = os.read(descriptor, size + 1)
        while len(content) != size and (more := os.read(descriptor, 1 << 20)):  # it has changed since
            content += more
        return content
    finally:
        os.close(descriptor)


def replace(source: str, target: str) -> None:
    """Windows refuses while any program has the target open, as an editor or a virus scanner does for a moment."""
    for pause in _PAUSES if os.name == "nt" else ():
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    return os.replace(source, target)


def plain(content: bytes) -> bytes:
    """A file without what editors and git add on their own: a BOM and carriage returns."""
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def read_generated(checkout: Checkout, path: str) -> bytes | None:
    """A generated file, without a BOM or carriage returns. None if it is absent, and empty if it is unreadable."""
    try:
        content = checkout.read(path)
    except Unreadable:
        return b""
    return content and plain(content)


def changed_at(found: os.stat_result) -> int:
    """When the file last changed. Unlike the mtime alone, this moves even if a tool puts the mtime back."""
    return max(found.st_mtime_ns, found.st_ctime_ns) if KEEPS_CHANGE_TIMES else found.st_mtime_ns


def is_settled(found: os.stat_result) -> bool:
    """Whether another change would show in the times. Within one tick of the file system's clock it would not."""
    tick = 50_000_000 if changed_at(found) % 1_000_000_000 else 2_000_000_000
    return time.time_ns() - changed_at(found) > tick
