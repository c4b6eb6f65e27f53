"""Writes through the hub, from eight machines at once."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row
from tests.support import postgres

WRITERS, WRITES = 8, 160
_WRITER = """
import contextlib, io, sys
try:
    from xledger.commands.cli import main
except ImportError:
    from xledger.commands import main
for number, name in enumerate(sys.argv[1:]):
    if number == 1:
        print(flush=True), input()
    with contextlib.redirect_stdout(io.StringIO()):
        assert main.run(["scope:create", "--title", name]) == 0
"""


def fresh_clone(source: Path, target: Path) -> Path:
    """The files of a checkout in a new repository, which is what `git clone` leaves."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(".git", ".deft*"))
    subprocess.run(["git", "init", "--quiet", target], check=True)
    return target


def measure(source: Path, first_release: Path, rounds: int) -> Iterator[Row]:
    with postgres.server() as server:
        pythons = sys.executable, first_release / "python"
        rates = [[_writes_per_second(source, each, server.url) for each in pythons] for _ in range(rounds)]
    ours, theirs = map(statistics.median, zip(*rates, strict=True))
    label = f"a write through the hub, {WRITERS} writers ({ours:.0f} a second)"
    yield Row(label, 1 / ours, theirs / ours, f"0.1.0, {theirs:.0f} a second", 0.5)


def _writes_per_second(source: Path, python: object, hub: str) -> float:
    """Each writer has its own database, and is a process that has already started and made one write."""
    variables = os.environ | {"XLEDGER_HUB": hub, "XLEDGER_HUB_PROJECT": os.urandom(8).hex()}
    writers = []
    for number in range(WRITERS):
        clone = fresh_clone(source, source.with_name(f"writer-{number}"))
        argv = [python, "-P", "-c", _WRITER, *(f"Work {number} {n}" for n in range(1 + WRITES // WRITERS))]
        writers.append(subprocess.Popen(argv, cwd=clone, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        writers[-1].stdout.readline()
    started = time.perf_counter()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    assert all(writer.communicate() and writer.returncode == 0 for writer in writers)
    return WRITES / (time.perf_counter() - started)
