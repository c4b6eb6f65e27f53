"""How the workers and the runs of `swarm:run` stand, for `attention` and the page."""

import os
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from xledger.commands.adapters import git_worktrees
from xledger.commands.work.local import snapshots
from xledger.commands.work.project import Project
from xledger.projections.read import cards, queue

if TYPE_CHECKING:
    from xledger.ledger.swarm.heartbeats import Worker
    from xledger.ledger.swarm.runs import Run

RUNNING, DEAD, STOPPED = "running", "dead", "stopped"


def dead_workers(project: Project, now: datetime) -> Iterator[tuple["Worker", str | None]]:
    """Each stale worker, and the scope that runs in its worktree."""
    for root in (each for each in git_worktrees.roots(project.checkout) if os.path.isdir(f"{each}/.deft-scratch")):
        from xledger.ledger.swarm.heartbeats import THRESHOLD_MINUTES

        running, threshold = list(queue.running_in(project.db, root)), timedelta(minutes=THRESHOLD_MINUTES)
        stale = (each for each in workers_in(project, root, now) if each.state(now, threshold) == "stale")
        yield from ((each, running[0] if len(running) == 1 else None) for each in stale)


def workers_in(project: Project, root: str, now: datetime) -> list["Worker"]:
    """One that writes no record counts only while its story runs, since nothing else shows that it has finished."""
    from xledger.commands.adapters import worker_files

    folder, assigned = os.path.join(root, worker_files.STATUS), worker_files.assigned_id(root)
    found = worker_files.workers(folder, now)
    if assigned and not found and queue.running_in(project.db, root):
        return list(filter(None, [worker_files.worker(folder, assigned, now)]))
    return found


def runs(project: Project, as_of: str | None) -> list[tuple["Run", str]]:
    """Each run and its state. A story that has landed or been cancelled since its run stopped is shown as it is now."""
    found = []
    for run in snapshots.shared(project, "swarm"):
        from xledger.commands.services.landed import landings
        from xledger.ledger.swarm.runs import CANCELLED, LANDED

        left = [name for name, each in run["stories"].items() if each["stage"] != LANDED]
        now = cards.named(project.db, left)
        for name in landings(project, [each for each in now if now[each].status == "completed"], as_of=as_of):
            run["stories"][name] |= {"stage": LANDED, "detail": "", "fix": ""}
        for name in left:
            if name not in now or CANCELLED in (now[name].status, run["stories"][name]["stage"]):
                del run["stories"][name]
        found.append((run, STOPPED if run["stopped_at"] else DEAD if not as_of and _has_exited(run) else RUNNING))
    return found


def dead_runners(project: Project) -> list[str]:
    """Their epics. A runner that is killed records nothing, so only this shows it."""
    return [run["epic"] for run in snapshots.shared(project, "swarm") if not run["stopped_at"] and _has_exited(run)]


def _has_exited(run: "Run") -> bool:
    from xledger.commands.adapters.host_processes import has_exited
    from xledger.ledger.lease.host_sessions import Process

    return has_exited(Process(*run["process"]))
