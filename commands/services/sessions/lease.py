"""The lease on a worktree: keeping it, sharing it, giving it up and taking it. `ritual.start` is what claims it."""

import os
from datetime import datetime, timedelta

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.services.service import service
from xledger.commands.work.local import leases, snapshots
from xledger.commands.work.write import write_local
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease import gate, rules
from xledger.ledger.lease.events import Granted, Stolen
from xledger.ledger.lease.gate import Lease, Membership
from xledger.ledger.lease.identity import Identity
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import instant

_LONGEST_TTL_MINUTES = 1e6
"""Far beyond the lease's cap. It only keeps an enormous number from overflowing a `timedelta`."""


class LeaseStatus(NamedTuple):
    """A lease as it stands at one moment."""

    lease: Lease
    state: str
    members: list[Membership]
    """Those whose grants have not expired."""

    def as_json(self) -> Object:
        return {**self.lease, "state": self.state, "grants": self.members}


class Release(NamedTuple):
    released: bool
    """False if there was no lease to release."""

    def as_json(self) -> Object:
        return {"released": self.released}


class Takeover(NamedTuple):
    status: LeaseStatus
    owner: Identity
    previous: Lease | None
    """The lease that was taken, or None if nobody else held a live one."""

    def as_json(self) -> Object:
        return self.status.as_json() | {"previous": self.previous}


class Admission(NamedTuple):
    status: LeaseStatus
    expires_at: str

    def as_json(self) -> Object:
        return self.status.as_json()


class Revocation(NamedTuple):
    status: LeaseStatus
    revoked: bool
    """False if the child had no grant."""

    def as_json(self) -> Object:
        return self.status.as_json()


def claim_identity(caller: Caller) -> tuple[Caller, Identity]:
    """Settle which session is to own a lease. Returns a caller that acts as that session, and its identity."""
    owner = caller.claimant()
    _outlive_host(caller, owner.session)
    if owner.provenance == "host" and caller.session != owner.session:
        caller.warn(f"The host's session {owner.session} claims the lease. Unset DEFT_SESSION_ID, which differs.")
    return caller._replace(given_session=owner.session), owner


def _outlive_host(caller: Caller, owner: str) -> None:
    """Someone who goes on under the id of a session that has ended must not have their lease taken for abandoned."""
    noted = NotedSessions(caller.checkout)
    if session := noted.get(owner):
        from xledger.commands.work.local.host_liveness import has_left

        if has_left(caller.checkout, owner):
            noted.forget(session)


@service
def release(caller: Caller, incarnation: str | None = None) -> Release:
    with write_local(caller, "occupancy:release") as work:
        payloads = rules.release(leases.current(work.project), caller.session, work.now, incarnation)
        leases.record(work, payloads)
    return Release(bool(payloads))


@service
def heartbeat(caller: Caller, incarnation: str | None = None) -> LeaseStatus:
    session = _required_session(caller)
    with write_local(caller, "occupancy:heartbeat") as work:
        payloads = rules.heartbeat(leases.current(work.project), session, work.now, incarnation)
        return _status(leases.record(work, payloads), work.now)


@service
def steal(caller: Caller, occupant: str, reason: str | None = None) -> Takeover:
    """`occupant` must name the present owner, so that nobody takes a lease that has changed hands since they looked."""
    caller, owner = claim_identity(caller)
    wanted = Granted(owner.session, caller.checkout.root, owner.provenance)
    with write_local(caller, "occupancy:steal") as work:
        previous = leases.current(work.project)
        payloads = rules.steal(previous, wanted, occupant, work.now, reason)
        status = _status(leases.record(work, payloads), work.now)
    return Takeover(status, owner, previous if isinstance(payloads[0], Stolen) else None)


@service
def grant(
    caller: Caller,
    child: str,
    role: str,
    *,
    ttl_minutes: float,
    worktree: str | None = None,
    host: str = "none",
    address: str = "none",
    join_protocol: str = "none",
) -> Admission:
    """Let the session `child` write under the caller's lease. The last three arguments are only recorded."""
    session, ttl = _required_session(caller), timedelta(minutes=min(ttl_minutes, _LONGEST_TTL_MINUTES))
    folder = worktree and os.path.realpath(caller.checkout.full(worktree))
    with write_local(caller, "occupancy:grant") as work:
        lease = leases.current(work.project)
        payloads = rules.admit(lease, session, child, role, work.now, ttl, folder, host, address, join_protocol)
        status = _status(leases.record(work, payloads), work.now)
    return Admission(status, status.lease["grants"][-1]["expires_at"])


@service
def revoke(caller: Caller, child: str) -> Revocation:
    session = _required_session(caller)
    with write_local(caller, "occupancy:grant") as work:
        payloads = rules.revoke(leases.current(work.project), session, child, work.now)
        return Revocation(_status(leases.record(work, payloads), work.now), bool(payloads))


@service
def show(caller: Caller, limit: int | None = None, as_of: str | None = None) -> list[LeaseStatus]:
    """The lease of each worktree that has one, by path. A removed worktree shows only in a report of the past."""
    from xledger.commands.work.report import report

    now = instant(as_of) or clock.now()
    with report(caller, as_of) as project:
        latest = snapshots.latest_of_each_checkout(project, "lease")
        by_path = {each["worktree_path"]: each if as_of else leases.as_it_stands(project, each) for each in latest}
    present = (by_path[path] for path in sorted(by_path) if as_of or os.path.isdir(path))
    return [_status(lease, now) for lease in present if "released_at" not in lease][:limit]


def _required_session(caller: Caller) -> str:
    if caller.session is None:
        fix = "Pass --session-id, or set DEFT_SESSION_ID."
        raise BadUsage("no-session-id", "This needs the owner's session id.", fix)
    return caller.session


def _status(lease: Lease | None, now: datetime) -> LeaseStatus:
    assert lease is not None  # a rule has either refused, or found or made a lease
    return LeaseStatus(lease, gate.standing(lease, now), gate.members(lease, now))
