"""Timing whole processes, in turns, so that the machine's moods fall on all of them alike."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

FLOOR = [sys.executable, "-c", "import click, sqlite3, orjson"]

# A child inherits its parent's peak memory, so a small parent has to do the measuring.
SMALL_PARENT = [sys.executable, "-S", "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
_WEIGH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


class Case(NamedTuple):
    label: str
    root: Path
    argv: Callable[[int], Sequence[str]]
    """The command for each round."""
    target: float | None = None
    stdin: bytes = b""
    silent: bool = False
    """Whether output would mean that it did something else, as a denial does."""


class Row(NamedTuple):
    label: str
    amount: float
    """In seconds, unless `unit` is given."""
    ratio: float | None = None
    beside: str = ""
    target: float | None = None
    megabytes: float | None = None
    most_megabytes: float | None = None
    unit: str = ""

    def __str__(self) -> str:
        amount = f"{self.amount:,.0f} {self.unit}" if self.unit else f"{self.amount * 1000:,.0f} ms"
        target = f"{self.target:g}" + " (missed)" * (round(self.ratio, 2) > self.target) if self.target else ""
        memory = f"{self.megabytes:.0f}" if self.megabytes else ""
        memory += " (missed)" * bool(self.most_megabytes and self.megabytes > self.most_megabytes)
        cells = (self.label, amount, f"{self.ratio:.2f}" if self.ratio else "", self.beside, target, memory)
        return f"| {' | '.join(cells)} |"


def program(name: str) -> str:
    return shutil.which(name, path=Path(sys.executable).parent) or name


def medians(cases: Sequence[Case], rounds: int) -> dict[str, float]:
    """Seconds for each case, after one round to warm up."""
    times: dict[str, list[float]] = {case.label: [] for case in cases}
    for number in range(rounds + 1):
        for case in cases:
            started = time.perf_counter()
            done = subprocess.run(case.argv(number), cwd=case.root, input=case.stdin, capture_output=True)
            times[case.label].append(time.perf_counter() - started)
            assert not (done.returncode or (case.silent and done.stdout)), done
    return {label: statistics.median(seconds[1:]) for label, seconds in times.items()}


def megabytes(case: Case, number: int) -> float:
    return once(case.root, case.argv(number), case.stdin)[1]


def once(root: Path, argv: Sequence[object], stdin: bytes = b"") -> tuple[float, float]:
    """The seconds and the peak megabytes of one run."""
    done = subprocess.run([sys.executable, "-S", "-c", _WEIGH, *argv], cwd=root, input=stdin, capture_output=True)
    assert not done.returncode, done
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak
