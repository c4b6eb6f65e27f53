"""Making, revoking, listing and using grants."""

import os

from xledger.commands.adapters import clock, environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import project_memory, signatures
from xledger.commands.services.authority import grant_check
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.open import read
from xledger.commands.work.report import report
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write_local
from xledger.ledger.authority import gate, grants, terms
from xledger.ledger.authority.gate import Decision, Grant, Request, UatState
from xledger.ledger.authority.terms import Terms
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import exact, instant


class Revocation(NamedTuple):
    grant: Grant
    changed: bool

    def as_json(self) -> Object:
        return dict(self.grant)


class Overview(NamedTuple):
    uat: UatState
    campaign: str | None
    active: list[Grant]
    """The grants that could be used now."""
    all_grants: list[Grant]

    def as_json(self, limit: int | None = None) -> Object:
        return {"state": self.uat, "activeGrants": self.active[:limit], "allGrants": self.all_grants[:limit]}


class Permission(NamedTuple):
    decision: Decision

    def as_json(self) -> Object:
        code, message, grant = self.decision
        return {"allowed": True, "code": code, "message": message, "grant": grant["id"] if grant else None}


@service
def grant(caller: Caller, asked: Terms, key: str | None = None) -> Grant:
    """`key` is an SSH key to sign the grant with."""
    if asked.is_for_decomposition:
        asked = _with_parent_resolved(caller, asked)
    if asked.expires and (typed := clock.typed(asked.expires)):
        asked = asked._replace(expires=exact(typed))
    now = clock.now()
    name = f"grant-{now:%Y%m%d%H%M%S}-{os.urandom(3).hex()}"
    granted = terms.grant(name, asked, now)
    until = granted.expires_at and clock.shown(granted.expires_at)
    if "merge" in grants.scope_of(granted)["operations"]:  # that lets an agent go on with nobody watching
        project_memory.require_approved(caller)
    wording = terms.in_words(grants.scope_of(granted), until, single_use=granted.single_use)
    with read(caller) as project:  # without the write lock, since the prompt and the key wait for typing
        grants.require_unlocked(snapshots.uat(project))
        caller = caller.confirmed(f"allow {wording}")
        stream = grant_check.grant_stream(project, name)
        granted = signatures.signed(project, stream, granted, caller.actor, key)
    with write_local(caller, "authz:grant") as work:
        grants.require_unlocked(snapshots.uat(work.project))  # a campaign may have started during the prompt
        made: Grant = local_events.record(work, stream, [granted])
    if gate.fault(made, work.now):
        caller.warn("This grant has already expired.")
    return made


@service
def revoke(caller: Caller, name: str) -> Revocation:
    caller = caller.confirmed(f"revoke {name}")
    with write_local(caller, "authz:revoke") as work:
        grants.require_unlocked(snapshots.uat(work.project))
        stream = grant_check.grant_stream(work.project, name)
        payloads = grants.revoke(work.stream(stream).state, name)
        return Revocation(local_events.record(work, stream, payloads), changed=bool(payloads))


@service
def overview(caller: Caller, as_of: str | None = None) -> Overview:
    now = instant(as_of) or clock.now()
    with report(caller, as_of) as project:
        uat, known = snapshots.uat(project), grant_check.with_signers(project, now)
    active = [each for each in gate.in_force(known, uat) if gate.fault(each, now) is None]
    return Overview(uat or grants.never_locked(), gate.campaign_of(uat), active, known)


@service
def check(caller: Caller, request: Request, *, dry_run: bool = False) -> Permission:
    """Refuse unless a grant, or a variable that stands in for one, allows the request."""
    # A plan may be given as a path and an issue as `#412`, but a grant is compared with the bare name or number.
    bare_ids = [stem_of(each).lstrip("#") for each in request.work]
    request = request._replace(work=[*request.work, *bare_ids])
    bypass = next(filter(environment.is_on, terms.bypass_variables(request.operation)), None)
    with write_local(caller, "authz:check", dry_run=dry_run) as work:
        _, decision = grant_check.check(work, [request], bypass)
        campaign = gate.campaign_of(snapshots.uat(work.project))
    if not decision.allowed:  # raised after the commit, so that the denial is on record
        raise decision.refusal(request, campaign)
    return Permission(decision)


def _with_parent_resolved(caller: Caller, asked: Terms) -> Terms:
    """A grant to decompose is bound to the parent's file and to this worktree."""
    assert asked.parent
    with read(caller) as project:
        parent = load(UnitOfWork(project), asked.parent)
    return asked._replace(parent=parent.place.path, worktree=caller.checkout.root)
