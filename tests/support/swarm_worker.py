"""A stand-in for the agents of a swarm. A story's script lists what goes wrong, as `PHASE:MISHAP`, each once."""

import fcntl
import json
import os
import signal
import sys
import time
from pathlib import Path

folder, phase = Path(sys.argv[1]), os.environ["XLEDGER_PHASE"]
story = os.environ["XLEDGER_SCOPE"][11:]


def note(what):
    with open(folder / "calls", "a") as calls:
        calls.write(f"{story} {phase} {what}\n")


lock = open(folder / f"{story}.lock", "w")  # noqa: SIM115 (it is held until this process ends)
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
except OSError:
    note("TWICE")
    sys.exit(1)
script = json.loads((folder / "script.json").read_text())
due = [each.partition(":")[2] for each in script.get(story, ()) if each.startswith(f"{phase}:")]
done = (folder / "calls").read_text().count(f"{story} {phase} ") if (folder / "calls").exists() else 0
mishap = due[done] if done < len(due) else "ok"
note(mishap)

if mishap in ("killed", "hangs"):
    Path(f"{story}.txt").write_text("Half done\n")
    if mishap == "killed":
        os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(600)
if phase != "review" and mishap != "idle":
    with open(f"{story}.txt", "a") as work:
        work.write(f"{phase} beside {' '.join(sorted(path.stem for path in Path().glob('*.txt')))}\n")
if mishap == "strays":
    Path("../above.md").write_text(story)
if mishap == "leaks":
    Path(".env").write_text("KEY=1")
elif phase == "build":
    Path(".env").unlink(missing_ok=True)
findings = [f"api|{story}.txt|It is wrong"] * (mishap == "fails")
verdict = {"blocking": len(findings), "blocking_items": findings, "unreviewed": []}
report = verdict if phase == "review" else {"surfaces": {"api": "ok"}}
Path(os.environ["XLEDGER_REPORT"]).write_text(json.dumps({"phase": phase, **report}))
