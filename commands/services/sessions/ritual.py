"""Starting a session, and verifying its ritual.

The ritual's steps start other programs, so they run before the write lock is taken. The rules decide under the lock.
"""

import time
from collections.abc import Mapping

from xledger.commands.adapters import clock, git, machine
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.sessions import freshness, ritual_steps
from xledger.commands.services.sessions.lease import claim_identity
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import leases, local_events, snapshots
from xledger.commands.work.open import read
from xledger.commands.work.write import write_local
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease import rules as lease_rules
from xledger.ledger.lease.events import Granted
from xledger.ledger.lease.identity import Identity
from xledger.ledger.lifecycle import RECORD_RITUAL
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.ritual import events, rules
from xledger.ledger.ritual.gate import GATED_STEPS, Lapse, Ritual, Step
from xledger.ledger.signal.events import SESSION_START

Steps = dict[str, Step]


class Start(NamedTuple):
    session: str | None
    owner: Identity | None
    """Who claimed the lease. None under a posture that claims nothing."""
    posture: str
    steps: Steps
    cost: Object
    """The fields of the `session:start` signal. Empty under a posture that runs no ritual."""
    platform: str
    shell: machine.Shell

    def as_json(self) -> Object:
        return {
            "session_id": self.session,
            "posture": self.posture,
            **self.cost,
            "quick_steps": self.steps,
            "environment": {"host_platform": self.platform, "shell": self.shell._asdict()},
        }


class Ready(NamedTuple):
    owner: Identity
    tier: str | None
    """The kind of start that was needed, if any."""
    steps: Steps

    def as_json(self) -> Object:
        return {"ready": True, "session_id": self.owner.session, "ceremony_tier": self.tier, "steps": self.steps}


class Verified(NamedTuple):
    tier: str
    bypassed: bool
    """Whether the ritual has lapsed, and passed only because of DEFT_SESSION_RITUAL_SKIP."""
    steps: Steps

    def as_json(self) -> Object:
        return {"ready": True, "tier": self.tier, "bypassed": self.bypassed, "steps": self.steps}


@service
def start(caller: Caller, posture: str = "mutation", tier: str = "cold", deferred: Mapping[str, str] = {}) -> Start:
    """`deferred` gives a reason for each step to postpone. It and `tier` matter only under the posture `mutation`."""
    if posture != "mutation":
        return _start_without_ritual(caller, posture)
    caller, owner = claim_identity(caller)
    steps, cost = _run_quick_ritual(caller, "session:start", owner, tier, deferred)
    if tier == "cold":
        from xledger.commands.services.delivery.ignored_files import hidden

        for check in hidden(caller.checkout):
            caller.warn(f"In git, {check.message}. Fix: {check.fix}")
    return Start(owner.session, owner, posture, steps, cost, machine.platform(), machine.shell())


@service
def ready(caller: Caller, repo: str | None = None) -> Ready:
    """Start or re-arm the session if it needs that, then run the gated steps. A stale issue cache is fetched again."""
    caller, owner = claim_identity(caller)
    tier, quick_steps = _tier_needed(caller, owner), Steps()
    if tier:
        quick_steps, _ = _run_quick_ritual(caller, "session:ready", owner, tier, {})
    lapse, gated_steps = _check_ritual(caller, RECORD_RITUAL, gated=True)
    if [name for name, step in gated_steps.items() if not step["ok"]] == ["cache_fresh"] and not caller.offline:
        from xledger.commands.services.triage.cache import refresh

        refresh(caller, repo)
        lapse, gated_steps = _check_ritual(caller, RECORD_RITUAL, gated=True)
    if lapse:
        refusal = lapse.refusal()
        refusal.fix = f"Mend that, then run: xledger session:ready --session-id={owner.session}"
        raise refusal
    return Ready(owner, tier, quick_steps | gated_steps)


@service
def verify(caller: Caller, tier: str = "quick") -> Verified:
    """Refuse unless the ritual is fresh. The tier `gated` also runs the gated steps."""
    action = RECORD_RITUAL if tier == "gated" and caller.session else "verify:session-ritual"
    lapse, steps = _check_ritual(caller, action, gated=tier == "gated")
    if lapse:
        if not leases.ritual_is_skipped():
            raise lapse.refusal()
        caller.warn(f"DEFT_SESSION_RITUAL_SKIP=1 hides a failure: {lapse.cause}.")
    return Verified(tier, lapse is not None, steps)


