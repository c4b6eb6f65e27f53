"""The gates of one worktree, in the order that an act meets them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from xledger.commands.adapters import clock
from xledger.commands.hook.protocol import HostCall
from xledger.commands.services.sessions.running import running_scopes, why_stopped
from xledger.commands.work.local import leases, snapshots
from xledger.commands.work.policy import guarding, policy
from xledger.commands.work.project import Project
from xledger.ledger.errors import LedgerError, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import matches_any
from xledger.ledger.lease import gate
from xledger.ledger.tool_guard import fence, postures
from xledger.ledger.tool_guard.tool_calls import Act

if TYPE_CHECKING:
    from xledger.commands.work.changes import Changes


class Gates:
    def __init__(self, project: Project, call: HostCall, tool: str, given: Object, owner: str) -> None:
        self.project = project
        self.host = "cursor" if call.is_cursor else call.host
        self.tool = tool
        self.given = given
        self.owner = owner
        self.now = clock.now()
        self.stance = postures.stance(os.environ, call.fields)
        self.lease = leases.current(project)
        self._under_uat: list[Act] = []
        self._is_back = False
        """Whether the caller's ritual is fresh but its lease has run out, as after a pause."""

    @cached_property
    def policy(self) -> dict[str, Any]:
        return policy(self.project)

    def judge(self, acts: list[Act]) -> str:
        """Raises the first refusal. Returns a warning for the agent, if there is one."""
        if acts and not self.policy["hostHooks"][self.host]:
            return ""
        try:
            for act in acts:
                {"write": self._write, "spawn": self._spawn}.get(act.kind, self._operate)(act)
            warning = self._renew(write=any(act.kind == "write" for act in acts))
        except Refusal as refusal:
            self._count(refusal)
            raise
        self._ask_for_grants()
        return warning

    def _write(self, act: Act) -> None:
        postures.require_not_read_only(self.stance)
        fence.require_not_the_ledger(act.path)
        gate.require_admitted(self.lease, self.owner, self.now)
        if self.stance.assist and act.path and matches_any(act.path, postures.SCRATCH):
            return
        holder = gate.live(self.lease, self.now)
        if holder and (self.stance.declared or holder.get("posture")) == "requirements":
            postures.require_requirements(act.path)
        else:
            self._require_ritual()
            if not (act.path and matches_any(act.path, postures.PROPOSED)):
                postures.require_within_ceiling(self.stance)
                fence.require_scope(
                    running_scopes(self.project, self.owner), act.path, partial(why_stopped, self.project)
                )
        fence.require_path(guarding(self.project, "runtimeAuthority"), act.path)
        if not (act.path and matches_any(act.path, fence.UAT_EXEMPT)):
            self._under_uat.append(act._replace(kind="edit"))

    def _spawn(self, act: Act) -> None:
        posture = postures.spawn_posture(self.given, self.stance)
        if posture != "explore":
            postures.require_not_read_only(self.stance)
        if posture == "implement":
            gate.require_admitted(self.lease, self.owner, self.now)
            self._require_ritual()
            postures.require_within_ceiling(self.stance)
            fence.require_scope(
                running_scopes(self.project, self.owner), None, partial(why_stopped, self.project), fenced=False
            )

    def _operate(self, act: Act) -> None:
        postures.require_not_read_only(self.stance)
        postures.require_within_ceiling(self.stance)
        fence.require_operation(guarding(self.project, "runtimeAuthority"), act.kind)
        if act.kind == "merge":
            fence.require_bot_merge(self.policy, overridden=os.environ.get("DEFT_ALLOW_BOT_MERGE") == "1")
        self._under_uat.append(act)

    def _require_ritual(self) -> None:
        if leases.ritual_is_skipped():
            return
        if lapse := leases.ritual_lapse(self.project, self.now, gated=True, caller=self.owner):
            raise lapse.refusal()
        self._is_back = not gate.live(self.lease, self.now)

    def _ask_for_grants(self) -> None:
        """Last of all, so that a call which another gate denies spends no grant."""
        uat = snapshots.uat(self.project) if self._under_uat else None
        if uat is None:
            return
        from xledger.ledger.authority.gate import Request, campaign_of

        if campaign := campaign_of(uat):
            from xledger.commands.services.authority import grant_check

            ids = [each for scope in running_scopes(self.project, self.owner) for each in scope.ids()]
            requests = [Request(act.kind, act.path, work=ids) for act in self._under_uat]
            with self._work() as work:
                request, decision = grant_check.check(work, requests)
            if not decision.allowed:
                raise decision.refusal(request, campaign)

    def _renew(self, *, write: bool) -> str:
        if not (self._is_back or gate.is_renewal_due(self.lease, self.owner, self.now)):
            return ""
        try:
            with self._work() as work:
                if self._is_back:
                    leases.claim(work, self.owner, "host")
                leases.require_lease(work, self.owner, write=write)
        except Refusal:  # someone took the lease while this process waited for its turn
            raise
        except LedgerError as error:
            if self.lease and self.now - gate.moment(self.lease["heartbeat_at"]) >= gate.STALE_WARNING:
                return f"Your lease is about to expire, and could not be renewed. {error.message} {error.fix}"
        return ""

    def _count(self, refusal: Refusal) -> None:
        """A denial stands whether or not it can be counted. A probe is no cost."""
        if os.environ.get("XLEDGER_HOOK_PROBE"):
            return
        from xledger.commands.work.local import local_events
        from xledger.ledger.signal.events import RITUAL_BLOCKED, Refused

        with suppress(LedgerError), self._work() as work:
            if refusal.code == "ritual-not-ready":
                fields = {"tool_name": self.tool, "code": refusal.code, "detail": refusal.message[:240]}
                local_events.emit(work, RITUAL_BLOCKED, fields | refusal.details)
            else:
                local_events.signal(work, Refused(refusal.code, self.tool))

    @contextmanager
    def _work(self) -> Iterator["Changes"]:
        from xledger.commands.work.changes import Changes
        from xledger.commands.work.open import locked

        with locked(self.project):
            work = Changes(self.project, self.owner, self.owner)
            yield work
            work.commit()
