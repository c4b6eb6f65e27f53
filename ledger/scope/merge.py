"""Combining what happened to a scope on two branches of its stream."""

from ledger.formats.places import FOLDER_OF
from ledger.formats.three_way import Merge, Path
from ledger.formats.xbrief import ENVELOPES, Brief
from ledger.scope.criteria import RECORD_KEYS
from ledger.scope.state import Conflict, Scope

_PROGRESS = {"": 0, "proposed": 0, "pending": 1, "active": 2, "completed": 3, "cancelled": 3}

# The ledger writes these, so two values are two accounts of one fact and either will do.
_LEDGERS = {*RECORD_KEYS, "lifecycleWrite", "completedAt", "completedSessionId", "staleness_flags"}


def progress(scope: Scope) -> int:
    """How far along the scope is."""
    return _PROGRESS[FOLDER_OF.get(scope.status, "")]


def merge(base: Scope | None, ours: Scope, theirs: Scope) -> Scope:
    """Where the sides conflict, ours stands and the result says so."""
    if ours.creation and theirs.creation and ours.creation != theirs.creation:
        return ours._replace(conflicts=(*ours.conflicts, Conflict("name", (ours.head, theirs.head))))
    base = base or min(ours, theirs, key=progress)
    disputed = _disputed(base, ours, theirs)
    leader = ours if disputed else _leader(base, ours, theirs)
    first, second = (theirs, ours) if leader.status != ours.status else (ours, theirs)
    brief, fields = merge_briefs(base.brief, first.brief, second.brief, same_status=ours.status == theirs.status)
    if leader.status and brief.status != leader.status and brief not in (ours.brief, theirs.brief):
        brief.plan["status"] = leader.status
    layout = theirs.place if ours.place._replace(folder=base.folder) == base.place else ours.place
    kept = {each.item for each in ours.attestations}
    inherited = [
        each
        for each in dict.fromkeys(ours.conflicts + theirs.conflicts)
        if each not in base.conflicts or (each in ours.conflicts and each in theirs.conflicts)
    ]
    return leader._replace(
        place=layout._replace(folder=leader.folder),
        brief=brief,
        head=ours.head,
        revision=_revision(base, ours, theirs),
        creation=ours.creation or theirs.creation,
        attestations=(*ours.attestations, *(each for each in theirs.attestations if each.item not in kept)),
        vouched=ours.vouched | theirs.vouched,
        swept=ours.swept | theirs.swept,
        spared=ours.spared | theirs.spared,
        conflicts=(*inherited, *(Conflict(field, (ours.head, theirs.head)) for field in disputed + fields)),
    )


def merge_briefs(base: Brief, ours: Brief, theirs: Brief, *, same_status: bool) -> tuple[Brief, list[str]]:
    """The merged brief and the fields in conflict. If one side made no change, the other keeps its bytes."""
    if theirs.text in (base.text, ours.text):
        return ours, []
    if ours.text == base.text:
        return theirs, []

    def is_ledgers(path: Path) -> bool:
        if len(path) == 2 and path[0] in ("plan", *ENVELOPES) and path[1] in ("status", "updated"):
            return True
        is_link = path[-1:] == ("planRef",) or (path[1:2] == ("references",) and path[-1] == "uri")
        return is_link or not _LEDGERS.isdisjoint(path[-1:]) or (path[-1:] == ("status",) and not same_status)

    merged = Merge(base.data, ours.data, theirs.data, is_ledgers)
    for side in (ours, theirs):
        if merged.value == side.data:
            return side, merged.conflicts
    return Brief(data=merged.value).draft(), merged.conflicts


def _disputed(base: Scope, ours: Scope, theirs: Scope) -> list[str]:
    holders = [side.holder for side in (ours, theirs) if side.holder and side.holder != base.holder]
    if len({(holder.actor, holder.session) for holder in holders}) == 2:
        return ["holder"]
    endings = {side.status for side in (ours, theirs) if progress(side) == 3 and side.status != base.status}
    return ["status"] if len(endings) == 2 else []


def _leader(base: Scope, ours: Scope, theirs: Scope) -> Scope:
    """The side whose status stands: the one that changed it, else the one further along."""
    changed = [side for side in (ours, theirs) if (side.status, side.gated) != (base.status, base.gated)]
    return max(changed or (ours, theirs), key=lambda side: (progress(side), side.gated, side.holder != base.holder))


def _revision(base: Scope, ours: Scope, theirs: Scope) -> str:
    changed = sorted({ours.revision, theirs.revision} - {base.revision})
    return "+".join(changed) or base.revision
