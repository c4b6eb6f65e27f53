"""Play random histories of a team that uses xledger with real git, and print each one that fails."""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from tests.support.team.checks import CHECKS
from tests.support.team.history import LENGTH, SCRATCH, Histories, story

SEEDS_APART = 1_000_000


@cache
def histories(scratch, program):
    """Each process makes its own templates."""
    return Histories(tempfile.mkdtemp(dir=scratch), program)


def play(scratch, options, seed):
    try:
        team = histories(scratch, options.program).play(seed, options.steps, keep=options.only is not None)
    except Exception:
        return ["the model itself"], Counter(), f"Seed {seed} breaks the model.\n{traceback.format_exc()}"
    text = story(team) if team.faults else ""
    if options.only is not None:
        text = "\n".join([text or "\n".join(team.log), f"Its checkouts are in {team.folder}."])
    return list(team.faults), team.tally, text


def arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.support.team.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="each seed gives another set of histories")
    parser.add_argument("--histories", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=LENGTH, help="in each history")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--only", type=int, metavar="SEED", help="play this one history, and keep its folder")
    parser.add_argument("--program", type=os.path.abspath, help="the path of an installed xledger, to run instead")
    return parser.parse_args()


def main():
    options, started = arguments(), time.monotonic()
    first = options.seed * SEEDS_APART
    seeds = range(first, first + options.histories) if options.only is None else [options.only]
    failures, tally, failed = {}, Counter(), 0
    with (
        tempfile.TemporaryDirectory(prefix="xledger-templates-", dir=SCRATCH) as scratch,
        ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool,
    ):
        lacks = histories(scratch, options.program).program.lacks
        results = pool.map(partial(play, scratch, options), seeds)
        for seed, (faults, answers, text) in zip(seeds, results, strict=True):
            tally += answers
            failed += bool(faults)
            for name in faults:
                failures.setdefault(name, []).append(seed)
            if text:
                print(text, end="\n\n", flush=True)
    print("Answers, to show how far the histories reach:")
    for verb in sorted({verb for verb, _ in tally}):
        print(f"  {verb}: {', '.join(f'{n} {code}' for (each, code), n in tally.most_common() if each == verb)}")
    print(f"{failed} of {len(seeds)} histories fail, in {time.monotonic() - started:.0f} s.")
    for name, found in sorted(failures.items()):
        print(f"  {name} ({CHECKS.get(name, 'an exception')}): {len(found)}, such as {' '.join(map(str, found[:5]))}")
    if lacks:
        print(f"Left out, since the program lacks them: {', '.join(lacks)}.")
    return bool(failed or (lacks and not options.program))


if __name__ == "__main__":
    sys.exit(main())
