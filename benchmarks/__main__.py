"""Print one table of every speed target, beside what this machine measures."""

import argparse
import compileall
import os
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import xledger
from benchmarks import (
    branches,
    first_release,
    hub,
    instructions,
    large_scope,
    one_change,
    page,
    peers,
    real_briefs,
    replay,
    serving,
    whole_ledger,
)
from benchmarks.project import SESSION, build, cache_issues, commit_all, hook_call, name_of, run
from benchmarks.timing import FLOOR, Case, Row, medians, megabytes, program
from tests.support import postgres

SMALL = 300
XLEDGER = program("xledger")
PARTS = ("instructions", "verbs", "peers", "replay", "whole", "change", "large", "hub", "lead", "branches")


def everyday(root: Path, scopes: int) -> list[Case]:
    """Each round takes another proposed scope through both transitions."""
    hook = [program("xledger-hook"), "--host", "claude"]
    return [
        *(
            Case(verb, root, lambda n, verb=verb: [XLEDGER, verb, name_of(scopes - 1 - n)], 1.45)
            for verb in ("scope:promote", "scope:activate")
        ),
        Case("the hook, on an allowed write", root, lambda _: hook, 0.85, hook_call(root), silent=True),
        Case(
            "the hook, on a call that writes nothing",
            root,
            lambda _: hook,
            0.55,
            hook_call(root, "git status | head"),
            silent=True,
        ),
    ]


def fixed(root: Path, target: float | None, *args: str) -> Case:
    return Case(" ".join(args), root, lambda _: [XLEDGER, *args], target)


