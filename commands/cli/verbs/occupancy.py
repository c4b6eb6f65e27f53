import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, as_of_option, confirm_option, limit_option, reason_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.sessions import lease
from xledger.ledger.lease.owners import labelled
from xledger.ledger.lease.rules import JOIN_PROTOCOLS, ROLES
from xledger.ledger.wording import counted

_LEASE_TIMES = ("claimed_at", "heartbeat_at", "last_write_at")

incarnation_option = click.option(
    "--incarnation", type=TEXT, metavar="ID", help="Only if the lease is the one that was reserved for this launch."
)


@verb("occupancy:release", takes_actor=True)
@incarnation_option
def release(caller: Caller, incarnation: str | None) -> Reply:
    """Give up this worktree's lease. Anyone may clear one that has expired."""
    result = lease.release(caller, incarnation)
    return Reply(result.as_json(), "Released the lease." if result.released else "No-op: no lease is held here.")


@verb("occupancy:heartbeat", takes_actor=True)
@incarnation_option
def heartbeat(caller: Caller, incarnation: str | None) -> Reply:
    """Keep your lease alive through a long stretch with no writes."""
    status = lease.heartbeat(caller, incarnation)
    return Reply(status.as_json(), f"Renewed the lease at {clock.shown(status.lease['heartbeat_at'])}.")


@verb("occupancy:steal", '--occupant ID --confirm --reason "Its machine is gone"', takes_actor=True)
@click.option("--occupant", type=TEXT, required=True, metavar="ID", help="Who holds the lease now.")
@confirm_option
@reason_option
def steal(caller: Caller, occupant: str, confirm: bool, reason: str | None) -> Reply:
    """Take a live lease from its owner, and record that you did. This is a last resort."""
    if not confirm:
        raise click.UsageError("The occupant may be mid-work: see xledger occupancy:show. To go on, pass --confirm.")
    takeover = lease.steal(caller, occupant, reason)
    if takeover.previous:
        times = ", ".join(f"{key}={takeover.previous.get(key, 'never')}" for key in _LEASE_TIMES)
        outcome = f"Took the lease from {occupant} ({times})."
    else:
        outcome = "You hold the lease; nobody else did."
    text = f"{outcome} Before you write, run: xledger session:ready\nDEFT_SESSION_ID={takeover.owner.session}"
    return Reply(takeover.as_json(), text)


@verb("occupancy:grant", "--child-session-id ID --role leaf-implementation", takes_actor=True)
@click.option("--child-session-id", "child", type=TEXT, required=True, metavar="ID", help="The session to admit.")
@click.option("--role", type=click.Choice(ROLES), help="The child's job.")
@click.option(
    "--ttl-minutes",
    type=float,
    metavar="N",
    default=240,
    help="How long the grant lasts (default 240). It ends sooner if the lease does.",
)
@click.option("--worktree", metavar="DIR", help="Where the child works, if not here.")
@click.option("--host", default="none", help="The child's host.")
@click.option("--address", default="none", help="How to reach the child.")
@click.option("--join-protocol", type=click.Choice(JOIN_PROTOCOLS), default="none", help="How the child reports back.")
@click.option("--revoke", is_flag=True, help="Withdraw the child's grant.")
def grant(
    caller: Caller, child: str, role: str | None, ttl_minutes: float, worktree: str | None, revoke: bool, **contact: str
) -> Reply:
    """Let another session write under your lease."""
    if not (revoke or role) or not ttl_minutes > 0:
        raise click.UsageError("A grant needs --role, and a --ttl-minutes above 0.")
    if revoke:
        result = lease.revoke(caller, child)
        return Reply(result.as_json(), f"Revoked {child}." if result.revoked else f"No-op: {child} has no grant.")
    assert role is not None
    admission = lease.grant(caller, child, role, ttl_minutes=ttl_minutes, worktree=worktree, **contact)
    return Reply(admission.as_json(), f"Admitted {child} as {role} until {clock.shown(admission.expires_at)}.")


@verb("occupancy:show")
@limit_option
@as_of_option
def show(caller: Caller, limit: int | None, as_of: str | None) -> Reply:
    """Show who holds each worktree of this repository."""
    found = lease.show(caller, limit, as_of)
    rows = [
        (
            state,
            labelled(held["session_id"]),
            held["worktree_path"],
            clock.shown(held["heartbeat_at"]),
            counted(len(members), "member"),
        )
        for held, state, members in found
    ]
    table = Table(("State", "Owner", "Worktree", "Heartbeat", "Members"), rows, "No worktree is held.")
    return Reply([status.as_json() for status in found], table)
