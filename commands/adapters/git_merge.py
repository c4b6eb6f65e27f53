"""Asking git about a merge, rebase or cherry-pick that has stopped at a conflict."""

import os
from collections.abc import Iterator

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout

INDEX_STAGES = [":1", ":2", ":3"]


def unmerged_paths(checkout: Checkout) -> list[str]:
    if checkout.repository is None:
        return []
    listing = git.ask(checkout, "diff", "--name-only", "--relative", "--diff-filter=U", "-z")
    return os.fsdecode(listing or b"").split("\0")[:-1]


def sides(checkout: Checkout) -> list[str]:
    """The common version, ours and theirs. They are commits or, after a squash or a stash, stages of the index."""
    if git.commit(checkout, "MERGE_HEAD"):
        return [git.line(checkout, "merge-base", "HEAD", "MERGE_HEAD") or ":1", "HEAD", "MERGE_HEAD"]
    if picked := git.commit(checkout, "CHERRY_PICK_HEAD") or git.commit(checkout, "REBASE_HEAD"):
        return [f"{picked}^", "HEAD", picked]
    return INDEX_STAGES


def files_at(checkout: Checkout, side: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """Those of the paths that the side has, each with its content."""
    wanted = "".join(f"{side}:./{path}\n" for path in paths).encode()
    blobs = (git.ask(checkout, "cat-file", "--batch-check=%(objectname)", stdin=wanted) or b"").splitlines()
    for path, blob in zip(paths, blobs, strict=False):
        if not blob.endswith(b"missing"):
            yield path, git.ask(checkout, "cat-file", "blob", blob.decode()) or b""
