"""Cutting a large difference between two branches into pull requests that a reviewer can take."""

from collections.abc import Callable, Sequence

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple


class Commit(NamedTuple):
    id: str
    is_merge: bool


class Leg(NamedTuple):
    number: int
    commit: str
    files: int
    cut: str
    """`merge`, `commit` or `tip`."""
    branch: str

    def as_json(self) -> Object:
        cut = {"index": self.number, "sha": self.commit, "fileCount": self.files, "cutKind": self.cut}
        return cut | {"branchName": self.branch}


def prefix(dest: str, source: str) -> str:
    """How the legs' branches begin."""
    return f"sync/{dest}-from-{source}"


def is_sync(branch: str, dest: str, source: str | None) -> bool:
    """Such a branch needs a merge commit. After a squash, git would offer the same commits again."""
    return source is not None and (branch == source or branch.startswith(prefix(dest, source)))


def cut(start: str, commits: Sequence[Commit], limit: int, prefix: str, count: Callable[[str, str], int]) -> list[Leg]:
    """`commits` are the source's first parents since `start`, oldest first. `count` gives the files between two.

    A leg ends at the tip if that fits, else at the latest merge that does, else at the latest commit, else at the next.
    """
    legs: list[Leg] = []
    while commits:
        latest_first = commits[::-1]
        choices = (commits[-1], *(each for each in latest_first if each.is_merge), *latest_first)
        end = next((each for each in choices if count(start, each.id) <= limit), commits[0])
        kind, number = "tip" if end == commits[-1] else "merge" if end.is_merge else "commit", len(legs) + 1
        legs.append(Leg(number, end.id, count(start, end.id), kind, f"{prefix}/leg-{number}-{end.id[:7]}"))
        start, commits = end.id, commits[commits.index(end) + 1 :]
    return legs
