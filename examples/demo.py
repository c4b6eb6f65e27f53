"""Take the example project through xledger's main job, on a scratch copy."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

XLEDGER = shutil.which("xledger", path=Path(sys.executable).parent) or "xledger"


def xledger(project: Path, arguments: str, expected: int = 0) -> None:
    print(f"\n$ xledger {arguments}", flush=True)
    done = subprocess.run([XLEDGER, *shlex.split(arguments), f"--project-root={project}"], stderr=subprocess.STDOUT)
    if done.returncode != expected:
        sys.exit(f"That should have exited {expected}, not {done.returncode}.")


def briefs(project: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in project.glob("xbrief/*/*.json")}


def demo(project: Path) -> None:
    xledger(project, "init")
    xledger(project, "scope:promote cutoff")
    xledger(project, "scope:activate cutoff --actor agent:1")
    xledger(project, "scope:complete cutoff --actor agent:1", expected=1)
    xledger(project, "evidence:record cutoff --item late --kind test --pointer tests/test_cutoff.py --actor agent:1")
    xledger(project, "evidence:record cutoff --item shop --kind smoke --pointer ci/run/412 --actor agent:1")
    xledger(project, "scope:complete cutoff --actor agent:1")
    xledger(project, "scope:show cutoff")

    before = briefs(project)
    print("\n$ rm -r xbrief/*/")
    for folder in project.glob("xbrief/*/"):
        shutil.rmtree(folder)
    xledger(project, "ledger:rebuild")
    if briefs(project) != before:
        sys.exit("The rebuilt briefs differ.")
    print(f"All {len(before)} briefs are back, byte for byte.")

    xledger(project, "lifecycle:stats")
    xledger(project, "ledger:verify")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        demo(Path(shutil.copytree(Path(__file__).parent / "bakery", Path(scratch) / "bakery")))
