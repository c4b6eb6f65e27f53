"""Take the example project through xledger's main job, on a scratch copy."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

XLEDGER = shutil.which("xledger", path=Path(sys.executable).parent) or "xledger"
PYTHON = "python3" if shutil.which("python3") else sys.executable


def xledger(project: Path, arguments: str, expected: int = 0) -> None:
    print(f"\n$ xledger {arguments}", flush=True)
    done = subprocess.run([XLEDGER, *shlex.split(arguments)], cwd=project, stderr=subprocess.STDOUT)
    if done.returncode != expected:
        sys.exit(f"That should have exited {expected}, not {done.returncode}.")


def briefs(project: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in project.glob("xbrief/*/*.json")}


def git(project: Path, *arguments: str) -> None:
    settings = ("-c", "user.name=demo", "-c", "user.email=demo@example.invalid", "-c", "commit.gpgSign=false")
    subprocess.run(["git", *settings, *arguments], cwd=project, check=True, capture_output=True)


def demo(project: Path) -> None:
    git(project, "init", "--initial-branch=main")
    xledger(project, "init --strict")
    xledger(project, "scope:promote cutoff")
    git(project, "add", "--all")
    git(project, "commit", "--message=Plan the cutoff")
    git(project, "switch", "--create", "cutoff")
    xledger(project, "scope:activate cutoff --actor agent:1")

    print("\n# The agent says that it is done.")
    xledger(project, "evidence:record cutoff --item late --kind test --pointer test_cutoff.py --actor agent:1")
    xledger(project, "evidence:record cutoff --item shop --kind smoke --pointer ci/run/412 --actor ci")
    xledger(project, "scope:complete cutoff --actor agent:1", expected=1)
    test = f"evidence:run cutoff --item late --actor agent:1 -- {shlex.quote(PYTHON)} -B test_cutoff.py"
    xledger(project, test, expected=1)

    print("\n# The agent does the work.")
    code = project / "cutoff.py"
    code.write_text(code.read_text().replace("time(21, 0)", "time(20, 0)"))
    xledger(project, test)
    xledger(project, """review:record cutoff --report '{"blocking": 0}' --actor agent:2""")
    xledger(project, "scope:complete cutoff --actor agent:1")
    xledger(project, "scope:proof cutoff")
    xledger(project, "check")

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
