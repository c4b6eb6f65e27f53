"""Print one table of every speed target, beside what this machine measures."""

import argparse
import compileall
import os
import platform
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import xledger
from benchmarks import branches, page, peers, replay, serving, sharing
from benchmarks.project import SESSION, build, cache_issues, commit_all, hook_call, name_of, run
from benchmarks.timing import FLOOR, Case, Row, medians, megabytes, program
from tests.support import postgres

SMALL = 300
XLEDGER = program("xledger")
PARTS = ("verbs", "lead", "scale", "branches", "peers", "sharing", "replay")


def everyday(root: Path, scopes: int, *, targets: bool = False) -> list[Case]:
    """Each round takes another proposed scope through both transitions."""
    hook = [program("xledger-hook"), "--host", "claude"]
    found = [
        *(
            Case(verb, root, lambda n, verb=verb: [XLEDGER, verb, name_of(scopes - 1 - n)], 1.75)
            for verb in ("scope:promote", "scope:activate")
        ),
        Case("an allowed hook call", root, lambda _: hook, 1.2, hook_call(root), silent=True),
        fixed(root, 2, "next"),
    ]
    return (
        found if targets else [each._replace(label=f"{each.label}, {scopes:,} scopes", target=None) for each in found]
    )


def fixed(root: Path, target: float, *args: str) -> Case:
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

    def verbs(self) -> Iterator[Row]:
        large, small = self.project(self.scopes), self.project(SMALL)
        cache_issues(large, self.scopes)
        own, few = everyday(large, self.scopes, targets=True), everyday(small, SMALL)[:2]
        own += [fixed(large, 2, "lifecycle:stats"), fixed(large, 2, "scope:list", "--limit", "50")]
        own += [fixed(large, 3.5, "roadmap:render"), fixed(large, 2, "value:show")]
        own += [fixed(large, 3, "session:start", "--rearm"), fixed(large, 2.5, "triage:queue")]
        seconds = self.timed(own + few)
        floor = seconds["the floor"]
        yield Row("the floor", floor)
        for case in own:
            memory = megabytes(case, self.rounds + 1)
            yield Row(case.label, seconds[case.label], seconds[case.label] / floor, "the floor", case.target, memory)
        warm = serving.transition_seconds(large, self.scopes, self.rounds)
        yield Row("a warm MCP transition", warm, warm / floor, "the floor", 0.25)
        for case, other in zip(own, few, strict=False):
            yield Row(
                case.label, seconds[case.label], seconds[case.label] / seconds[other.label], f"{SMALL} scopes", 1.15
            )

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
        yield Row("the floor", floor := seconds["the floor"])
        for case in cases:
            yield Row(case.label, seconds[case.label], seconds[case.label] / floor, "the floor", 2, megabytes(case, 0))
        yield from page.measure(large, small, self.rounds)

    def scale(self) -> Iterator[Row]:
        many, few = (everyday(self.project(scopes), scopes) for scopes in (self.scopes * 10, SMALL))
        seconds = self.timed(many + few)
        for case, other in zip(many, few, strict=True):
            yield Row(
                case.label, seconds[case.label], seconds[case.label] / seconds[other.label], f"{SMALL} scopes", 1.25
            )

    def branches(self) -> Iterator[Row]:
        def cases(root: Path) -> list[Case]:
            reads = [fixed(root, 2, "scope:list", "--limit", "50"), fixed(root, 2, "scope:show", name_of(0))]
            return everyday(root, SMALL, targets=True) + reads

        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            yield from branches.measure(branches.projects(Path(scratch), SMALL), cases, self.rounds)

    def peers(self) -> Iterator[Row]:
        cases = [case for items in (SMALL, self.scopes) for case in peers.cases(self.folder, items)]
        seconds = self.timed(cases, 3)
        for case in sorted(cases, key=lambda each: each.label.partition(",")[0]):
            yield Row(case.label, seconds[case.label], seconds[case.label] / seconds["the floor"], "the floor")

    def sharing(self) -> Iterator[Row]:
        tenth, whole = (sharing.first_command(self.project(scopes)) for scopes in (self.scopes // 10, self.scopes))
        yield Row("a fresh clone's first command", whole, whole / tenth, "a tenth of the events", 12)
        for writers, rate in sharing.hub_writes_per_second(self.project(SMALL)).items() if postgres.INITDB else ():
            yield Row(f"a write through the hub, {writers} at once ({rate:.0f} a second)", 1 / rate)

    def replay(self) -> Iterator[Row]:
        return replay.measure(self.folder / "log", self.scopes * 10, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--scopes", type=int, default=10_000, help="scale and replay take ten times as many")
    parser.add_argument("--rounds", type=int, default=21, help="at most 58")
    parser.add_argument("--keep", type=Path, help="build the projects here, or use those that are here")
    options = parser.parse_args()
    os.environ["CLAUDE_CODE_SESSION_ID"] = SESSION
    compileall.compile_dir(Path(xledger.__file__).parent, quiet=1)  # as an installer would
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores.\n")
    print("| Work | ms | Ratio | To | At most | MB |\n|---|---:|---:|---|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.keep or Path(scratch), options.scopes, options.rounds)
        for part in options.parts:
            for row in getattr(bench, part)():
                print(row, flush=True)


if __name__ == "__main__":
    main()
