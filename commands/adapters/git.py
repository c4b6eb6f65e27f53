"""Asking git."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.git_refs import Refs
from xledger.ledger.errors import BadUsage

NO_HEAD = "none"
_PATIENCE = 3600
"""In seconds. It is long, because a push or a commit runs the user's hooks."""


def ask(checkout: Checkout, *args: str, stdin: bytes = b"") -> bytes | None:
    """Git's output. None if its answer is no, and outside git. If git cannot find out, this raises."""
    if checkout.repository is None:
        return None
    from xledger.commands.adapters import git_process  # most commands never start git

    with _sparing_the_index(checkout, args[0]) as variables:
        return git_process.answer(checkout.root, args, stdin, variables)


def do(checkout: Checkout, *args: str) -> str:
    """For a command that changes something or uses the network. If it fails, this raises with git's own words."""
    from xledger.commands.adapters import git_process

    # Off a terminal, a prompt for a password would wait for ever.
    done = git_process.run(checkout.root, args, b"", {} if os.isatty(0) else {"GIT_TERMINAL_PROMPT": "0"}, _PATIENCE)
    if done.returncode:
        raise git_process.failure(args, done)
    return done.stdout.decode(errors="replace").strip()


@contextmanager
def _sparing_the_index(checkout: Checkout, verb: str) -> Iterator[dict[str, str]]:
    """The variables that keep git from locking the index, which would fail the user's own git commands.

    `git diff` refreshes the index even when told not to, so it is given a copy.
    """
    index = checkout.repository and f"{checkout.repository.directory}/index"
    if verb != "diff" or not (index and os.path.isfile(index)):
        yield {"GIT_OPTIONAL_LOCKS": "0"}
        return
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="xledger-") as folder:
        yield {"GIT_INDEX_FILE": shutil.copy2(index, folder)}


def line(checkout: Checkout, *args: str) -> str | None:
    return (ask(checkout, *args) or b"").decode(errors="replace").strip() or None


def paths(checkout: Checkout, *args: str, stdin: bytes = b"") -> list[str]:
    """The fields of a listing that was asked for with `-z`. If git fails this raises, and gives no empty list."""
    listing = ask(checkout, *args, stdin=stdin)
    if listing is None:
        raise BadUsage("git-failed", f"git {args[0]} failed in {checkout.root}.", "Run this in a git checkout.")
    return [os.fsdecode(field) for field in listing.split(b"\0")[:-1]]


def commit(checkout: Checkout, ref: str) -> str | None:
    return line(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def commit_and_time(checkout: Checkout, ref: str) -> tuple[str, int] | None:
    """The commit that the ref means, and when it was committed, in seconds since the epoch."""
    found = commit(checkout, ref)
    listed = found and line(checkout, "rev-list", "--timestamp", "--max-count=1", found, "--")
    return (found, int(listed.split()[0])) if found and listed else None


def identity(checkout: Checkout) -> str | None:
    """`Name <email>`, as a commit would have it. None if git would have to guess."""
    found = line(checkout, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
    return found and found.rpartition(">")[0] + ">"


def head(checkout: Checkout) -> str:
    return (Refs(checkout.repository).head() if checkout.repository else None) or NO_HEAD


def branch(checkout: Checkout) -> str | None:
    """None on a detached HEAD, and outside git."""
    return Refs(checkout.repository).branch() if checkout.repository else None


def default_branch(checkout: Checkout) -> str | None:
    """The default branch of the remote `origin`."""
    return Refs(checkout.repository).default_branch() if checkout.repository else None


def descends(checkout: Checkout, commit: str, ancestor: str) -> bool:
    if ancestor in (commit, NO_HEAD):
        return True
    return ask(checkout, "merge-base", "--is-ancestor", "--", ancestor, commit) is not None


def objects(checkout: Checkout, wanted: Sequence[tuple[str, str]]) -> list[str | None]:
    """For each commit and path, the id of what is there, or None. A commit may also be a stage of the index."""
    stdin = "".join(f"{commit}:./{path}\n" for commit, path in wanted).encode()
    lines = (ask(checkout, "cat-file", "--batch-check=%(objectname)", stdin=stdin) or b"").splitlines()
    found = [None if b" " in each else each.decode() for each in lines]
    return found if len(found) == len(wanted) else [None] * len(wanted)


def worktrees(checkout: Checkout) -> list[str]:
    """The top folder of each."""
    listing = line(checkout, "worktree", "list", "--porcelain") or ""
    return [each.removeprefix("worktree ") for each in listing.splitlines() if each.startswith("worktree ")]


def is_shallow(checkout: Checkout) -> bool:
    return bool(checkout.repository and os.path.exists(os.path.join(checkout.repository.common, "shallow")))


def first_commit(checkout: Checkout) -> str | None:
    """The repository's first commit, followed by the project's folder in it. None where that cannot be known."""
    if checkout.repository is None or is_shallow(checkout):
        return None
    found = line(checkout, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
    return found and f"{found}/{line(checkout, 'rev-parse', '--show-prefix') or ''}"


def origin(checkout: Checkout) -> str | None:
    """The remote `origin`, as `owner/name`."""
    url = line(checkout, "remote", "get-url", "origin")
    return url and repo_in(url)


def repo_in(url: str) -> str:
    return "/".join(url.removesuffix("/").removesuffix(".git").replace(":", "/").split("/")[-2:])
