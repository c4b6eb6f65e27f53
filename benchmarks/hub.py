"""Writes through the hub, from eight machines at once."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.project import commit_all, git
from benchmarks.timing import Row
from tests.support import postgres

WRITERS, WRITES = 8, 160
_WRITER = """
import contextlib, io, sys
try:
    from xledger.commands.cli import main
except ImportError:  # in 0.1.0
    from commands import cli as main
for number, name in enumerate(sys.argv[1:]):
    if number == 1:
        print(flush=True), input()
    with contextlib.redirect_stdout(io.StringIO()):
        assert main.run(["scope:create", "--title", name]) == 0
print("done", flush=True), sys.stdin.read()
"""


def _clone(source: Path, target: Path) -> Path:
    shutil.rmtree(target, ignore_errors=True)
    git(source, "clone", ".", target)
    return target


def measure(source: Path, first_release: Path, rounds: int) -> Iterator[Row]:
    commit_all(source)
    with postgres.server() as server:
        pythons = sys.executable, first_release / "python"
        rates = [[_writes_per_second(source, each, server.url) for each in pythons] for _ in range(rounds)]
    ours, theirs = map(statistics.median, zip(*rates, strict=True))
    label = f"a write through the hub, {WRITERS} long-running writers ({ours:.0f} a second)"
    yield Row(label, 1 / ours, theirs / ours, f"0.1.0, {theirs:.0f} a second", 0.5)


def _writes_per_second(source: Path, python: object, hub: str) -> float:
    """Each writer has its own database, and is a process that has already started and made one write."""
    variables = os.environ | {"XLEDGER_HUB": hub, "XLEDGER_HUB_PROJECT": os.urandom(8).hex()}
    writers = []
    for number in range(WRITERS):
        clone = _clone(source, source.with_name(f"writer-{number}"))
        argv = [python, "-P", "-c", _WRITER, *(f"Work {number} {n}" for n in range(1 + WRITES // WRITERS))]
        writers.append(subprocess.Popen(argv, cwd=clone, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        writers[-1].stdout.readline()
    started = time.perf_counter()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    assert all(writer.stdout.readline().strip() == b"done" for writer in writers)
    seconds = time.perf_counter() - started
    for writer in writers:
        writer.communicate()
    return WRITES / seconds
