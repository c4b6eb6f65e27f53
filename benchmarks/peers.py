"""Other tools on like work: one change of status, and a list of the work in progress. Each is left out if absent."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from uuid import UUID

from benchmarks.timing import Case

_EVENTSOURCING = """
import sys
from uuid import UUID
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

class Item(Aggregate):
    def __init__(self, number):
        self.status = "proposed"

    @staticmethod
    def create_id(number):
        return UUID(int=number)

    @event("Moved")
    def move(self, status):
        self.status = status

app = Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": "items.db"})
if sys.argv[1] == "fill":
    for item in (items := [Item(number) for number in range(int(sys.argv[2]))]):
        for step in range(9):
            item.move(str(step))
    app.save(*items)
else:
    (item := app.repository.get(UUID(int=int(sys.argv[2])))).move("active")
    app.save(item)
"""


def cases(folder: Path, items: int, *tools: Callable) -> Iterator[Case]:
    for tool in tools:
        shutil.rmtree(root := folder / f"{tool.__name__}-{items}", ignore_errors=True)
        root.mkdir()
        yield from (Case(label, root, argv) for label, argv in tool(root, items))


def _do(root: Path, *argv: str, stdin: str = "") -> None:
    subprocess.run(argv, cwd=root, input=stdin, text=True, check=True, capture_output=True)


def backlog(root: Path, items: int):
    if program := shutil.which("backlog"):
        _do(root, "git", "init")
        _do(root, program, "init", "bench", "--defaults", "--integration-mode", "none")
        for n in range(1, items + 1):
            front = f"id: TASK-{n}\ntitle: Item {n}\nstatus: To Do\ncreated_date: '2026-01-01'"
            (root / f"backlog/tasks/task-{n} - Item-{n}.md").write_text(
                f"---\n{front}\n---\n\n## Description\n\nWords.\n"
            )
        yield "Backlog.md: change a status", lambda n: [program, "task", "edit", str(n + 1), "-s", "In Progress"]
        yield "Backlog.md: list", lambda n: [program, "task", "list", "-s", "In Progress", "--plain"]


def taskwarrior(root: Path, items: int):
    if (program := shutil.which("task")) and b"Task version" not in subprocess.check_output([program, "--version"]):
        (root / "rc").write_text(f"data.location={root}\nconfirmation=off\nverbose=nothing\n")
        task = [program, f"rc:{root / 'rc'}"]
        listed = [{"uuid": str(UUID(int=n + 1)), "description": f"Item {n}", "status": "pending"} for n in range(items)]
        _do(root, *task, "import", "-", stdin=json.dumps(listed))
        yield "Taskwarrior: change a status", lambda n: [*task, str(n + 1), "start"]
        yield "Taskwarrior: list", lambda n: [*task, "active"]


def eventsourcing(root: Path, items: int):
    (root / "items.py").write_text(_EVENTSOURCING)
    _do(root, sys.executable, "items.py", "fill", str(items))
    yield "`eventsourcing`: change a status", lambda n: [sys.executable, "items.py", "move", str(n)]
