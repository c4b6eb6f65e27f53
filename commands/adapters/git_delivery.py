"""Asking git what a branch has changed, and what a commit holds. Paths are relative to the project."""

from collections.abc import Iterator, Sequence

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage

ADDED, DELETED = "A", "D"
"""Git's letters for two kinds of change. Any other letter means that the file was altered."""


def fork_point(checkout: Checkout, commit: str) -> str | None:
    """The latest commit that HEAD and this commit both descend from."""
    return git.line(checkout, "merge-base", commit, "HEAD")


def changes_since(checkout: Checkout, commit: str, folders: Sequence[str]) -> dict[str, str]:
    """Git's letter for each tracked file that differs between the commit and the working tree.

    A renamed file counts as one deleted and one added.
    """
    fields = git.paths(checkout, "diff", "--name-status", "--no-renames", "--relative", "-z", commit, "--", *folders)
    return dict(zip(fields[1::2], fields[::2], strict=True))


def untracked(checkout: Checkout, folders: Sequence[str], *, with_ignored: bool) -> list[str]:
    exclusions = [] if with_ignored else ["--exclude-standard"]
    return git.paths(checkout, "ls-files", "--others", *exclusions, "-z", "--", *folders)


def paths_at(checkout: Checkout, commit: str, folders: Sequence[str]) -> set[str]:
    return set(git.paths(checkout, "ls-tree", "-r", "--name-only", "-z", commit, "--", *folders))


def added_by(checkout: Checkout, commits: Sequence[str], folder: str) -> list[str]:
    """The files that these commits add to the folder. A commit that git no longer has adds none."""
    options = "--stdin", "-r", "-z", "--no-commit-id", "--name-only", "--no-renames", "--diff-filter=A"
    listing = git.ask(checkout, "diff-tree", *options, "--", folder, stdin="".join(f"{c}\n" for c in commits).encode())
    return (listing or b"").decode(errors="replace").split("\0")[:-1]


def exists_at(checkout: Checkout, commit: str, path: str) -> bool:
    """Whether the commit has a file or a folder at the path."""
    return git.ask(checkout, "cat-file", "-e", f"{commit}:./{path}") is not None


def content_at(checkout: Checkout, commit: str, path: str) -> bytes | None:
    """None if the commit has no such file, or has a folder or a submodule there."""
    try:
        return git.ask(checkout, "cat-file", "blob", f"{commit}:./{path}")
    except BadUsage:
        if " blob " in (entry_at(checkout, commit, path) or " blob "):
            raise
        return None


def contents_at(checkout: Checkout, commit: str, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Those of the paths at which the commit has a file, in order, each with its content. It is quick if few do."""
    there = set(git.paths(checkout, "--literal-pathspecs", "ls-tree", "--name-only", "-z", commit, "--", *paths))
    found = ((path, content_at(checkout, commit, path)) for path in paths if path in there)
    return ((path, content) for path, content in found if content)


def entry_at(checkout: Checkout, commit: str, path: str) -> str | None:
    """The mode, the type and the id of what the commit has at the path."""
    listed = git.paths(checkout, "--literal-pathspecs", "ls-tree", "-z", commit, "--", path)
    return listed[0].partition("\t")[0] if listed else None


def branches_holding(checkout: Checkout, paths: Sequence[str]) -> list[str]:
    """The local and remote-tracking branches that have any of these files."""
    listing = git.line(checkout, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
    tips = [each.split(" ", 1) for each in (listing or "").splitlines() if not each.endswith("/HEAD")]
    wanted = [(commit, path) for commit, _ in tips for path in paths]
    holders = {commit for (commit, _), found in zip(wanted, git.objects(checkout, wanted), strict=True) if found}
    return [ref.split("/", 2)[2] for commit, ref in tips if commit in holders]


def only_adds(checkout: Checkout, earlier: str, later: str, folder: str) -> bool:
    """Whether the later commit has every file that the earlier has in the folder. False if git cannot tell."""
    return git.ask(checkout, "diff-tree", "-r", "--name-only", "--diff-filter=D", earlier, later, "--", folder) == b""
