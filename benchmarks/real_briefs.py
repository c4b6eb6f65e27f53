"""A large tree of real briefs, made by repeating those of a real project under new names."""

import shutil
import subprocess
from itertools import cycle, islice
from pathlib import Path

from benchmarks.project import commit_all
from tests.support.world import DATA

SOURCE = DATA / "directive-project" / "vbrief"


def build(root: Path, count: int) -> None:
    """A git project with that many briefs, committed, and no ledger. Each copy's links stay among its own briefs."""
    originals = sorted(SOURCE.glob("*/*.vbrief.json"))
    for number, original in enumerate(islice(cycle(originals), count)):
        ending = f"-copy-{number // len(originals)}.vbrief.json"
        path = root / "vbrief" / original.parent.name / original.name.replace(".vbrief.json", ending)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(original.read_bytes().replace(b".vbrief.json", ending.encode()))
    shutil.copy(SOURCE / "PROJECT-DEFINITION.vbrief.json", root / "vbrief")
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", root], check=True)
    commit_all(root)
