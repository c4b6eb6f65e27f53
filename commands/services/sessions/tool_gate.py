"""Allowing or denying an agent's tool call. `ledger/tool_guard/order.py` has the gates; this loads their facts.

It runs before every tool call, so the code for recording events is imported only when there is something to record.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.sessions import running
from xledger.commands.work.local import leases, snapshots
from xledger.commands.work.open import read, recording
from xledger.commands.work.policy import policy, strict_value
from xledger.commands.work.project import Project
from xledger.ledger.errors import LedgerError, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease import gate
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.ritual.gate import Lapse
from xledger.ledger.store.lock import Busy
from xledger.ledger.tool_guard import order
from xledger.ledger.tool_guard.actions import ToolAction
from xledger.ledger.tool_guard.fence import Running
from xledger.ledger.tool_guard.postures import Stance

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy


class ToolCall(NamedTuple):
    host: str
    tool: str
    input: Object
    stance: Stance


@service
def require_allowed(caller: Caller, actions: list[ToolAction], call: ToolCall, *, is_counted: bool = True) -> str:
    """Raise the first refusal, or keep the caller's lease alive. Returns any warning for the agent."""
    assert caller.given_session, "the session is the one that the host names, never one from the environment"
    with read(caller) as project:
        facts = _Facts(project, caller.given_session, call.stance)
        if actions and not facts.policy["hostHooks"].get(call.host, True):
            return ""
        _release_if_abandoned(facts)
        try:
            need_grants = order.decide(actions, call.input, facts)
            warning = _renew_lease(facts, is_write=any(action.kind == "write" for action in actions))
        except Refusal as refusal:
            if is_counted:
                _count(facts, call.tool, refusal)
            raise
        _require_grants(facts, need_grants)
        return warning


class _Facts:
    """The facts about one worktree and one session. `order.Facts` describes each."""

    def __init__(self, project: Project, session: str, stance: Stance) -> None:
        self.project = project
        self.session = session
        self.stance = stance
        self.now = clock.now()
        self.lease = leases.current(project)
        self.bot_merge_override = environment.is_on("DEFT_ALLOW_BOT_MERGE")
        self.passed_ritual = False
        """Whether a gate has asked for the session's ritual, and found it fresh."""

    @cached_property
    def policy(self) -> "Policy":
        return policy(self.project)

    def runtime_authority(self) -> Object:
        authority: Object = strict_value(self.project, "runtimeAuthority")
        return authority

    def ritual_lapse(self) -> Lapse | None:
        if leases.ritual_is_skipped():
            return None
        lapse = leases.ritual_lapse(self.project, self.now, gated=True, caller=self.session)
        self.passed_ritual = lapse is None
        return lapse

    def running_scopes(self) -> Iterator[Running]:
        return running.running_scopes(self.project, self.session)

    def why_stopped(self, scope: Running) -> Refusal | None:
        return running.why_stopped(self.project, scope)

    def is_ignored_by_git(self, path: str) -> bool:
        from xledger.commands.adapters.git_file_status import is_ignored

        return self.project.checkout.repository is not None and is_ignored(self.project.checkout, path)

    def held_elsewhere(self) -> list[str]:
        return running.held_elsewhere(self.project, self.session)


def _release_if_abandoned(facts: _Facts) -> None:
    """The agent's shell may run in a sandbox, from which it cannot see that another host has ended."""
    if facts.lease and leases.is_abandoned(facts.lease):
        with suppress(LedgerError), recording(facts.project, facts.session) as work:
            leases.release_if_abandoned(work)


def _renew_lease(facts: _Facts, *, is_write: bool) -> str:
    """Renew the lease if that is due. If it cannot be, and it is about to expire, return a warning."""
    lease, session, now = facts.lease, facts.session, facts.now
    # After a pause, a session's ritual can be fresh although its lease has run out.
    must_reclaim = facts.passed_ritual and not gate.live(lease, now)
    if not (must_reclaim or gate.is_renewal_due(lease, session, now)):
        return ""
    try:
        with recording(facts.project, facts.session) as work:
            if must_reclaim:
                leases.claim(work, session, "host")
            leases.require_lease(work, session, write=is_write)
    except Refusal:  # someone took the lease while this process waited for the write lock
        raise
    except LedgerError as error:
        if gate.is_about_to_expire(lease, now):
            return f"Your lease is about to expire, and could not be renewed. {error.message} {error.fix}"
    return ""


def _require_grants(facts: _Facts, actions: list[ToolAction]) -> None:
    """During user acceptance testing, each of these actions needs a person's grant."""
    uat = snapshots.uat(facts.project) if actions else None
    if uat is None:
        return
    from xledger.ledger.authority.gate import Request, campaign_of

    if campaign := campaign_of(uat):
        from xledger.commands.services.authority import grant_check
        from xledger.commands.work.changes import Changes

        ids = [each for scope in facts.running_scopes() for each in scope.ids()]
        requests = [Request(action.kind, action.path, work=ids) for action in actions]
        try:
            with recording(facts.project, facts.session) as work:
                request, decision = grant_check.check(work, requests)
        except Busy:
            # The verdict can do without its record, but a grant for one use must be spent before it allows anything.
            work = Changes(facts.project, facts.session, facts.session)
            request, decision = grant_check.check(work, requests)
            if any(event.stream.startswith("grant/") for event in work.events):
                raise
        if not decision.allowed:
            raise decision.refusal(request, campaign)


def _count(facts: _Facts, tool: str, refusal: Refusal) -> None:
    """Record a denial for the process cost, unless `doctor` provoked it. It stands even if it cannot be recorded."""
    if environment.variable("XLEDGER_HOOK_PROBE"):
        return
    from xledger.commands.work.local import local_events
    from xledger.ledger.signal.events import RITUAL_BLOCKED, Refused

    with suppress(LedgerError), recording(facts.project, facts.session) as work:
        if refusal.code == "ritual-not-ready":
            fields = {"tool_name": tool, "code": refusal.code, "detail": refusal.message[:240]}
            local_events.emit(work, RITUAL_BLOCKED, fields | refusal.details)
        else:
            local_events.signal(work, Refused(refusal.code, tool))
