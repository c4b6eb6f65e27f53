"""The state of a lease, and whom it admits. The hook and the verbs both ask here."""

from datetime import datetime, timedelta
from typing import NotRequired, TypedDict

from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.lease.owners import presents
from xledger.ledger.times import EPOCH, exact, instant

TTL = timedelta(minutes=20)
"""A lease expires this long after its last heartbeat."""
RENEW_AFTER = TTL / 4
"""Activity renews a lease only once its heartbeat is this old, so that most writes record no event."""
WARN_AFTER = TTL * 3 / 4
CAP = timedelta(hours=12)
"""A lease ends this long after it was claimed, however often it is renewed."""


class Membership(TypedDict):
    """An owner's grant that lets another session, the child, write under its lease."""

    owner_session_id: str
    child_session_id: str
    worktree_path: str
    role: str
    expires_at: str
    host: str
    address: str
    join_protocol: str


class Lease(TypedDict):
    """A lease, in the shape of Directive's `.deft/occupancy.json`."""

    schemaVersion: int
    session_id: str
    worktree_path: str
    intent: str
    claimed_at: str
    heartbeat_at: str
    host: str
    address: str
    retain_capable: bool
    join_protocol: str
    last_write_at: NotRequired[str]
    identity_provenance: NotRequired[str]
    grants: NotRequired[list[Membership]]
    posture: NotRequired[str]
    released_at: NotRequired[str]
    incarnation: NotRequired[str]
    """Set if the owner holds it for a subagent. It tells that launch from any other into the same worktree."""


def moment(stamp: str) -> datetime:
    """A time that cannot be read counts as long past, so a damaged lease holds nobody up."""
    return instant(stamp) or EPOCH


def standing(lease: Lease | None, now: datetime) -> str:
    """`live`, `expired`, `capped` or `free`. `capped` outranks `expired`, because no heartbeat can mend it."""
    if lease is None or "released_at" in lease:
        return "free"
    if now - moment(lease["claimed_at"]) >= CAP:
        return "capped"
    return "expired" if now - moment(lease["heartbeat_at"]) >= TTL else "live"


def live(lease: Lease | None, now: datetime) -> Lease | None:
    return lease if standing(lease, now) == "live" else None


def members(lease: Lease, now: datetime) -> list[Membership]:
    """The grants that have not expired. They all end with the lease."""
    grants = lease.get("grants", []) if live(lease, now) else []
    return [grant for grant in grants if now < moment(grant["expires_at"])]


def role(lease: Lease, caller: str | None, now: datetime) -> str:
    """`owner`, `member` or `stranger`."""
    if presents(caller, lease["session_id"]):
        return "owner"
    admitted = (each for each in members(lease, now) if each["worktree_path"] == lease["worktree_path"])
    return "member" if any(presents(caller, each["child_session_id"]) for each in admitted) else "stranger"


def stands_behind(lease: Lease, caller: str | None, worktree: str, now: datetime) -> bool:
    """Whether the caller owns this live lease, or has been admitted by it to work in that other worktree."""
    sent = (each["child_session_id"] for each in members(lease, now) if each["worktree_path"] == worktree)
    return bool(live(lease, now)) and any(presents(caller, each) for each in (lease["session_id"], *sent))


def authority(lease: Lease | None, caller: str | None, now: datetime) -> dict[str, str] | None:
    """The lease and the role to record on the caller's events.

    A member's are recorded with their expiry, even if that has passed, so that the audit can find a late write.
    """
    if lease is None or "released_at" in lease:
        return None
    if presents(caller, lease["session_id"]):
        return {"lease": lease["session_id"], "role": "owner"} if live(lease, now) else None
    for grant in (each for each in lease.get("grants", []) if presents(caller, each["child_session_id"])):
        expiry = min(moment(grant["expires_at"]), moment(lease["heartbeat_at"]) + TTL)
        return {"lease": lease["session_id"], "role": grant["role"], "expires_at": exact(expiry)}
    return None


def require_admitted(lease: Lease | None, caller: str | None, now: datetime) -> None:
    """Anyone may write where no lease is live, except the owner of one that has reached its cap."""
    if lease is None:
        return
    state, who = standing(lease, now), role(lease, caller, now)
    if state == "live" and who == "stranger":
        raise held_refusal(lease, caller)
    if state == "capped" and who == "owner":
        raise capped_refusal(lease)


def is_renewal_due(lease: Lease | None, caller: str | None, now: datetime) -> bool:
    if lease is None or not live(lease, now) or role(lease, caller, now) == "stranger":
        return False
    return now - moment(lease["heartbeat_at"]) >= RENEW_AFTER


def is_about_to_expire(lease: Lease | None, now: datetime) -> bool:
    return lease is not None and now - moment(lease["heartbeat_at"]) >= WARN_AFTER


def held_refusal(lease: Lease, caller: str | None) -> GateRefusal:
    # A refused agent does what the message says, so it must never mention stealing.
    you = f"you are {caller}" if caller else "you gave no session id"
    message = (
        f"Session {lease['session_id']} holds the lease on {lease['worktree_path']}"
        f" (claimed {lease['claimed_at']}, last heartbeat {lease['heartbeat_at']}), and {you}."
    )
    fix = (
        "Work in a worktree of your own (git worktree add), or only read (xledger session:start --read-only).\n"
        "Or ask the occupant to admit you (xledger occupancy:grant) or to leave (xledger occupancy:release)."
    )
    if caller is None:
        fix = f"If the lease is yours, pass your --session-id or set DEFT_SESSION_ID.\n{fix}"
    return GateRefusal("lease-held", message, fix, occupant=lease["session_id"])


def capped_refusal(lease: Lease) -> GateRefusal:
    message = f"Your lease was claimed at {lease['claimed_at']} and has reached its 12-hour cap. No refresh extends it."
    return GateRefusal("lease-capped", message, command("session:start", f"--session-id={lease['session_id']}"))
