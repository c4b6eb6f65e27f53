"""Everyday commands beside many branches and worktrees, and after those have been deleted."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.project import FIRST_OPEN, build, commit_all, git, name_of, run
from benchmarks.timing import Case, Row, medians

BRANCHES, WORKTREES = 50, 20
TARGET = 1.15
ALONE, BUSY, DELETED = "one branch", f"{BRANCHES} branches and {WORKTREES} worktrees", f"{BRANCHES} deleted branches"


def projects(folder: Path, scopes: int) -> dict[str, Path]:
    """Three copies of one project, each with the same files on main."""
    build(source := folder / "source", scopes)
    run(source, "occupancy:release")
    commit_all(source)
    git(source, "branch", "-M", "main")
    git(source, "clone", "--bare", ".", folder / "origin")
    git(source, "remote", "add", "origin", folder / "origin")
    git(source, "fetch", "origin")
    roots = {
        label: shutil.copytree(source, folder / f"copy-{n}" / "main") for n, label in enumerate((ALONE, BUSY, DELETED))
    }
    add_branches(roots[BUSY], scopes)
    for worktree in add_branches(roots[DELETED], scopes):
        git(roots[DELETED], "worktree", "remove", "--force", worktree)
    git(roots[DELETED], "branch", "-D", *(f"work-{number}" for number in range(BRANCHES)))
    for root in roots.values():
        run(root, "session:ready")
        run(root, "status")
    return roots


def add_branches(root: Path, scopes: int) -> list[Path]:
    """Each branch starts a scope of its own, and adds evidence to one that main has. Returns the worktrees."""
    worktrees = [root.with_name(f"tree-{number}") for number in range(WORKTREES)]
    for worktree in worktrees:
        git(root, "worktree", "add", "--detach", worktree)
    for number in range(BRANCHES):
        worktree, title = worktrees[number % WORKTREES], f"unlanded-{number:02d}"
        git(worktree, "switch", "--create", f"work-{number}", "main")
        run(worktree, "scope:create", f"--title={title}", "--item=It works")
        run(worktree, "scope:promote", title)
        run(worktree, "scope:activate", title)
        active = name_of(int(scopes * FIRST_OPEN) + number % (scopes // 10))
        run(worktree, "evidence:record", active, "--item=2", "--kind=test", f"--pointer={title}")
        commit_all(worktree)
    return worktrees


def measure(roots: dict[str, Path], cases_in: Callable[[Path], list[Case]], rounds: int) -> Iterator[Row]:
    cases = {
        (case.label, where): case._replace(label=f"{case.label}, {where}")
        for where, root in roots.items()
        for case in cases_in(root)
    }
    seconds = medians(list(cases.values()), rounds)
    for verb in dict.fromkeys(verb for verb, _ in cases):
        alone = cases[verb, ALONE].label
        for label in (cases[verb, where].label for where in (BUSY, DELETED)):
            yield Row(label, seconds[label], seconds[label] / seconds[alone], ALONE, TARGET)
