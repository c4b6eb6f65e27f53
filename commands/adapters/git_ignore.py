"""Asking git which files it overlooks, because of an ignore rule or a flag in the index."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from xledger.commands.adapters import environment, git
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.named_tuple import NamedTuple


class Rule(NamedTuple):
    source: str
    """The file that holds the rule."""
    line: str
    pattern: str


def patterns(checkout: Checkout, folders: Sequence[str]) -> Iterator[str]:
    """Every line of the ignore files of the user, the repository, the project and these folders."""
    assert checkout.repository is not None
    config = environment.variable("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    sources = [
        git.line(checkout, "config", "--path", "core.excludesFile") or os.path.join(config, "git", "ignore"),
        os.path.join(checkout.repository.common, "info", "exclude"),
        *(os.path.join(folder, ".gitignore") for folder in (checkout.repository.top, ".", *folders)),
    ]
    for source in sources:
        with suppress(OSError), open(checkout.full(source), encoding="utf-8-sig", errors="replace") as file:
            yield from map(str.strip, file)


def rules_hiding(checkout: Checkout, paths: Sequence[str]) -> dict[Rule, str]:
    """Each rule that would hide any of the paths, with one path that it hides. The files need not exist."""
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    listing = git.ask(checkout, "check-ignore", "-v", "-z", "--no-index", "--stdin", stdin=stdin) or b""
    fields = [os.fsdecode(field) for field in listing.split(b"\0")[:-1]]
    found = {}
    for start in range(0, len(fields), 4):
        source, line, pattern, path = fields[start : start + 4]
        if not pattern.startswith("!"):  # git also lists the rules that make a path visible again
            found[Rule(source, line, pattern)] = path
    return found


def ignored(checkout: Checkout, paths: Iterable[str]) -> set[str]:
    """Those of the files that a `.gitignore` hides. One user's own rules do not count, since nobody reviews those."""
    stdin = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    listing = git.ask(checkout, "check-ignore", "-v", "-z", "--stdin", stdin=stdin) if stdin else None
    fields = [os.fsdecode(each) for each in (listing or b"").split(b"\0")[:-1]]
    rules = zip(fields[::4], fields[2::4], fields[3::4], strict=True)
    shared = (each for each in rules if each[0].endswith(".gitignore") and not os.path.isabs(each[0]))
    return {path.removeprefix("./") for _, pattern, path in shared if not pattern.startswith("!")}


def is_reencoded(checkout: Checkout, paths: Sequence[str]) -> bool:
    """Whether an attribute has git check any of these paths out as other text than it stores."""
    fields = git.paths(checkout, "check-attr", "-z", "filter", "working-tree-encoding", "--", *paths)
    return any(value not in ("unspecified", "unset") for value in fields[2::3])


def flagged(checkout: Checkout, folders: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each tracked file whose changes git has been told to overlook, with the name of the flag."""
    listing = git.ask(checkout, "ls-files", "-v", "-z", "--", *folders) or b""
    for tag, path in re.findall(rb"\0([Sa-z]) ([^\0]*)", b"\0" + listing):  # there is an entry for every event file
        yield os.fsdecode(path), "skip-worktree" if tag in b"Ss" else "assume-unchanged"
