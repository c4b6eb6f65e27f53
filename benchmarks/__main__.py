"""Print each speed target beside what this machine measures."""

import argparse
import compileall
import json
import os
import platform
import tempfile
from pathlib import Path

from benchmarks import sharing
from benchmarks.project import SESSION, build, name_of
from benchmarks.timing import FLOOR, Case, medians, megabytes, program
from commands.call import Call
from ledger.store import log
from tests import postgres

SMALL = 300
XLEDGER = program("xledger")


def transitions(root: Path, scopes: int, suffix: str, target: float | None) -> list[Case]:
    """Each round takes another proposed scope through both transitions."""
    return [
        Case(verb + suffix, root, lambda n, verb=verb: [XLEDGER, verb, name_of(scopes - 1 - n)], target)
        for verb in ("scope:promote", "scope:activate")
    ]


def fixed(root: Path, target: float, *args: str) -> Case:
    return Case(" ".join(args), root, lambda _: [XLEDGER, *args], target)


def hook(root: Path, suffix: str = "", target: float | None = 1.2) -> Case:
    call = {"cwd": str(root), "session_id": SESSION, "tool_name": "Write", "tool_input": {"file_path": "src/a.py"}}
    argv = [program("xledger-hook"), "--host", "claude"]
    return Case(f"an allowed hook call{suffix}", root, lambda _: argv, target, json.dumps(call).encode(), silent=True)


def measure(folder: Path, scopes: int, rounds: int) -> None:
    large, small = folder / "large", folder / "small"
    build(large, scopes)
    build(small, SMALL)
    with Call(str(large)).reading() as project:
        events, files = log.count(project.db), len(list(large.glob(".xledger/*/*")))
    print(f"{scopes:,} scopes, {events:,} events, {files:,} event files, median of {rounds} rounds.")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores.\n")
    moves = transitions(large, scopes, "", 1.75)
    cases = [
        Case("the floor", large, lambda _: FLOOR),
        *moves,
        *transitions(small, SMALL, f" at {SMALL} scopes", None),
        fixed(large, 2, "lifecycle:stats"),
        fixed(large, 2, "scope:list", "--limit", "50"),
        fixed(large, 3.5, "roadmap:render"),
        hook(large),
        fixed(large, 2, "value:show"),
        fixed(large, 3, "session:start", "--rearm"),
    ]
    seconds = medians(cases, rounds)
    print("| Command | ms | Times the floor | Target | MB |\n|---|---:|---:|---:|---:|")
    for case in cases:
        ratio, memory = seconds[case.label] / seconds["the floor"], megabytes(case, rounds + 1)
        print(f"| {case.label} | {seconds[case.label] * 1000:.0f} | {verdict(ratio, case.target)} | {memory:.0f} |")
    print(f"\n| Growth from {SMALL} scopes | Ratio | Target |\n|---|---:|---:|")
    for case in moves:
        print(f"| {case.label} | {verdict(seconds[case.label] / seconds[f'{case.label} at {SMALL} scopes'], 1.15)} |")
    build(tenth := folder / "tenth", scopes // 10)
    fresh = [sharing.first_command(root) for root in (tenth, large)]
    print("\n| Sharing | Measured | Target |\n|---|---:|---:|")
    print(f"| A fresh clone's first command, in seconds | {fresh[1]:.1f} | |")
    print(f"| The same, against a tenth of the events | {verdict(fresh[1] / fresh[0], 12)} |")
    for writers, rate in sharing.hub_writes_per_second(small).items() if postgres.INITDB else ():
        print(f"| Writes per second through the hub, {writers} at once | {rate:.0f} | |")


def verdict(ratio: float, target: float | None) -> str:
    return f"{ratio:.2f} | {target or ''}{' (missed)' if target and ratio > target else ''}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scopes", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=41, help="at most 58")
    parser.add_argument("--keep", type=Path, help="build the projects here, and leave them for profiling")
    options = parser.parse_args()
    os.environ["CLAUDE_CODE_SESSION_ID"] = SESSION
    for package in ("commands", "ledger", "projections"):  # as an installer would
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.keep or Path(scratch), options.scopes, options.rounds)


if __name__ == "__main__":
    main()
