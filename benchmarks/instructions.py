"""Count the instructions of everyday commands, at HEAD and at an earlier commit. This needs valgrind.

Unlike a time, the count does not depend on what else the machine is doing, so it shows a change of one percent.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.project import SESSION, build, commit_all, hook_call, name_of

SCOPES = 300
ROUNDS = 3
REPOSITORY = Path(__file__).parent.parent
HOOK_CALLS = {"an allowed hook call": None, "a hook call for a shell line": "cd src && pytest -q 2>&1 | tee out.txt"}


def install(folder: Path, commit: str) -> Path:
    """The folder of that commit's programs, installed as a user would have them."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    commit = subprocess.check_output(["git", "rev-parse", commit], cwd=REPOSITORY, text=True).strip()
    subprocess.run([*pip, f"git+{REPOSITORY.as_uri()}@{commit}"], check=True)
    return folder / "bin"


def count(root: Path, argv: list[object], stdin: bytes = b"") -> int:
    time.sleep(0.1)  # a folder that changed within the last tick of the clock is listed again
    valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={os.devnull}"]
    variables = os.environ | {"PYTHONHASHSEED": "0"}
    done = subprocess.run([*valgrind, *argv], cwd=root, input=stdin, env=variables, capture_output=True, check=True)
    return int(re.search(rb"Collected : (\d+)", done.stderr)[1])


def measure(programs: Path, root: Path) -> dict[str, float]:
    """The median of each command. Each round takes another proposed scope all the way to completed."""
    counts: dict[str, list[int]] = {}
    xledger = programs / "xledger"
    for verb in ("session:ready", "status"):  # each release fills its own caches
        subprocess.run([xledger, verb], cwd=root, capture_output=True, check=True)
    for name in (name_of(SCOPES - 1 - number) for number in range(ROUNDS)):
        steps = [["scope:promote", name], ["scope:activate", name]]
        steps += [["evidence:record", name, f"--item={item}", "--kind=test", "--pointer=p"] for item in "23"]
        for step in (*steps, ["scope:complete", name], ["next"]):
            counts.setdefault(step[0], []).append(count(root, [xledger, *step]))
        for label, command in HOOK_CALLS.items():
            hook = count(root, [programs / "xledger-hook", "--host=claude"], hook_call(root, command))
            counts.setdefault(label, []).append(hook)
    counts["the floor"] = [count(root, [programs / "python", "-c", "import click, sqlite3, orjson"])]
    return {label: statistics.median(each) for label, each in counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", help="the commit to compare with")
    commits = parser.parse_args().earlier, "HEAD"
    os.environ["CLAUDE_CODE_SESSION_ID"] = SESSION
    with tempfile.TemporaryDirectory() as scratch:
        build(project := Path(scratch, "project"), SCOPES)
        commit_all(project)
        shutil.rmtree(project / ".git" / "xledger")  # each release makes its own database, from the event files
        shutil.rmtree(project / ".deft")
        before, after = (
            measure(install(Path(scratch, f"programs{n}"), commit), shutil.copytree(project, Path(scratch, f"copy{n}")))
            for n, commit in enumerate(commits)
        )
    print(f"| Millions of instructions | {commits[0]} | HEAD | Ratio | HEAD to the floor |\n|---|---:|---:|---:|---:|")
    for label, now in after.items():
        ratios = f"{now / before[label]:.3f} | {now / after['the floor']:.2f}"
        print(f"| {label} | {before[label] / 1e6:.1f} | {now / 1e6:.1f} | {ratios} |")


if __name__ == "__main__":
    main()
