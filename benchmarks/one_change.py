"""What CI runs for each pull request, in a large project and in a small one."""

import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from benchmarks.project import commit_all, git, run
from benchmarks.timing import Case, Row, medians, once, program

TARGET = 1.5


def measure(large: Path, small: Path, rounds: int) -> Iterator[Row]:
    """The projects are copied, and committed."""
    roots = [_copy(each) for each in (large, small)]
    since = datetime.now(UTC).isoformat()
    times = [[_check_a_story(root, number) for root in roots] for number in range(6)]
    slow, quick = (median(seconds for seconds, _ in each) for each in zip(*times[1:], strict=True))
    yield Row("the first check with a database, which reads everything", *times[0][0][:1], megabytes=times[0][0][1])
    yield Row("check on one story", slow, slow / quick, "300 scopes", TARGET, times[-1][0][1])
    audit = [program("xledger"), "ledger:audit", "--since", since]
    slow, quick = medians([Case(root.name, root, lambda _: audit) for root in roots], rounds).values()
    yield Row("ledger:audit --since, over those six stories", slow, slow / quick, "300 scopes", TARGET)


def _copy(source: Path) -> Path:
    shutil.rmtree(root := source.with_name(f"{source.name}-changed"), ignore_errors=True)
    shutil.copytree(source, root)
    commit_all(root)
    git(root, "branch", "-M", "main")
    run(root, "session:ready")
    return root


def _check_a_story(root: Path, number: int) -> tuple[float, float]:
    """Each story is squashed into main afterwards, so the next check has another base."""
    git(root, "switch", "--create", name := f"story-{number}")
    run(root, "scope:create", f"--title={name}", "--item=It works", "--check=git --version")
    run(root, "scope:promote", name)
    run(root, "scope:activate", name)
    (root / f"{name}.py").write_text("pass\n")
    run(root, "evidence:run", name)
    run(root, "scope:complete", name)
    commit_all(root)
    found = once(root, [program("xledger"), "check", "--base-ref=main"])
    git(root, "switch", "main")
    git(root, "merge", "--squash", name)
    commit_all(root)
    return found
