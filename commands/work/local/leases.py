"""The lease and the ritual of a checkout, as the verbs and the hook both see them."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, environment, git
from xledger.commands.work.local import snapshots
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger.lease import gate
from xledger.ledger.lease.gate import Lease
from xledger.ledger.lease.owners import DRIVE
from xledger.ledger.store.event import Payload

if TYPE_CHECKING:
    from xledger.commands.work.changes import Changes
    from xledger.ledger.ritual.gate import Lapse

_UNRECORDED = ""


def current(project: Project) -> Lease | None:
    """This checkout's latest lease. One that names another folder came with a copy or a move, and does not count."""
    lease: Lease | None = snapshots.latest(project, "lease")
    is_here = lease and os.path.realpath(lease["worktree_path"]) == project.checkout.root
    return as_it_stands(project, lease) if lease and is_here else None


def as_it_stands(project: Project, lease: Lease) -> Lease:
    """A lease whose owner's host has ended counts as released, although nobody has recorded that yet."""
    owner = lease["session_id"]
    if owner.startswith(("host:", DRIVE)) and gate.live(lease, clock.now()) and owner != project.session:
        from xledger.commands.work.local.host_liveness import has_left

        if has_left(project.checkout, owner):
            return lease | {"released_at": _UNRECORDED}
    return lease


def is_abandoned(lease: Lease) -> bool:
    return lease.get("released_at") == _UNRECORDED


def release_if_abandoned(work: "Changes") -> None:
    from xledger.ledger.lease.events import Released

    if (lease := current(work.project)) and is_abandoned(lease):
        record(work, [Released()])


def worktrees_behind(project: Project, session: str | None) -> list[str]:
    """The other worktrees whose work the session may go on with here: it owns their leases, or they sent it here."""
    now, root = clock.now(), project.checkout.root
    others = (each for each in snapshots.latest_of_each_checkout(project, "lease") if each["worktree_path"] != root)
    return [each["worktree_path"] for each in others if gate.stands_behind(each, session, root, now)]


def record(work: "Changes", payloads: Sequence[Payload]) -> Lease | None:
    from xledger.commands.work.local import local_events
    from xledger.ledger.lease.events import Granted

    is_claim = any(isinstance(payload, Granted) for payload in payloads)
    lease: Lease | None = (local_events.begin if is_claim else local_events.extend)(work, "lease", payloads)
    return lease


def claim(work: "Changes", owner: str, provenance: str, posture: str = "mutation") -> None:
    from xledger.ledger.lease import events, rules

    wanted = events.Granted(owner, work.checkout.root, provenance, posture)
    record(work, rules.claim(current(work.project), wanted, work.now))


def require_lease(work: "Changes", caller: str | None, *, write: bool = True) -> None:
    """Refuse a write by a stranger to the lease. Anyone else's activity is noted."""
    if write:
        gate.require_admitted(current(work.project), caller, work.now)
    note_activity(work, caller, write=write)


def note_activity(work: "Changes", caller: str | None, *, write: bool = True) -> None:
    """Renew the lease if that is due, and have this command's events name the lease that they were made under."""
    lease = current(work.project)
    if gate.is_renewal_due(lease, caller, work.now):
        from xledger.ledger.lease import rules

        record(work, rules.renew(lease, caller, work.now, write=write))
    authority = (work.author.authority or {}) | (gate.authority(lease, caller, work.now) or {})
    work.author = work.author._replace(authority=authority or None)


def ritual_lapse(project: Project, now: datetime, *, gated: bool, caller: str | None = None) -> "Lapse | None":
    """Why the session ritual is not fresh, or None. It must be the lease owner's or, with no lease, the caller's."""
    from xledger.ledger.ritual.gate import Situation, lapse

    ritual, holder = snapshots.latest(project, "ritual"), gate.live(current(project), now)
    situation = Situation(
        now,
        project.checkout.root,
        ritual is None or _is_continuous(project, ritual["git_head"]),
        policy(project)["sessionRitualStalenessHours"],
        holder["session_id"] if holder else caller,
    )
    return lapse(ritual, situation, gated=gated)


def ritual_is_skipped() -> bool:
    return environment.is_on("DEFT_SESSION_RITUAL_SKIP")


def _is_continuous(project: Project, started_on: str) -> bool:
    """Whether HEAD descends from the ritual's commit. Git would double the hook's time, so the answer is cached."""
    pair = [git.head(project.checkout), started_on]
    if pair[0] == pair[1] or project.cache.get("continuous") == pair:
        return True
    if continuous := git.descends(project.checkout, *pair):
        project.cache.set("continuous", pair)
    return continuous
