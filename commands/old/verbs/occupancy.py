"""The lease on a worktree."""

import os
from datetime import datetime, timedelta

import click

from xledger.commands.adapters import clock
from xledger.commands.cli.options import TEXT, as_of_option, confirm_option, limit_option, reason_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.call import Call, verb
from xledger.commands.work.local import leases, snapshots
from xledger.ledger.errors import BadUsage
from xledger.ledger.lease import gate, rules
from xledger.ledger.lease.events import Granted, Stolen
from xledger.ledger.lease.gate import Lease
from xledger.ledger.times import instant
from xledger.ledger.wording import counted


def _caller(call: Call) -> str:
    if call.session is None:
        raise BadUsage(
            "no-session-id", "This needs the owner's session id.", "Pass --session-id, or set DEFT_SESSION_ID."
        )
    return call.session


def _described(lease: Lease, now: datetime) -> dict[str, object]:
    return {**lease, "state": gate.standing(lease, now), "grants": gate.members(lease, now)}


@verb("occupancy:release", acts=True)
def release(call: Call) -> Reply:
    """Give up this worktree's lease. Anyone may clear one that has expired."""
    with call.work() as work:
        payloads = rules.release(leases.current(work.project), call.session, work.now)
        leases.record(work, payloads)
    return Reply({"released": bool(payloads)}, "Released the lease." if payloads else "No-op: no lease is held here.")


@verb("occupancy:heartbeat", acts=True)
def heartbeat(call: Call) -> Reply:
    """Keep your lease alive through a long stretch with no writes."""
    caller = _caller(call)
    with call.work() as work:
        lease = leases.record(work, rules.heartbeat(leases.current(work.project), caller, work.now))
    assert lease is not None
    return Reply(_described(lease, work.now), f"Renewed the lease at {lease['heartbeat_at']}.")


@verb("occupancy:steal", '--occupant ID --confirm --reason "Its machine is gone"', acts=True)
@click.option("--occupant", type=TEXT, required=True, metavar="ID", help="Who holds it now.")
@confirm_option
@reason_option
def steal(call: Call, occupant: str, confirm: bool, reason: str | None) -> Reply:
    """Take a live lease from its owner, on record. This is a last resort."""
    if not confirm:
        raise click.UsageError("The occupant may be mid-work: see xledger occupancy:show. To go on, pass --confirm.")
    owner = call.claim_identity()
    with call.work() as work:
        previous, wanted = leases.current(work.project), Granted(owner.session, call.checkout.root, owner.provenance)
        payloads = rules.steal(previous, wanted, occupant, work.now, reason)
        lease = leases.record(work, payloads)
    assert lease is not None
    taken, line = previous if isinstance(payloads[0], Stolen) else None, "You hold the lease; nobody else did."
    if taken:
        clocks = ", ".join(
            f"{key}={taken.get(key, 'never')}" for key in ("claimed_at", "heartbeat_at", "last_write_at")
        )
        line = f"Took the lease from {occupant} ({clocks})."
    text = f"{line} Before you write, run: xledger session:ready\nDEFT_SESSION_ID={owner.session}"
    return Reply(_described(lease, work.now) | {"previous": taken}, text)


@verb("occupancy:grant", "--child-session-id ID --role leaf-implementation", acts=True)
@click.option("--child-session-id", "child", type=TEXT, required=True, metavar="ID", help="Whom to admit.")
@click.option("--role", type=click.Choice(rules.ROLES), help="What it is there for.")
@click.option("--ttl-minutes", type=float, metavar="N", default=240, help="For how long (240), up to the lease's cap.")
@click.option("--worktree", metavar="DIR", help="Where the child works, if not here.")
@click.option("--host", default="none", help="The child's host.")
@click.option("--address", default="none", help="How to reach the child.")
@click.option("--join-protocol", type=click.Choice(rules.JOIN_PROTOCOLS), default="none", help="How it reports back.")
@click.option("--revoke", is_flag=True, help="Withdraw the child's grant.")
def grant(
    call: Call, child: str, role: str | None, ttl_minutes: float, worktree: str | None, revoke: bool, **reach: str
) -> Reply:
    """Let another session write under your lease."""
    if not (revoke or role) or not ttl_minutes > 0:
        raise click.UsageError("A grant needs --role, and a --ttl-minutes above 0.")
    caller, ttl = _caller(call), timedelta(minutes=min(ttl_minutes, 1e6))
    where = worktree and os.path.realpath(call.checkout.full(worktree))
    with call.work() as work:
        held = leases.current(work.project)
        if revoke:
            payloads = rules.revoke(held, caller, child, work.now)
        else:
            payloads = rules.admit(held, caller, child, role or "", work.now, ttl, where, **reach)
        lease = leases.record(work, payloads)
    assert lease is not None
    if revoke:
        return Reply(_described(lease, work.now), f"Revoked {child}." if payloads else f"No-op: {child} has no grant.")
    return Reply(_described(lease, work.now), f"Admitted {child} as {role} until {lease['grants'][-1]['expires_at']}.")


@verb("occupancy:show")
@limit_option
@as_of_option
def show(call: Call, limit: int | None, as_of: str | None) -> Reply:
    """Show who holds each worktree of this repository."""
    now = instant(as_of) or clock.now()
    with call.report(as_of) as project:
        by_path = {each["worktree_path"]: each for each in snapshots.latest_of_each_checkout(project, "lease")}
    present = (by_path[path] for path in sorted(by_path) if as_of or os.path.isdir(path))
    found = [each for each in present if "released_at" not in each][:limit]
    rows = [
        (
            gate.standing(each, now),
            each["session_id"],
            each["worktree_path"],
            each["heartbeat_at"],
            counted(len(gate.members(each, now)), "member"),
        )
        for each in found
    ]
    table = Table(("State", "Owner", "Worktree", "Heartbeat", "Members"), rows, "No worktree is held.")
    return Reply([_described(each, now) for each in found], table)