def _start_without_ritual(caller: Caller, posture: str) -> Start:
    """Tell the agent what to read. A requirements session also claims the lease, since it writes documents."""
    with read(caller) as project:
        steps = ritual_steps.run(project, ["alignment"])
    owner = None
    if posture == "requirements":
        caller, owner = claim_identity(caller)
        with write_local(caller, "session:start") as work:
            leases.claim(work, owner.session, owner.provenance, posture)
    return Start(caller.session, owner, posture, steps, {}, machine.platform(), machine.shell())


def _tier_needed(caller: Caller, owner: Identity) -> str | None:
    with read(caller) as project:
        now = clock.now()
        lease, lapse = leases.current(project), leases.ritual_lapse(project, now, gated=False)
        is_current = freshness.compare_in(project, owner.session)["ready"]
    return rules.tier_needed(lease, owner.session, now, lapse, has_current_instructions=is_current)


def _run_quick_ritual(
    caller: Caller, action: str, owner: Identity, tier: str, deferred: Mapping[str, str]
) -> tuple[Steps, Object]:
    """Run the quick steps and, only if all pass, claim the lease, record the ritual and bind the generation.

    The cost is recorded even if a step fails. Returns the steps and that cost.
    """
    began, earlier, lapse = time.perf_counter(), None, None
    with read(caller) as project:
        if tier == "rearm":
            earlier, lapse = snapshots.latest(project, "ritual"), leases.ritual_lapse(project, clock.now(), gated=False)
        steps = ritual_steps.run(project, rules.STEPS_OF_TIER[tier], deferred)
        postponed = ritual_steps.run(project, [name for name in GATED_STEPS if name in deferred], deferred)
    passed = all(step["ok"] for step in steps.values())
    with write_local(caller, action) as work:
        began_writing = time.perf_counter()
        wanted = Granted(owner.session, work.checkout.root, owner.provenance)
        claim = lease_rules.claim(leases.current(work.project), wanted, work.now)
        rules.require_can_rearm(lapse)
        if passed:
            leases.record(work, claim)
            _record_ritual(work, tier, owner.session, earlier, steps, postponed)
            freshness.bind_in(work, owner.session, loaded=True)
        cost = _cost(tier, steps, began, began_writing, passed=passed)
        local_events.emit(work, SESSION_START, cost)
    rules.require_passed(steps)
    return steps, cost


def _record_ritual(work: Changes, tier: str, session: str, earlier: Ritual | None, quick: Steps, gated: Steps) -> None:
    """A re-arm keeps the `earlier` ritual's results for the steps that it has not run."""
    if earlier:
        quick, gated = earlier["quick_steps"] | quick, earlier["gated_steps"] | gated
    started = events.Started(tier, session, git.head(work.checkout), work.checkout.root, quick, gated)
    local_events.begin(work, "ritual", [started])


def _cost(tier: str, steps: Steps, began: float, began_writing: float, *, passed: bool) -> Object:
    """The fields of Directive's `session:start` signal. Its step `release_probe` is one that xledger never runs."""
    timings = [_timing(name, step["duration_ms"], skipped="skipped" in step) for name, step in steps.items()]
    timings.append(_timing("release_probe", 0, skipped=True))
    timings.append(_timing("ritual_write", ritual_steps.elapsed_ms(began_writing)))
    return {
        "ceremony_tier": tier,
        "duration_ms": ritual_steps.elapsed_ms(began),
        "exit_code": 0 if passed else 1,
        "ready": passed,
        "optional_network": False,
        "steps": timings,
    }


def _timing(name: str, ms: int, *, skipped: bool = False) -> Object:
    return {"name": name, "duration_ms": ms} | ({"skipped": True} if skipped else {})


@service
def _check_ritual(caller: Caller, action: str, *, gated: bool) -> tuple[Lapse | None, Steps]:
    """Why the ritual is not ready, if it is not. With `gated`, this also runs, records and returns the gated steps."""
    with read(caller) as project:
        lapse = leases.ritual_lapse(project, clock.now(), gated=False)
        stream = snapshots.latest_stream(project, "ritual")
        if lapse or not gated or stream is None:
            return lapse, {}
        steps = ritual_steps.run(project, rules.gated_steps_due(snapshots.of(project, stream)))
    with write_local(caller, action) as work:
        # If another start has replaced the ritual while the steps ran, their results are not that ritual's.
        if stream == snapshots.latest_stream(work.project, "ritual"):
            local_events.record(work, stream, [events.Checked(steps)])
    with read(caller) as project:
        return leases.ritual_lapse(project, clock.now(), gated=True), steps
