"""The commands that read everything, on real briefs, in turns with release 0.1.0."""

import os
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.project import commit_all, git
from benchmarks.timing import Row, once, program

_CLONE = "a fresh clone's first command"
_READS = ("status", "ledger:verify", "ledger:audit")


def measure(source: Path, first_release: Path, rounds: int) -> Iterator[Row]:
    """`source` has briefs and no ledger."""
    runs = [[_life(source, each) for each in (first_release / "xledger", program("xledger"))] for _ in range(rounds)]
    for work in runs[0][0]:
        theirs, ours = ([figure for run in runs for figure in run[side][work]] for side in (0, 1))
        seconds, before = (statistics.median(seconds for seconds, _ in each) for each in (ours, theirs))
        beside = f"0.1.0, {before * 1000:,.0f} ms"
        yield Row(f"{work}, real briefs", seconds, seconds / before, beside, 0.5, max(mb for _, mb in ours), 150)
    seconds, peak = once(source.with_name("cloned"), [program("xledger"), "scope:list", "--text=roadmap", "--limit=5"])
    yield Row("the first search in that clone, which makes the index", seconds, megabytes=peak)


def _life(source: Path, xledger: object) -> dict[str, list[tuple[float, float]]]:
    root, clone = source.with_name("adopted"), source.with_name("cloned")
    for each in (root, clone):
        shutil.rmtree(each, ignore_errors=True)
    shutil.copytree(source, root)
    os.sync()  # so that no command waits for the disk on behalf of the set-up
    found = {"init": [once(root, [xledger, "init"])]}
    commit_all(root)
    git(root, "clone", ".", clone)
    os.sync()
    found[_CLONE] = [once(clone, [xledger, "scope:list", "--limit=5"])]
    return found | {verb: [once(root, [xledger, verb]) for _ in range(3)] for verb in _READS}
