"""What a file held before a change, and what it holds now. Line ends and a BOM make no difference."""

import os

from xledger.commands.adapters import git_delivery, git_sparse, git_work
from xledger.commands.adapters.checkout import Checkout, plain


def before(checkout: Checkout, commit: str, path: str) -> bytes | None:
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
