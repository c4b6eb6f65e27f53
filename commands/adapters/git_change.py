"""What a file held before a change, and what it holds now."""

import os
from hashlib import sha256

from xledger.commands.adapters import git, git_delivery, git_sparse, git_work
from xledger.commands.adapters.checkout import Checkout, plain


def before(checkout: Checkout, commit: str, path: str) -> bytes | None:
    """Without a BOM or carriage returns, as for `now`."""
    content = git_delivery.content_at(checkout, commit, path)
    return content and plain(content)


def now(checkout: Checkout, path: str) -> bytes | None:
    """As git would record it: a link is its target, and a submodule its commit."""
    full = checkout.full(path)
    if os.path.islink(full):
        return os.fsencode(os.readlink(full))
    if os.path.isdir(full):
        return git_work.submodule_version(checkout, path).encode()
    content = checkout.read(path) if os.path.isfile(full) else git_sparse.content(checkout, path)
    return content and plain(content)


def marks(checkout: Checkout, commit: str, path: str) -> tuple[str | None, str | None]:
    """Before and now. Each changes with all that a commit would record, and is the same in every clone."""
    return git_delivery.entry_at(checkout, commit, path) if checkout.repository else None, _mark_now(checkout, path)


def _mark_now(checkout: Checkout, path: str) -> str | None:
    full = checkout.full(path)
    if os.path.islink(full):  # whoever reads it gets what it leads to
        target = checkout.inside(path)
        return f"link {os.readlink(full)} {_mark_now(checkout, target) if target and os.path.isfile(full) else ''}"
    if os.path.isdir(full) or not checkout.repository:
        return None if (content := now(checkout, path)) is None else sha256(content).hexdigest()
    staged = (git.line(checkout, "ls-files", "--stage", "--", f":(literal){path}") or "- -").split()
    if not os.path.isfile(full):
        return " ".join(staged[:2]) if git_sparse.left_out(checkout, [f":(literal){path}"]) else None
    is_executable = staged[0] == "100755" if os.name == "nt" else os.stat(full).st_mode & 0o100
    return f"{'100755' if is_executable else '100644'} {git.line(checkout, 'hash-object', '--', path)}"
