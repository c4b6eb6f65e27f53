"""Starting, verifying and ending a session."""

import os
import sys
from typing import Any

import click

from xledger.commands.adapters import clock
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.sessions import ritual, ritual_steps
from xledger.commands.work.local import leases, snapshots
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease import gate
from xledger.ledger.ritual import freshness
from xledger.ledger.ritual.gate import DEFERRABLE, can_rearm
from xledger.ledger.times import exact
from xledger.ledger.tool_guard.postures import ASSIST

POSTURES = ("mutation", "requirements", "read-only", *ASSIST)

network_option = click.option(
    "--with-network", is_flag=True, expose_value=False, help="Accepted; no step uses the network."
)


def _deferrals(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    deferred = {name.strip(): reason.strip() for name, _, reason in (value.partition("=") for value in values)}
    if not all(name in DEFERRABLE and reason for name, reason in deferred.items()):
        raise click.BadParameter(f"give STEP=REASON, where STEP is one of {', '.join(DEFERRABLE)}.")
    return deferred


@verb("session:start", '--defer doctor="known stale brief"', acts=True)
@click.option("--rearm", is_flag=True, help="Refresh a ritual that has only gone stale, skipping its slow steps.")
@click.option("--tier", type=click.Choice(["cold", "rearm"]), default="cold", help="The same choice, by name.")
@click.option("--read-only", is_flag=True, help="Only get oriented: claim nothing and record nothing.")
@click.option(
    "--posture",
    type=click.Choice(POSTURES),
    metavar="POSTURE",
    default="mutation",
    help="mutation (the default), requirements, assist or read-only.",
)
@click.option("--defer", "deferred", multiple=True, metavar="STEP=REASON", callback=_deferrals, help="Postpone a step.")
@click.option("--compact", is_flag=True, help="Say less. DEFT_SESSION_COMPACT=1 does the same.")
@network_option
def start(
    call: Call, rearm: bool, tier: str, read_only: bool, posture: str, deferred: dict[str, str], compact: bool
) -> Reply:
    """Claim this worktree's lease and run the quick ritual."""
    if read_only or posture != "mutation":
        return _start_lightly(call, "read-only" if read_only else posture)
    owner, tier = call.claim_identity(), "rearm" if rearm else tier
    started = ritual.start(call, owner, tier, deferred)
    if tier == "cold":
        from xledger.commands.services.delivery.ignored_files import hidden

        call.warnings += [f"In git, {check.message}. Fix: {check.fix}" for check in hidden(call.checkout)]
    environment = _environment()
    data = {
        "session_id": owner.session,
        "posture": posture,
        **started.cost,
        "quick_steps": started.steps,
        "environment": environment,
    }
    lines = [ritual_steps.as_line(name, step) for name, step in started.steps.items()]
    lines.append(f"[deft environment] {environment['host_platform']}, shell {environment['shell']['name']}")
    lines.append(f"[deft session] ceremony {tier} {started.cost['duration_ms']}ms")
    quiet = compact or os.environ.get("DEFT_SESSION_COMPACT") == "1"
    return Reply(data, "\n".join([*([] if quiet else lines), call.announce(owner)]))


def _start_lightly(call: Call, posture: str) -> Reply:
    with call.reading() as project:
        alignment = ritual_steps.run(project, ["alignment"], exact(clock.now()), {})
    lines = [ritual_steps.as_line("alignment", alignment["alignment"])]
    if posture == "requirements":
        owner = call.claim_identity()
        with call.work() as work:
            leases.claim(work, *owner, posture)
        lines += [
            "[deft session] requirements: docs, specs and proposed briefs only",
            call.announce(owner),
        ]
    else:
        lines.append(
            f"[deft session] {posture}: nothing was claimed. The hook holds to it if DEFT_SESSION_POSTURE={posture}."
        )
    data = {"session_id": call.session, "posture": posture, "quick_steps": alignment, "environment": _environment()}
    return Reply(data, "\n".join(lines))


def _environment() -> dict[str, Any]:
    source = next((name for name in ("DEFT_EXECUTION_SHELL", "SHELL", "ComSpec") if os.environ.get(name)), None)
    path = os.environ[source] if source else None
    kind = "execution" if source == "DEFT_EXECUTION_SHELL" else "default" if source else "unknown"
    name = os.path.basename(path).removesuffix(".exe") if path else "unknown"
    return {
        "host_platform": sys.platform,
        "shell": {"name": name, "path": path, "kind": kind, "source": source or "unknown"},
    }


@verb("session:ready", acts=True)
@click.option("--repo", expose_value=False, metavar="OWNER/NAME", help="Accepted; no step uses the network.")
@network_option
def ready(call: Call) -> Reply:
    """Do whatever it takes to be allowed to write: claim, start or re-arm, then pass the gated ritual."""
    owner = call.claim_identity()
    with call.reading() as project:
        now = clock.now()
        holder, lapse = gate.live(leases.current(project), now), leases.ritual_lapse(project, now, gated=False)
        live, bound = snapshots.latest(project, "generation"), snapshots.latest_with_key(project, "bind", owner.session)
    holds = holder and gate.role(holder, owner.session, now) == "owner" and holder.get("posture") != "requirements"
    current = freshness.report(live, bound, pinned=True)["ready"]
    tier = None if holds and current and lapse is None else "rearm" if can_rearm(lapse) else "cold"
    ran = ritual.start(call, owner, tier, {}).steps if tier else {}
    lapse, gated = ritual.verify(call, gated=True)
    if lapse:
        refusal = lapse.refusal()
        refusal.fix = f"Mend that, then run: xledger session:ready --session-id={owner.session}"
        raise refusal
    data: Object = {"ready": True, "session_id": owner.session, "ceremony_tier": tier, "steps": ran | gated}
    lines = [ritual_steps.as_line(name, step) for name, step in (ran | gated).items()]
    return Reply(data, "\n".join([*lines, "[deft session] ready", call.announce(owner)]))


@verb("verify:session-ritual", "--tier gated", acts=True)
@click.option("--tier", type=click.Choice(["quick", "gated"]), default="quick", help="Gated also runs the gated steps.")
def verify(call: Call, tier: str) -> Reply:
    """Check that this worktree's ritual is fresh."""
    lapse, ran = ritual.verify(call, gated=tier == "gated")
    if lapse and not leases.ritual_is_skipped():
        raise lapse.refusal()
    if lapse:
        call.warnings.append(f"DEFT_SESSION_RITUAL_SKIP=1 hides a failure: {lapse.cause}.")
    lines = [ritual_steps.as_line(name, step) for name, step in ran.items()]
    data = {"ready": True, "tier": tier, "bypassed": lapse is not None, "steps": ran}
    return Reply(data, "\n".join([*lines, f"OK: the {tier} ritual is {'bypassed' if lapse else 'fresh'}."]))