class Bench:
    def __init__(self, folder: Path, scopes: int, rounds: int) -> None:
        self.folder, self.scopes, self.rounds = folder, scopes, rounds

    def project(self, scopes: int) -> Path:
        """One that was kept gets back the proposed scopes that the last run used, and a fresh session."""
        root = self.folder / f"scopes-{scopes}"
        if not root.exists():
            build(root, scopes)
        run(root, "session:ready")
        for name in (path.name.partition(".")[0] for path in root.glob("xbrief/active/*.json")):
            if name >= name_of(scopes - 60):
                run(root, "scope:cancel", name)
                run(root, "scope:restore", name)
        return root

    def timed(self, cases: list[Case], rounds: int | None = None) -> dict[str, float]:
        return medians([Case("the floor", self.folder, lambda _: FLOOR), *cases], rounds or self.rounds)

    def instructions(self) -> Iterator[Row]:
        if not shutil.which("valgrind"):
            return print("valgrind is missing, so no instructions are counted.", file=sys.stderr)
        cases = everyday(self.project(SMALL), SMALL)
        self.timed(cases, 1)  # which fills the caches
        floor = instructions.millions(Case("the floor", self.folder, lambda _: FLOOR), range(1))
        yield Row("the floor, in instructions", floor, unit="M")
        for case in cases:
            count = instructions.millions(case, range(2, 5))
            yield Row(f"{case.label}, in instructions", count, count / floor, "the floor", case.target, unit="M")

    def verbs(self) -> Iterator[Row]:
        large, small = self.project(self.scopes), self.project(SMALL)
        cache_issues(large, self.scopes)
        promote, activate, *hooks = everyday(large, self.scopes)
        listing = fixed(large, None, "scope:list", "--status=running", "--limit=50")
        own = [promote._replace(target=None), activate._replace(target=None), *hooks, listing]
        own += [fixed(large, 2, "next"), fixed(large, 2, "lifecycle:stats")]
        own += [fixed(large, 3.5, "roadmap:render"), fixed(large, 2, "value:show")]
        own += [fixed(large, 3, "session:start", "--rearm"), fixed(large, 2.5, "triage:queue")]
        few = everyday(small, SMALL)[0]._replace(label="few")
        theirs = list(peers.cases(self.folder, self.scopes, peers.taskwarrior))
        seconds = self.timed([*own, few, *theirs])
        yield Row("the floor", floor := seconds["the floor"])
        for case in own:
            memory = megabytes(case, self.rounds + 1)
            yield Row(
                case.label, seconds[case.label], seconds[case.label] / floor, "the floor", case.target, memory, 80
            )
        yield Row(
            promote.label, seconds[promote.label], seconds[promote.label] / seconds["few"], f"{SMALL} scopes", 1.15
        )
        for case, other in zip((activate, listing), theirs, strict=False):
            beside = f"{other.label}, {seconds[other.label] * 1000:.0f} ms"
            yield Row(case.label, seconds[case.label], seconds[case.label] / seconds[other.label], beside, 1)
        warm = serving.transition_seconds(large, self.scopes, self.rounds)
        yield Row("a warm MCP transition", warm, warm / floor, "the floor", 0.25)

    def whole(self) -> Iterator[Row]:
        if not real_briefs.SOURCE.is_dir():
            return print(f"There are no real briefs in {real_briefs.SOURCE}.", file=sys.stderr)
        if not (source := self.folder / f"real-{self.scopes}").exists():
            real_briefs.build(source, self.scopes)
        yield from whole_ledger.measure(source, first_release.programs(self.folder), 3)

    def change(self) -> Iterator[Row]:
        return one_change.measure(self.project(self.scopes), self.project(SMALL), self.rounds)

    def large(self) -> Iterator[Row]:
        return large_scope.measure(self.folder, self.rounds)

    def hub(self) -> Iterator[Row]:
        if not postgres.INITDB:
            return print("PostgreSQL is missing, so the hub is not measured.", file=sys.stderr)
        yield from hub.measure(self.project(SMALL), first_release.programs(self.folder), 3)

    def lead(self) -> Iterator[Row]:
        large, small = self.project(self.scopes), self.project(SMALL)
        commit_all(large)  # so that git is asked what has landed
        commit_all(small)
        searches = (f"latency {self.scopes // 2 + 321}", "budget regression")
        cases = [fixed(large, 2, "attention"), fixed(large, 2, "scope:list", "--text", searches[0])]
        cases += [fixed(large, 2, "scope:list", "--text", searches[1], "--limit", "50")]
        run(large, "ledger:rebuild")  # which forgets the known findings
        started = time.perf_counter()
        run(large, "attention")
        yield Row("the first attention, which audits everything", time.perf_counter() - started)
        seconds = self.timed(cases)
        yield Row("the floor, beside the next three", floor := seconds["the floor"])
        for case in cases:
            yield Row(case.label, seconds[case.label], seconds[case.label] / floor, "the floor", 2, megabytes(case, 0))
        yield from page.measure(large, small, self.rounds)

    def branches(self) -> Iterator[Row]:
        def cases(root: Path) -> list[Case]:
            promote, _, write, _ = everyday(root, SMALL)
            return [promote, write, fixed(root, None, "scope:list", "--limit", "50")]

        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            yield from branches.measure(branches.projects(Path(scratch), SMALL), cases, self.rounds)

    def peers(self) -> Iterator[Row]:
        cases = list(peers.cases(self.folder, self.scopes, peers.backlog, peers.eventsourcing))
        seconds = self.timed(cases, 3)
        for case in cases:
            yield Row(case.label, seconds[case.label], seconds[case.label] / seconds["the floor"], "the floor")

    def replay(self) -> Iterator[Row]:
        return replay.measure(self.folder / "log", self.scopes * 10, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--scopes", type=int, default=10_000, help="replay takes ten times as many")
    parser.add_argument("--rounds", type=int, default=21, help="at most 58")
    parser.add_argument("--keep", type=Path, help="build the projects here, or use those that are here")
    options = parser.parse_args()
    os.environ["CLAUDE_CODE_SESSION_ID"] = SESSION
    compileall.compile_dir(Path(xledger.__file__).parent, quiet=1)  # as an installer would
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores.\n")
    print("| Work | Cost | Ratio | To | At most | MB |\n|---|---:|---:|---|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.keep or Path(scratch), options.scopes, options.rounds)
        for part in options.parts:
            for row in getattr(bench, part)():
                print(row, flush=True)


if __name__ == "__main__":
    main()
