"""Starting a session, and verifying its ritual.

Steps run before the turn is taken, since they start other programs. The rules then decide again under it.
"""

import time
from typing import NamedTuple

from xledger.commands.adapters import clock, git
from xledger.commands.adapters.caller import Identity
from xledger.commands.old.call import Call
from xledger.commands.services.sessions import freshness, ritual_steps
from xledger.commands.work.local import leases, local_events, snapshots
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease import rules
from xledger.ledger.lease.events import Granted
from xledger.ledger.ritual import events
from xledger.ledger.ritual.gate import GATED_STEPS, QUICK_STEPS, Lapse, Step, can_rearm
from xledger.ledger.signal.events import SESSION_START
from xledger.ledger.times import exact

_REARM_STEPS = ("alignment", "branch_policy")


class Start(NamedTuple):
    steps: dict[str, Step]
    cost: Object
    """The fields of its `session:start` signal."""


def start(call: Call, owner: Identity, tier: str, deferred: dict[str, str]) -> Start:
    """Run the quick steps, then claim the lease, record the ritual and bind the generation, all or nothing."""
    started = time.perf_counter()
    wanted = Granted(owner.session, call.checkout.root, owner.provenance)
    with call.reading() as project:
        at, earlier = exact(clock.now()), snapshots.latest(project, "ritual") if tier == "rearm" else None
        lapse = leases.ritual_lapse(project, clock.now(), gated=False) if tier == "rearm" else None
        ran = ritual_steps.run(project, _REARM_STEPS if tier == "rearm" else QUICK_STEPS, at, deferred)
        postponed = ritual_steps.run(project, [name for name in GATED_STEPS if name in deferred], at, deferred)
    failed = [ritual_steps.as_line(name, step) for name, step in ran.items() if not step["ok"]]
    with call.work() as work:
        writing = time.perf_counter()
        claim = rules.claim(leases.current(work.project), wanted, work.now)
        if lapse and not can_rearm(lapse):
            raise Refusal("cold-start-needed", f"Cannot re-arm: {lapse.cause}.", command("session:start"))
        if not failed:
            leases.record(work, claim)
            quick, gated = (earlier["quick_steps"], earlier["gated_steps"]) if earlier else ({}, {})
            head = git.head(work.checkout)
            ritual = events.Started(tier, owner.session, head, work.checkout.root, quick | ran, gated | postponed)
            local_events.begin(work, "ritual", [ritual])
            freshness.bind(work, owner.session, loaded=True)
        timings = [_timing(name, step["duration_ms"], skipped="skipped" in step) for name, step in ran.items()]
        timings += [
            _timing("release_probe", 0, skipped=True),
            _timing("ritual_write", ritual_steps.elapsed_ms(writing)),
        ]
        cost = {"ceremony_tier": tier, "duration_ms": ritual_steps.elapsed_ms(started), "exit_code": int(bool(failed))}
        cost |= {"ready": not failed, "optional_network": False, "steps": timings}
        local_events.emit(work, SESSION_START, cost)
    if failed:
        fix = "Mend the cause, or postpone the step with --defer STEP=REASON."
        raise Refusal("ritual-step-failed", "\n".join(["The session did not start.", *failed]), fix)
    return Start(ran, cost)


def verify(call: Call, *, gated: bool) -> tuple[Lapse | None, dict[str, Step]]:
    """The gated tier runs and records the gated steps, but for those that were deferred."""
    with call.reading() as project:
        lapse, stream = (
            leases.ritual_lapse(project, clock.now(), gated=False),
            snapshots.latest_stream(project, "ritual"),
        )
        if lapse or not gated:
            return lapse, {}
        done = snapshots.of(project, stream)["gated_steps"]
        due = [name for name in GATED_STEPS if name == "agent_hooks" or not done.get(name, {}).get("deferred_reason")]
        ran = ritual_steps.run(project, due, exact(clock.now()), {})
    with call.work() as work:
        if call.session:
            leases.require_lease(work, call.session)
        local_events.record(
            work,
            stream or "",
            [events.Checked(ran)] if stream == snapshots.latest_stream(work.project, "ritual") else [],
        )
    with call.reading() as project:
        return leases.ritual_lapse(project, clock.now(), gated=True), ran


def _timing(name: str, ms: int, *, skipped: bool = False) -> Object:
    return {"name": name, "duration_ms": ms} | ({"skipped": True} if skipped else {})
