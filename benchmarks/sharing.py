"""What it costs to share history: a fresh clone's first command, and writes through the hub."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.project import name_of, run
from benchmarks.timing import program
from tests.support import postgres

WRITES = 160
_WRITER = """
import contextlib, io, sys
from xledger.commands.cli import main
from xledger.commands.work import hub_sync
print(flush=True), input()
for name in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()):
        assert main.run(["scope:create", "--title", name]) == 0
"""


def fresh_clone(source: Path, target: Path) -> Path:
    """The files of a checkout in a new repository, which is what `git clone` leaves."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(".git", ".deft*"))
    subprocess.run(["git", "init", "--quiet", target], check=True)
    return target


def first_command(source: Path) -> float:
    clone = fresh_clone(source, source.with_name(f"{source.name}-clone"))
    started = time.perf_counter()
    subprocess.run([program("xledger"), "scope:show", name_of(0)], cwd=clone, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def hub_writes_per_second(source: Path) -> dict[int, float]:
    """Each writer has its own database, and is a process that has already started."""
    found = {}
    with postgres.server() as server:
        for count in (1, 4, 8):
            os.environ.update(XLEDGER_HUB=server.url, XLEDGER_HUB_PROJECT=f"writers-{count}")
            writers = []
            for number in range(count):
                clone = fresh_clone(source, source.with_name(f"writer-{count}-{number}"))
                run(clone, "ledger:sync")
                argv = [sys.executable, "-c", _WRITER, *(f"Work {number} {n}" for n in range(WRITES // count))]
                writers.append(subprocess.Popen(argv, cwd=clone, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
                writers[-1].stdout.readline()
            started = time.perf_counter()
            for writer in writers:
                os.write(writer.stdin.fileno(), b"\n")
            assert all(writer.communicate() and writer.returncode == 0 for writer in writers)
            found[count] = WRITES / (time.perf_counter() - started)
    del os.environ["XLEDGER_HUB"]
    return found
