"""Whether whoever holds a scope is still at work, as far as this machine can tell."""

import os
from datetime import datetime, timedelta
from functools import cached_property

import orjson

from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.work.local import snapshots
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.lease import gate
from xledger.ledger.lease.gate import Lease
from xledger.ledger.lease.owners import labelled
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Holder
from xledger.ledger.store import log, origins
from xledger.ledger.times import EPOCH, before, exact
from xledger.projections.read import verdicts
from xledger.projections.read.cards import Card

LIVE, DEAD, UNKNOWN = "live", "dead", "unknown"
PENDING_DAYS = 45
"""How long accepted work may wait before it is stale. `scope:demote --batch` has the same default."""


class Liveness(NamedTuple):
    state: str
    cause: str = ""
    """Why it counts as dead."""


def label_of(holder: Holder) -> str:
    return labelled(holder.actor or holder.session or "someone")


class Holders:
    """Judged `by_record_alone`, as for the past or as a fresh clone would, no holder is live or dead."""

    def __init__(self, project: Project, now: datetime, *, by_record_alone: bool = False) -> None:
        self._project, self._now, self._is_by_record = project, now, by_record_alone
        self._known: dict[Holder, Liveness] = {}

    def liveness(self, holder: Holder | None) -> Liveness:
        if holder is None or self._is_by_record:
            return Liveness(UNKNOWN)
        if holder not in self._known:
            self._known[holder] = self._find(holder)
        return self._known[holder]

    def idle_seconds(self, card: Card) -> float | None:
        """How long there has been no sign of work. None for a brief that was adopted with no date at all."""
        last = datetime.fromisoformat(max(card.worked_at, verdicts.worked_at(self._project.db, card.first_name)))
        return None if last == EPOCH else max(0.0, (self._now - last).total_seconds())

    @cached_property
    def stale_before(self) -> dict[str, str]:
        """By folder."""
        days = {"active": policy(self._project)["staleAfterDays"], "pending": PENDING_DAYS}
        return {folder: exact(before(self._now, timedelta(days=count))) for folder, count in days.items()}

    def is_stale(self, card: Card) -> bool:
        if card.folder not in IN_PROGRESS or card.worked_at >= (limit := self.stale_before[card.folder]):
            return False
        is_idle = verdicts.worked_at(self._project.db, card.first_name) < limit
        return is_idle and self.liveness(card.holder).state != LIVE

    def _find(self, holder: Holder) -> Liveness:
        if holder.worktree and not os.path.isdir(holder.worktree) and self._is_on_this_machine(holder.worktree):
            return Liveness(DEAD, f"the worktree {holder.worktree} is gone")
        if not (session := holder.session):
            return Liveness(UNKNOWN)
        if NotedSessions(self._project.checkout).get(session):
            from xledger.commands.work.local.host_liveness import has_left

            if has_left(self._project.checkout, session):
                return Liveness(DEAD, "its session has ended")
        if any(gate.stands_behind(each, session, holder.worktree, self._now) for each in self._leases.values()):
            return Liveness(LIVE)
        return self._without_a_lease(session, self._leases.get(holder.worktree))

    def _without_a_lease(self, session: str, lease: Lease | None) -> Liveness:
        """A host that still runs may only be waiting for its user, so its lease running out proves nothing."""
        noted = NotedSessions(self._project.checkout).get(session)
        if (noted and noted.process) or not self._let_its_lease_go(session):
            return Liveness(UNKNOWN)
        if lease and gate.role(lease, session, self._now) == "owner" and "released_at" not in lease:
            return Liveness(DEAD, "its lease has run out")
        return Liveness(DEAD, "its lease has ended")

    def _let_its_lease_go(self, session: str) -> bool:
        """Whether it has had a lease, and the last was not stolen. Else a steal could make any holder look dead."""
        from xledger.ledger.lease.events import Granted, Stolen

        claims = log.of_types_under(self._project.db, f"lease/{self._project.instance}", (Granted.TYPE, Stolen.TYPE))
        for event in claims:
            claim = orjson.loads(event.data or b"{}")
            if session in (claim.get("owner"), (claim.get("previous") or {}).get("session_id")):
                return bool(claim.get("owner") == session)
        return False

    def _is_on_this_machine(self, worktree: str) -> bool:
        """A folder on a teammate's machine is not here either, but that says nothing about the work in it."""
        return worktree in self._leases or worktree in self._worktrees

    @cached_property
    def _worktrees(self) -> set[str | None]:
        return {each.worktree for each in origins.every(self._project.db).values()}

    @cached_property
    def _leases(self) -> dict[str, Lease]:
        return {each["worktree_path"]: each for each in snapshots.latest_of_each_checkout(self._project, "lease")}
