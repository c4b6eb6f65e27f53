"""One scope with very many criteria, events or merges, beside one with a tenth as many."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.project import commit_all, git, run
from benchmarks.timing import Case, Row, medians, program
from xledger.commands.adapters.caller import caller_at
from xledger.commands.work.write import write
from xledger.ledger.scope import edits, evidence

SIZES = {"criteria": 500, "events": 2000, "merges": 500}


def measure(folder: Path, rounds: int) -> Iterator[Row]:
    xledger, verbs = program("xledger"), ("scope:block", "scope:unblock")
    for kind, size in SIZES.items():
        roots = [build(folder / f"{kind}-{count}", kind, count) for count in (size, size // 10)]
        for label, argv, target in (
            ("a transition", lambda number: [xledger, verbs[number % 2], "large"], 2),
            ("scope:show", lambda _: [xledger, "scope:show", "large"], 10),
        ):
            slow, quick = medians([Case(root.name, root, argv) for root in roots], rounds).values()
            yield Row(f"{label}, one scope with {size:,} {kind}", slow, slow / quick, f"{size // 10} {kind}", target)


def build(root: Path, kind: str, count: int) -> Path:
    """Every criterion has evidence, and every event its own file. A merge joins an edit and a piece of evidence."""
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    git(root, "init")
    run(root, "init")
    items = count if kind == "criteria" else 3
    run(root, "scope:create", "--title=large", *(f"--item=Case {n} is covered by a test" for n in range(items)))
    run(root, "scope:promote", "large")
    run(root, "scope:activate", "large")
    [name] = (path.name.partition(".")[0] for path in root.glob("xbrief/active/*.json"))
    with write(caller_at(str(root), print), "ledger:record") as work:
        work.briefs.record_edits(name)
        stream = work.stream(name)
        for number in range(count):
            scope, heads = stream.state, stream.heads
            payloads = evidence.record(scope, str(1 + number % items), "test", f"ci/run/{number}")
            if kind == "merges":
                brief = scope.brief.draft()
                brief.plan["narratives"] = {"Notes": f"Round {number}"}
                payloads.append(edits.edit(scope.place, scope.status, brief))
            for payload in payloads:
                work.add(name, payload, work.author._replace(command=os.urandom(16).hex()), heads)
        work.briefs.catch_up(name, stream.heads)
    commit_all(root)
    return root
