"""Which workers are alive."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from xledger.commands.adapters import clock, git_worktrees, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.reports import swarms
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import service
from xledger.commands.work.open import read
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.swarm import cohorts, heartbeats, stories
from xledger.ledger.swarm.heartbeats import Worker


class Sweep(NamedTuple):
    folders: list[str]
    minutes: float
    now: datetime
    workers: list[Worker]
    errors: list[str]
    required: Sequence[str] = ()

    def state(self, worker: Worker) -> str:
        return worker.state(self.now, timedelta(minutes=self.minutes))

    def in_state(self, *states: str) -> list[str]:
        return [each.id for each in self.workers if self.state(each) in states]

    @property
    def lost(self) -> list[str]:
        """Those of the required workers that are missing, stale or malformed. With none required, of all."""
        if not self.required:
            return self.in_state("stale", "malformed")
        return [each for each in self.required if each not in self.in_state("alive", "ended")]

    def as_json(self) -> Object:
        threshold = timedelta(minutes=self.minutes)
        sweep = {
            "scratch_dirs": self.folders,
            "threshold_minutes": self.minutes,
            "stale_count": len(self.in_state("stale")),
            "malformed_count": len(self.in_state("malformed")),
            "sweep_errors": self.errors,
        }
        return {
            "all_ok": not self.lost,
            "redispatch_ok": bool(self.lost),
            "required_agents": list(self.required),
            "missing_or_stale_agents": self.lost,
            "sweep": sweep,
            "records": [each.as_json(self.now, threshold) for each in self.workers],
        }


@service
def sweep(caller: Caller, given: Sequence[str], minutes: float, required: Sequence[str] = ()) -> Sweep:
    """With no folder given, that of every worktree is read."""
    if not 0 < minutes < 10**8:
        raise BadUsage(
            "bad-usage", "--threshold-minutes must be above 0, and below 100,000,000.", "Leave it out for 30."
        )
    required = agent_ids(caller, required)
    folders, now = folders_of(caller.checkout, given, worker_files.STATUS), clock.now()
    errors = [f"there is no folder {each}" for each in folders if not os.path.isdir(each)]
    workers = [each for folder in folders for each in _workers_in(caller, folder, now, required)]
    if errors and not workers:
        raise BadUsage("no-scratch-dir", f"No worker can be judged: {errors[0]}.", "Check --scratch-dir.")
    return Sweep(folders, minutes, now, workers, errors, required)


def _workers_in(caller: Caller, folder: str, now: datetime, wanted: Sequence[str] = ()) -> list[Worker]:
    """Those with a record, and any that is wanted and known only to the hook."""
    found, root = worker_files.workers(folder, now), os.path.dirname(os.path.dirname(folder))
    if not found and worker_files.assigned_id(root):
        with read(caller) as project:
            found = swarms.workers_in(project, root, now)
    unrecorded = [each for each in wanted if each not in {worker.id for worker in found}]
    return [*found, *filter(None, (worker_files.worker(folder, each, now) for each in unrecorded))]


def folders_of(checkout: Checkout, given: Sequence[str], inner: str) -> list[str]:
    if given:
        return list(dict.fromkeys(os.path.normpath(checkout.full(each)) for each in given))
    every = (os.path.normpath(os.path.join(root, inner)) for root in git_worktrees.roots(checkout))
    return list(filter(os.path.isdir, every)) or [os.path.normpath(checkout.full(inner))]


def agent_ids(caller: Caller, given: Sequence[str]) -> list[str]:
    """A worker that was launched for a story may also be named in any way that the story can."""
    if unusable := [each for each in given if not heartbeats.is_usable_id(each)]:
        fix = "Use letters, digits, dots, dashes and underscores."
        raise BadUsage("bad-usage", f"{unusable[0][:80]!a} is not an agent's id.", fix)
    roots, now = list(git_worktrees.roots(caller.checkout)), clock.now()
    launched = set(filter(None, map(worker_files.assigned_id, roots)))

    def id_of(name: str) -> str:
        is_known = any(worker_files.worker(os.path.join(each, worker_files.STATUS), name, now) for each in roots)
        if is_known or name in launched or not launched:
            return name
        with suppress(LedgerError), read(caller) as project:
            if scope := project.stream(resolve(project, name)).state:
                return min({cohorts.safe(stories.id_of(scope)), cohorts.safe(scope.name)} & launched, default=name)
        return name

    return list(map(id_of, given))
