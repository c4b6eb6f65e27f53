"""Combining what happened to a scope on two branches of its stream."""

from xledger.ledger.formats.exact_json import normal
from xledger.ledger.formats.paths import ENDED, FOLDERS, PROJECT_DEFINITION, STATUSES, progress, stem_of
from xledger.ledger.formats.three_way import Merge, Path
from xledger.ledger.formats.xbrief import ENVELOPES, Brief
from xledger.ledger.scope.criteria import EVIDENCE, RECORD_KEYS, criteria
from xledger.ledger.scope.state import Conflict, Scope
from xledger.ledger.scope.vouched import Vouched

# The ledger writes these fields itself. If two sides differ, both describe the same fact, so either will do.
_WRITTEN_BY_LEDGER = {*RECORD_KEYS, "lifecycleWrite", "completedAt", "completedSessionId", "staleness_flags"}
_DECISIONS_FIELD = "plan.narratives.Decisions"


def rank(scope: Scope) -> int:
    return progress(scope.status)


def likeness(scope: Scope) -> object:
    """Equal for two states that have the same file in the same place, whatever their histories."""
    return scope.place, normal(scope.brief.text)


def merge(base: Scope | None, ours: Scope, theirs: Scope, *, ours_is_chosen: bool = False) -> Scope:
    """Merge two states of a scope. The result lists the conflicts.

    A disputed field shows the side whose status wins, unless `ours_is_chosen`. Otherwise ours wins.
    """
    if ours.is_other_than(theirs):
        return ours._replace(conflicts=(*ours.conflicts, Conflict("name", (ours.head, theirs.head))))
    base = base or min(ours, theirs, key=rank)
    ours, theirs = _with_evidence_for(theirs, base, ours), _with_evidence_for(ours, base, theirs)
    disputed = _lifecycle_conflicts(base, ours, theirs)
    winner = ours if disputed else _winning_side(base, ours, theirs)
    first, second = (theirs, ours) if winner.status != ours.status else (ours, theirs)
    closed = ours.status != theirs.status and ENDED in (rank(ours), rank(theirs))
    yielding = ours_is_chosen and second is ours
    brief, fields = merge_briefs(
        base.brief, first.brief, second.brief, closed=closed, stream=ours.name, yielding=yielding
    )
    if winner.status and brief.status != winner.status and brief not in (ours.brief, theirs.brief):
        brief = brief.for_stamps()
        brief.plan["status"] = winner.status
    layout = theirs.place if ours.place._replace(folder=base.folder) == base.place else ours.place
    kept = {each.item for each in ours.attestations}
    inherited = [
        each
        for each in dict.fromkeys(ours.conflicts + theirs.conflicts)
        if each not in base.conflicts or (each in ours.conflicts and each in theirs.conflicts)
    ]
    # While the work is in dispute, either side's status may yet be chosen.
    outcomes = [(winner, theirs if winner is ours else ours), *[(theirs, ours)] * bool(disputed)]
    return winner._replace(
        place=layout._replace(folder=winner.folder),
        brief=brief,
        head=ours.head,
        revision=_merged_revision(base, ours, theirs),
        creation=max(filter(None, (ours.creation, theirs.creation)), default=None),
        kept=theirs.kept if ours.kept == base.kept else ours.kept,
        attestations=(*ours.attestations, *(each for each in theirs.attestations if each.item not in kept)),
        vouched=Vouched(ours.vouched, theirs.vouched),
        closed_by_ending=ours.closed_by_ending | theirs.closed_by_ending,
        closed_before_ending=ours.closed_before_ending | theirs.closed_before_ending,
        unproven=frozenset().union(*(_unproven(base, *pair) for pair in outcomes)),
        requeues=max(ours.requeues, theirs.requeues),
        shared_name=ours.shared_name or theirs.shared_name,
        names=max(ours.names, theirs.names, key=len),
        conflicts=(*inherited, *(Conflict(field, (ours.head, theirs.head)) for field in disputed + fields)),
    )


def merge_briefs(
    base: Brief, ours: Brief, theirs: Brief, *, closed: bool = False, stream: str = "", yielding: bool = False
) -> tuple[Brief, list[str]]:
    """The merged brief and the fields in conflict. If one side made no change, the other keeps its bytes.

    The result shares data with the sides, so take a draft to change it.
    `closed` says that one side ended the scope. That sets the statuses of its items, so they cannot conflict.
    With `yielding`, theirs wins the conflicts.
    """
    if theirs.has_text_of(base) or theirs.has_text_of(ours):
        return ours, []
    if ours.has_text_of(base):
        return theirs, []

    if "vBRIEFInfo" in base.data and ("vBRIEFInfo" in ours.data) != ("vBRIEFInfo" in theirs.data):
        from xledger.ledger.scope.migration import converted

        base, ours, theirs = map(converted, (base, ours, theirs))

    def is_written_by_ledger(path: Path) -> bool:
        if len(path) == 2 and path[0] in ("plan", *ENVELOPES) and path[1] in ("status", "updated"):
            return True
        if stream == PROJECT_DEFINITION and path[:2] == ("plan", "items") and len(path) == 3:
            return True  # an entry in the registry of scopes, which the next render corrects
        is_link = path[-1:] == ("planRef",) or (path[1:2] == ("references",) and path[-1] == "uri")
        return is_link or not _WRITTEN_BY_LEDGER.isdisjoint(path[-1:]) or (path[-1:] == ("status",) and closed)

    merged = Merge(base.data, ours.data, theirs.data, is_written_by_ledger, yielding=yielding, rank=_rank_of_link)
    if _DECISIONS_FIELD in merged.conflicts:  # each side noted a decision of its own
        merged.conflicts.remove(_DECISIONS_FIELD)
        lines = (line for side in (ours, theirs) for line in side.narratives.get("Decisions", "").splitlines())
        merged.value["plan"]["narratives"]["Decisions"] = "\n".join(dict.fromkeys(lines))
    for side in (ours, theirs):
        if merged.value == side.data:
            return side, merged.conflicts
    return Brief(data=merged.value), merged.conflicts


