"""Sparse checkouts, in which git keeps some tracked files off the disk."""

import os
import posixpath
import shlex
from collections.abc import Sequence

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage


def left_out(checkout: Checkout, pathspecs: Sequence[str]) -> list[str]:
    """The files that are off the disk, each from the top of the repository."""
    listed = (
        git.paths(checkout, "ls-files", "-t", "-z", "--full-name", "--", *pathspecs) if checkout.may_be_sparse else ()
    )
    return [each[2:] for each in listed if each.startswith("S")]


def content(checkout: Checkout, path: str) -> bytes | None:
    """What a file that is off the disk would hold. None for any other file."""
    return git.ask(checkout, "cat-file", "blob", f":./{path}") if left_out(checkout, [f":(literal){path}"]) else None


def require_present(checkout: Checkout, pathspecs: Sequence[str]) -> None:
    if found := left_out(checkout, pathspecs):
        assert checkout.repository
        top, folders = checkout.repository.top, set[str]()
        for path in found:  # the highest folder that is missing
            while (above := posixpath.dirname(path)) and not os.path.isdir(os.path.join(top, above)):
                path = above
            folders.add(path)
        fix = shlex.join(["git", "-C", top, "sparse-checkout", "add", *sorted(folders)])
        raise BadUsage("sparse-checkout", f"This sparse checkout leaves out {found[0]}, which is needed.", fix)
