"""Asking git about the commits between two others."""

import posixpath
import re
from collections.abc import Sequence

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout


def messages(checkout: Checkout, span: str) -> list[str]:
    """Oldest first. `span` is such as `origin/main..HEAD`."""
    options = "--reverse", "-z", "--format=%B"
    return list(filter(None, git.do(checkout, "log", *options, "--end-of-options", span, "--").split("\0")))


def first_parents(checkout: Checkout, start: str, tip: str) -> list[tuple[str, bool]]:
    """Each commit on the tip's line that `start` lacks, oldest first, and whether it is a merge."""
    listing = git.do(checkout, "rev-list", "--first-parent", "--reverse", "--parents", f"{start}..{tip}", "--")
    return [(commit, len(parents) > 1) for commit, *parents in map(str.split, listing.splitlines())]


def ever_added(checkout: Checkout, start: str, folder: str) -> dict[str, str]:
    """The files that any of HEAD's own commits since `start` added to the folder, each with a commit that has it.

    That includes merge commits, and the side of a merge of which nothing was kept.
    """
    options = "--full-history", "-m", "--diff-filter=A", "--no-renames", "--relative", "--name-only", "-z"
    found: dict[str, str] = {}
    for entry in git.do(checkout, "log", *options, "--format=%x01%H", f"{start}..HEAD", "--", folder).split("\x01")[1:]:
        commit, *paths = filter(None, map(str.strip, entry.split("\0")))
        found |= dict.fromkeys(paths, commit[:12])
    return found


def paths_changed(checkout: Checkout, start: str, tip: str, *, find_renames: bool = False) -> list[str]:
    """In the whole repository since the two parted, each from the project's root."""
    prefix, renames = git.line(checkout, "rev-parse", "--show-prefix") or ".", "-M" if find_renames else "--no-renames"
    found = git.paths(checkout, "diff", "--name-only", "--no-relative", renames, "-z", f"{start}...{tip}", "--")
    return [posixpath.relpath(each, prefix) for each in found]


def files_changed(checkout: Checkout, start: str, tip: str) -> int:
    """As a forge counts them: a renamed file is one."""
    return len(paths_changed(checkout, start, tip, find_renames=True))


def paths_differing(checkout: Checkout, base: str, but: Sequence[str]) -> list[str]:
    """In the whole repository, committed or not, each from the project's root. Ignored files are left out.

    Git does not look at the working tree's files under the paths named by `but`.
    """
    files = [":/", *(f":(exclude){each}" for each in but)]
    prefix = git.line(checkout, "rev-parse", "--show-prefix") or "."
    # What is committed or staged counts even if the file has been put back, since a hook's push would carry it.
    sides = (
        [base, "--", *files],
        ["--cached", base, "--"],
        *[[base, "HEAD", "--"]] * (git.head(checkout) != git.NO_HEAD),
    )
    found = [e for side in sides for e in git.paths(checkout, "diff", "--name-only", "--no-renames", "-z", *side)]
    skipped = [f"--exclude=/{each}" for each in but if prefix == "."]  # a pathspec alone does not keep git out of them
    found += git.paths(
        checkout, "ls-files", "--others", "--exclude-standard", *skipped, "--full-name", "-z", "--", *files
    )
    return sorted({posixpath.relpath(each, prefix) for each in found if not each.endswith("/")})


def lines_changed(checkout: Checkout, base: str) -> dict[str, int | None]:
    """For each tracked file that differs, the lines added plus those removed. None for one that is not text."""
    prefix = git.line(checkout, "rev-parse", "--show-prefix") or "."
    rows = git.paths(
        checkout, "diff", "--numstat", "--no-renames", "--no-textconv", "--diff-algorithm=myers", "-z", base, "--"
    )
    cells = (each.split("\t", 2) for each in rows)
    return {
        posixpath.relpath(path, prefix): None if plus == "-" else int(plus) + int(minus) for plus, minus, path in cells
    }


def last_change(checkout: Checkout, tip: str, paths: Sequence[str]) -> tuple[str, int] | None:
    """The latest commit on the tip's line that changed any of the paths, and its time in seconds since the epoch."""
    named = (f":(literal){each}" for each in paths)
    found = git.line(checkout, "rev-list", "--first-parent", "--timestamp", "--max-count=1", tip, "--", *named)
    return (found.split()[1], int(found.split()[0])) if found else None


def first_added(checkout: Checkout, path: str) -> int | None:
    """When the path first appeared on HEAD's line, in seconds since the epoch."""
    found = git.line(checkout, "rev-list", "--first-parent", "--timestamp", "HEAD", "--", f":(literal){path}")
    return int(found.splitlines()[-1].split()[0]) if found else None


def merged_pulls(checkout: Checkout, tip: str) -> set[int]:
    """The pull requests that the subjects on the tip's line name, as GitHub and Gitea word a merge or a squash."""
    subjects = git.line(checkout, "log", "--first-parent", "--format=%s", tip, "--") or ""
    return {
        int(e[1] or e[2])
        for e in re.finditer(r"(?m)^Merge pull request #([0-9]{1,15}) |\(#([0-9]{1,15})\)(?: from .*)?$", subjects)
    }