def _rank_of_link(base: object, value: object) -> tuple[bool, int, bool]:
    """A link that now names another scope wins over one that has only followed a move.

    Where both sides moved a linked scope, the one further along wins there, so the link has to follow that one.
    Between two endings it is always the same, since a later event must not turn it. Resolving them updates the link.
    """
    folder = value.removeprefix("file://").partition("/")[0] if isinstance(value, str) and "/" in value else ""
    is_replaced = folder in FOLDERS and stem_of(str(value)) != stem_of(str(base))
    return is_replaced, progress(STATUSES[folder][0]) if folder in FOLDERS else 0, folder == "completed"


def _lifecycle_conflicts(base: Scope, ours: Scope, theirs: Scope) -> list[str]:
    """The conflict, if both sides resolved a conflict, took the work or ended it, and did so differently."""
    if len({ours.kept, theirs.kept} - {base.kept}) == 2:
        return ["resolution"]
    holders = [side.holder for side in (ours, theirs) if side.holder and _has_taken(base, side)]
    if len({holder.owner for holder in holders}) == 2 or _goes_on(base, ours, theirs) or _goes_on(base, theirs, ours):
        return ["holder"]
    endings = {side.status for side in (ours, theirs) if rank(side) == ENDED and side.status != base.status}
    return ["status"] if len(endings) == 2 else []


def _has_taken(base: Scope, side: Scope) -> bool:
    """A scope that was requeued still names its last holder, who may be the one to take it up again."""
    is_taken_up = base.requeues and base.folder == "pending" and side.folder in ("active", "completed")
    return bool(is_taken_up) or side.holder != base.holder


def _goes_on(base: Scope, old: Scope, requeued: Scope) -> bool:
    """Whether the old holder went on with work that had been taken from them. They may finish it if nobody has it."""
    if not (requeued.requeues > base.requeues == old.requeues) or old.status in (base.status, "cancelled"):
        return False
    has_new_holder = bool(requeued.holder and old.holder and requeued.holder.owner != old.holder.owner)
    return old.status != requeued.status if has_new_holder else old.folder == "active" and requeued.folder == "pending"


def _with_evidence_for(other: Scope, base: Scope, side: Scope) -> Scope:
    """A requeue takes the evidence out, but not from under a completion on the other side, which rests on it."""
    if side.requeues == base.requeues or other.status != "completed":
        return side
    brief, earlier = side.brief.draft(), {(e.key, e.wording): e.item.fields.get(EVIDENCE) for e in criteria(base.brief)}
    for each in criteria(brief):
        if each.record is None and (record := earlier.get((each.key, each.wording))):
            each.item.fields[EVIDENCE] = record
    return side._replace(brief=brief)


def _winning_side(base: Scope, ours: Scope, theirs: Scope) -> Scope:
    """The side whose status wins: the one that changed it or, if both or neither did, the one further along."""
    changed = [side for side in (ours, theirs) if (side.status, side.gated) != (base.status, base.gated)]
    return max(
        changed or (ours, theirs),
        key=lambda side: (rank(side), side.status == "blocked", side.gated, side.holder != base.holder),
    )


def _unproven(base: Scope, winner: Scope, other: Scope) -> frozenset[str]:
    """A merged state meets the gates again: a completion does not cover the criteria that the other side added."""
    inherited = (winner.unproven & other.unproven) | ((winner.unproven | other.unproven) - base.unproven)
    if inherited:
        inherited -= _proven(winner, other) | _proven(other, winner)
    if winner.status != "completed" or other.status == "completed" or base.status == "completed":
        return inherited
    seen = {(each.key, each.terms) for side in (winner, base) for each in criteria(side.brief)}
    added = (each for each in criteria(other.brief) if (each.key, each.terms) not in seen)
    return inherited | {each.key for each in added if other.is_open(each)}


def _proven(side: Scope, other: Scope) -> set[str]:
    """The criteria that this side's own completion has met, in the wording that the other side has."""
    if side.status != "completed" or not side.gated:
        return set()
    theirs = {(each.key, each.terms) for each in criteria(other.brief)}
    return {each.key for each in criteria(side.brief) if (each.key, each.terms) in theirs and not side.is_open(each)}


def _merged_revision(base: Scope, ours: Scope, theirs: Scope) -> str:
    changed = sorted({ours.revision, theirs.revision} - {base.revision})
    return "+".join(changed) or base.revision
