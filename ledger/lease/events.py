"""What can happen to a lease. Each claim starts a stream of its own, so none outgrows the 12-hour cap."""

from collections.abc import Mapping
from typing import cast

from ledger.instants import timestamp
from ledger.lease.gate import Lease, Membership
from ledger.local import FileAdopted
from ledger.store.event import Event, Payload, payload
from ledger.store.stream import Subject


@payload
class Granted(Payload):
    """`provenance` says how the owner's id was found."""

    TYPE = "lease.granted"

    owner: str
    worktree: str
    provenance: str
    posture: str = "mutation"


@payload
class Stolen(Granted):
    """`previous` is the live lease that was taken, as it stood."""

    TYPE = "lease.stolen"

    previous: Mapping[str, object] | None = None
    reason: str | None = None


@payload
class Renewed(Payload):
    """`write` says that a gated write caused it. `posture` is set when the owner starts a session again."""

    TYPE = "lease.renewed"

    write: bool = False
    posture: str | None = None


class Released(Payload):
    TYPE = "lease.released"


@payload
class MemberAdmitted(Payload):
    """It replaces any earlier membership of that child."""

    TYPE = "lease.member_admitted"

    membership: Mapping[str, object]


@payload
class MemberRevoked(Payload):
    """The child may no longer write."""

    TYPE = "lease.member_revoked"

    child: str


class Adopted(FileAdopted):
    TYPE = "lease.adopted"


def evolve(lease: Lease | None, what: Payload, event: Event) -> Lease | None:
    at = timestamp(event.at)
    if isinstance(what, Adopted):
        adopted: Lease = what.state
        return adopted
    if isinstance(what, Granted):
        return _claimed(what, at)
    if lease is None:
        return None
    lease = lease.copy()
    match what:
        case Renewed():
            lease["heartbeat_at"] = at
            if what.write:
                lease["last_write_at"] = at
            if what.posture:
                lease["posture"] = what.posture
        case Released():
            lease["released_at"] = at
        case MemberAdmitted():
            admitted = cast(Membership, what.membership)
            lease["grants"] = [*_others(lease, admitted["child_session_id"], at), admitted]
        case MemberRevoked():
            lease["grants"] = _others(lease, what.child, at)
    return lease


def _claimed(what: Granted, at: str) -> Lease:
    return Lease(
        schemaVersion=1,
        session_id=what.owner,
        worktree_path=what.worktree,
        intent="mutation",
        claimed_at=at,
        heartbeat_at=at,
        host="none",
        address="none",
        retain_capable=False,
        join_protocol="none",
        identity_provenance=what.provenance,
        posture=what.posture,
    )


def _others(lease: Lease, child: str, at: str) -> list[Membership]:
    return [each for each in lease.get("grants", []) if each["child_session_id"] != child and each["expires_at"] > at]


LEASE = Subject([Granted, Stolen, Renewed, Released, MemberAdmitted, MemberRevoked, Adopted], evolve)
