"""Rules for taking, keeping and sharing a lease."""

from datetime import datetime, timedelta

from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.lease import events, gate
from xledger.ledger.lease.gate import Lease, Membership
from xledger.ledger.lease.owners import is_malformed, presents, raw_id
from xledger.ledger.store.event import Payload
from xledger.ledger.times import exact, timestamp

ROLES = ("leaf-implementation", "orchestrator", "review-monitor", "merge-release")
JOIN_PROTOCOLS = ("none", "heartbeat-file", "parent-message")
MEMBERSHIP_TTL = timedelta(hours=4)
MAX_MEMBERS = 32


def claim(lease: Lease | None, wanted: events.Granted, now: datetime) -> list[Payload]:
    """Take a lease that nobody holds, or renew one's own."""
    holder = gate.live(lease, now)
    if holder is None:
        return [wanted]
    # A caller whose id was made up just now gave none, and the refusal should say so.
    _require_owner(holder, None if wanted.provenance == "minted" else wanted.owner, now)
    return [events.Renewed(posture=wanted.posture)]


def steal(
    lease: Lease | None, wanted: events.Granted, occupant: str, now: datetime, reason: str | None = None
) -> list[Payload]:
    holder = gate.live(lease, now)
    if holder is None:
        return [wanted]
    if not presents(holder["session_id"], occupant):
        message = f"The occupant is {holder['session_id']}, not {occupant}."
        raise Refusal("wrong-occupant", message, command("occupancy:show"))
    match gate.role(holder, wanted.owner, now):
        case "member":
            raise _owner_only(holder)
        case "owner":  # a new lease would let the owner restart the 12-hour cap
            return [events.Renewed()]
    return [events.Stolen(**vars(wanted), previous=holder, reason=reason)]


def reserve(lease: Lease | None, parent: str, worktree: str | None, incarnation: str, now: datetime) -> list[Payload]:
    """Hold `worktree`, whose lease this is, for a subagent. With no worktree, the launch is noted on the parent's."""
    holder, reserved = gate.live(lease, now), events.Reserved(incarnation, worktree)
    if worktree is None:
        return [reserved] if holder and gate.role(holder, parent, now) != "stranger" else []
    if holder is None:
        return [events.Granted(parent, worktree, "reservation"), reserved]
    gate.require_admitted(holder, parent, now)
    return [reserved] if gate.role(holder, parent, now) == "owner" else []


def release(lease: Lease | None, caller: str | None, now: datetime, incarnation: str | None = None) -> list[Payload]:
    if holder := gate.live(lease, now):
        _require_incarnation(holder, incarnation)
        _require_owner(holder, caller, now)
    return [] if gate.standing(lease, now) == "free" else [events.Released()]


def heartbeat(lease: Lease | None, caller: str, now: datetime, incarnation: str | None = None) -> list[Payload]:
    _require_incarnation(_owned_lease(lease, caller, now), incarnation)
    return [events.Renewed()]


def renew(lease: Lease | None, caller: str | None, now: datetime, *, write: bool) -> list[Payload]:
    """Any activity by the owner keeps a lease alive. A member's does only if it is a write."""
    if lease and gate.is_renewal_due(lease, caller, now) and (write or gate.role(lease, caller, now) == "owner"):
        return [events.Renewed(write)]
    return []


def admit(
    lease: Lease | None,
    caller: str,
    child: str,
    role: str,
    now: datetime,
    ttl: timedelta = MEMBERSHIP_TTL,
    worktree: str | None = None,
    host: str = "none",
    address: str = "none",
    join_protocol: str = "none",
) -> list[Payload]:
    """Let the session `child` write under the caller's lease, for `ttl` or until the lease reaches its cap."""
    if is_malformed(child):
        raise BadUsage("bad-session-id", f"{child} is not a well-formed host owner.", "Use host:PROVIDER:v1:BASE64URL.")
    if (raw_id(child) or child) == (raw_id(caller) or caller):
        raise BadUsage("self-grant", "The child is the owner itself.", "Pass the child's own session id.")
    held = _owned_lease(lease, caller, now)
    if len([each for each in gate.members(held, now) if each["child_session_id"] != child]) >= MAX_MEMBERS:
        fix = command("occupancy:grant", "--revoke", "--child-session-id", "ID")
        raise Refusal("too-many-members", f"A lease carries at most {MAX_MEMBERS} live grants.", fix)
    expiry = min(now + min(ttl, gate.CAP), gate.moment(held["claimed_at"]) + gate.CAP)
    membership = Membership(
        owner_session_id=held["session_id"],
        child_session_id=child,
        worktree_path=worktree or held["worktree_path"],
        role=role,
        expires_at=timestamp(exact(expiry)),
        host=host,
        address=address,
        join_protocol=join_protocol,
    )
    return [events.MemberAdmitted(membership)]


def revoke(lease: Lease | None, caller: str, child: str, now: datetime) -> list[Payload]:
    children = [each["child_session_id"] for each in _owned_lease(lease, caller, now).get("grants", [])]
    return [events.MemberRevoked(each) for each in children if presents(each, child)]


def _owned_lease(lease: Lease | None, caller: str, now: datetime) -> Lease:
    """The lease, which must be live and the caller's own."""
    if holder := gate.live(lease, now):
        _require_owner(holder, caller, now)
        return holder
    gate.require_admitted(lease, caller, now)
    raise Refusal("no-lease", "No lease is live here.", command("session:start", f"--session-id={caller}"))


def _require_incarnation(lease: Lease, incarnation: str | None) -> None:
    if incarnation not in (None, lease.get("incarnation")):
        cause = "was reserved for a later launch" if "incarnation" in lease else "was claimed, and not reserved"
        message = f"The lease on {lease['worktree_path']} {cause}."
        raise Refusal("wrong-incarnation", message, "Leave it to the session that holds it.")


def _require_owner(lease: Lease, caller: str | None, now: datetime) -> None:
    match gate.role(lease, caller, now):
        case "member":
            raise _owner_only(lease)
        case "stranger":
            raise gate.held_refusal(lease, caller)


def _owner_only(lease: Lease) -> Refusal:
    message = f"You are a member of {lease['session_id']}'s lease. That admits your writes, and nothing more."
    return Refusal("owner-only", message, "Write under the owner's session, or work in a worktree of your own.")
