"""What can happen to a lease. Each claim starts a new stream, so no stream spans more than the 12-hour cap."""

from collections.abc import Mapping
from typing import cast

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.lease.gate import Lease, Membership
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp


@payload
class Granted(Payload):
    """A session claimed the lease. `provenance` says where its id came from."""

    TYPE = "lease.granted"

    owner: str
    worktree: str
    provenance: str
    posture: str = "mutation"


@payload
class Stolen(Granted):
    """A session took a live lease from its owner. `previous` is that lease as it stood."""

    TYPE = "lease.stolen"

    previous: Mapping[str, object] | None = None
    reason: str | None = None


@payload
class Renewed(Payload):
    """A heartbeat. `write` is true if a write caused it. `posture` is set when the owner starts a session again."""

    TYPE = "lease.renewed"

    write: bool = False
    posture: str | None = None


class Released(Payload):
    TYPE = "lease.released"


@payload
class MemberAdmitted(Payload):
    """The owner let a child session write. This replaces any earlier grant to that child."""

    TYPE = "lease.member_admitted"

    membership: Mapping[str, object]


@payload
class MemberRevoked(Payload):
    """The child may no longer write."""

    TYPE = "lease.member_revoked"

    child: str


@payload
class Reserved(Payload):
    """The owner is about to launch a subagent into `worktree`, which is None if the host has yet to make it."""

    TYPE = "lease.reserved"

    incarnation: str
    worktree: str | None = None


class Adopted(FileAdopted):
    TYPE = "lease.adopted"


def evolve(lease: Lease | None, payload: Payload, event: Event) -> Lease | None:
    at = timestamp(event.at)
    if isinstance(payload, Adopted):
        adopted: Lease = payload.state
        return adopted
    if isinstance(payload, Granted):
        return _claimed(payload, at)
    if lease is None:
        return None
    lease = lease.copy()
    match payload:
        case Renewed():
            lease["heartbeat_at"] = at
            if payload.write:
                lease["last_write_at"] = at
            if payload.posture:
                lease["posture"] = payload.posture
        case Released():
            lease["released_at"] = at
        case Reserved() if payload.worktree:
            lease["incarnation"] = payload.incarnation
        case MemberAdmitted():
            admitted = cast(Membership, payload.membership)
            lease["grants"] = [*_other_live_grants(lease, admitted["child_session_id"], at), admitted]
        case MemberRevoked():
            lease["grants"] = _other_live_grants(lease, payload.child, at)
    return lease


def _claimed(payload: Granted, at: str) -> Lease:
    return Lease(
        schemaVersion=1,
        session_id=payload.owner,
        worktree_path=payload.worktree,
        intent="mutation",
        claimed_at=at,
        heartbeat_at=at,
        host="none",
        address="none",
        retain_capable=False,
        join_protocol="none",
        identity_provenance=payload.provenance,
        posture=payload.posture,
    )


def _other_live_grants(lease: Lease, child: str, at: str) -> list[Membership]:
    return [each for each in lease.get("grants", []) if each["child_session_id"] != child and each["expires_at"] > at]


LEASE = Subject([Granted, Stolen, Renewed, Released, Reserved, MemberAdmitted, MemberRevoked, Adopted], evolve)
