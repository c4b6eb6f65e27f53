"""Counting a command's instructions with valgrind. Unlike a time, that does not depend on the machine's load."""

import os
import re
import statistics
import subprocess
import time

from benchmarks.timing import Case


def millions(case: Case, rounds: range) -> float:
    return statistics.median(_count(case, number) for number in rounds) / 1e6


def _count(case: Case, number: int) -> int:
    time.sleep(0.1)  # a folder that changed within the last tick of the clock is listed again
    argv = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={os.devnull}", *case.argv(number)]
    variables = os.environ | {"PYTHONHASHSEED": "0"}
    done = subprocess.run(argv, cwd=case.root, input=case.stdin, env=variables, capture_output=True, check=True)
    assert not (case.silent and done.stdout), done
    return int(re.search(rb"Collected : (\d+)", done.stderr)[1])
