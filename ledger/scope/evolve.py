"""How each event changes a scope. These functions record facts and refuse nothing."""

from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.formats.paths import FOLDER_OF, Place, stem_of
from xledger.ledger.formats.xbrief import ENVELOPES, Brief
from xledger.ledger.scope import events
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE, as_worded, criteria, record_digest
from xledger.ledger.scope.state import OPEN, Attestation, Creation, Holder, Scope
from xledger.ledger.scope.vouched import Vouched
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.times import timestamp

_ENDS_OPEN_ITEMS = ("failed", "cancelled")
_CLOSING_ACTION = {"completed": "complete", "failed": "fail", "cancelled": "cancel"}


def evolve(scope: Scope | None, payload: Payload, event: Event) -> Scope | None:
    if isinstance(payload, events.Authored):
        return _apply_authored(scope, payload, event)
    if scope is None:
        return None
    if isinstance(payload, events.Attested):
        return _apply_attestation(scope, payload, event)
    if isinstance(payload, events.Transition):
        return _apply_transition(scope, payload, event)
    if isinstance(payload, events.Removed | events.Dropped | events.NameRetired):
        return None
    if isinstance(payload, events.Claimed):
        return scope._replace(head=event.id, holder=Holder(event.actor, event.session, payload.worktree))
    if isinstance(payload, events.Delivered):
        return scope._replace(head=event.id)
    if isinstance(payload, events.Reopened):
        holder = Holder(event.actor, event.session, payload.worktree) if scope.folder == "active" else None
        return scope._replace(head=event.id, holder=holder)
    if isinstance(payload, events.Renamed):
        return _apply_renaming(scope._replace(head=event.id), payload)
    scope = scope._replace(head=event.id, brief=scope.brief.draft())
    match payload:
        case events.ClausesDerived():
            _stamp_clauses(scope.brief, payload.clauses)
        case events.Relinked():
            _relink(scope.brief, payload.link)
    return scope


def _apply_authored(previous: Scope | None, payload: events.Authored, event: Event) -> Scope:
    place = Place(payload.directory, FOLDER_OF.get(payload.status, ""), event.stream, payload.suffix)
    scope = Scope(place, Brief(payload.text), payload.status, event.id, event.id)
    if previous is not None:
        scope = previous._replace(
            place=place, brief=scope.brief, status=payload.status, head=event.id, revision=event.id
        )
    if isinstance(payload, events.Resolved):
        holder, creation = payload.holder and Holder(*payload.holder), payload.creation and Creation(*payload.creation)
        scope = scope._replace(conflicts=(), kept=payload.keep, holder=holder, creation=creation)
        is_disputed = bool(previous and previous.conflicts)
        scope = scope._replace(unproven=scope.left_unproven() if is_disputed else scope.unproven)
    if not place.folder:
        return scope
    if isinstance(payload, events.Migrated) and previous:
        return _accept_typed_records(_carry_records_over(scope, previous))
    if payload.status in _ENDS_OPEN_ITEMS and not isinstance(payload, events.Edited):
        scope = _note_items_closed_by_ending(scope, previous.brief if previous else None)
    match payload:
        case events.Created():
            scope = scope._replace(creation=Creation(event.id, scope.brief.title))
        case events.Found():
            scope = scope._replace(gated=place.folder == "proposed", creation=Creation("", scope.brief.title))
        case events.Edited():
            scope = _restore_recorded_fields(scope)
        case events.Moved():
            scope = _restore_recorded_fields(scope._replace(gated=False, holder=None))
        case events.Undone() | events.Resolved():
            scope = _drop_absent_attestations(scope._replace(gated=payload.gated))
    return _accept_typed_records(scope)


def _apply_renaming(scope: Scope, payload: events.Renamed) -> Scope:
    return scope._replace(
        names=(*payload.names,),
        attestations=tuple(Attestation(*each) for each in payload.attestations),
        vouched=Vouched(pairs=[(record, wording) for record, wording in payload.vouched]),
        closed_by_ending=frozenset(payload.closed_by_ending),
        closed_before_ending=frozenset(payload.closed_before_ending),
        unproven=frozenset(payload.unproven),
        requeues=payload.requeues,
        shared_name=payload.shared_name,
    )


def _carry_records_over(scope: Scope, previous: Scope) -> Scope:
    """A migration can change the text of criteria. Tie each record to the new text, so that none goes stale."""
    pairs = list(zip(criteria(previous.brief), criteria(scope.brief), strict=False))
    current = [(old, new) for old, new in pairs if (old.record, old.terms) in previous.vouched.pairs]
    # A record that was stale must stay so. It is tied to a wording that no criterion can have.
    stale = {(new.record or "", old.terms + "~") for old, new in pairs if old.record and (old, new) not in current}
    by_key = {old.key: new for old, new in current}
    attestations = (
        each._replace(item=new.key, wording=new.wording, record=new.item.fields.get(each.field, each.record))
        for each in previous.attestations
        if (new := by_key.get(each.item))
    )
    return scope._replace(
        vouched=Vouched(previous.vouched, pairs=stale | {(new.record or "", new.terms) for _, new in current}),
        attestations=tuple(attestations),
        closed_before_ending=frozenset(new.key for old, new in pairs if old.key in previous.closed_before_ending),
    )


def _restore_recorded_fields(scope: Scope) -> Scope:
    """Put the recorded status, evidence and waivers back into an edited brief.

    Otherwise, saving a file that was opened before they were recorded would lose them.
    """
    found = _items_by_key_and_wording(scope.brief) if scope.attestations else {}
    absent = [each for each in scope.attestations if not _is_shown(found, each)]
    if not absent and scope.brief.plan.get("status") == scope.status:
        return scope
    brief = scope.brief.for_stamps()
    brief.plan["status"] = scope.status
    for attestation in absent:
        each = None if _is_shown(found, attestation) else as_worded(brief).get(attestation.item)
        if each and each.wording == attestation.wording and record_digest(found[each.key][0]) is None:
            fields = brief.own_item(each.item.position)
            fields[attestation.field] = attestation.record
            found[each.key] = [fields]
            found[each.wording].append(fields)
    return _drop_absent_attestations(scope if brief.data == scope.brief.data else scope._replace(brief=brief))


def _items_by_key_and_wording(brief: Brief) -> dict[str, list[Object]]:
    found: dict[str, list[Object]] = {}
    for each in criteria(brief):
        found[each.key] = [each.item.fields]
        found.setdefault(each.wording, []).append(each.item.fields)
    return found


def _is_shown(found: dict[str, list[Object]], attestation: Attestation) -> bool:
    items = (*found.get(attestation.item, ()), *found.get(attestation.wording, ()))
    return any(fields.get(attestation.field) == attestation.record for fields in items)


def _drop_absent_attestations(scope: Scope) -> Scope:
    """Forget the attestations that the brief no longer shows. A redacted brief shows none, so it keeps them all."""
    if not scope.attestations or scope.brief.title == events.BLANK:
        return scope
    found = _items_by_key_and_wording(scope.brief)
    return scope._replace(attestations=tuple(each for each in scope.attestations if _is_shown(found, each)))


def _accept_typed_records(scope: Scope) -> Scope:
    """Accept the evidence and waivers that were typed into the brief, each for its criterion's present wording.

    A record that was accepted for a wording which has since gone is not accepted again, so it stays stale.
    """
    if "x-directive" not in scope.brief.text:
        return scope
    present = {(record, each.terms) for each in criteria(scope.brief) if (record := each.record)}
    if present <= scope.vouched.pairs:
        return scope
    orphaned = {record for record, _ in scope.vouched.pairs - present}
    return scope._replace(vouched=Vouched(scope.vouched, pairs=[pair for pair in present if pair[0] not in orphaned]))


def _note_items_closed_by_ending(scope: Scope, earlier: Brief | None) -> Scope:
    """Note that the scope failed or was cancelled, and which items already had that status in the `earlier` brief."""
    if scope.status in scope.closed_by_ending:
        return scope
    closed_before_ending = (
        {each.key for each in criteria(earlier) if each.item.status == scope.status} if earlier else set()
    )
    return scope._replace(
        closed_by_ending=scope.closed_by_ending | {scope.status},
        closed_before_ending=scope.closed_before_ending | closed_before_ending,
    )


def _apply_transition(scope: Scope, payload: events.Transition, event: Event) -> Scope:
    status, brief, at = payload.STATUS, scope.brief.for_stamps(), timestamp(event.at)
    data = brief.data
    brief.plan["status"], brief.plan["updated"] = status, at
    for key in ENVELOPES:
        if isinstance(data.get(key), dict):
            data[key] = data[key] | {"updated": at}
    directory, folder, name, suffix = scope.place
    scope = scope._replace(
        head=event.id,
        brief=brief,
        place=scope.place if folder == FOLDER_OF[status] else Place(directory, FOLDER_OF[status], name, suffix),
        status=status,
        # Blocking and unblocking pass no gate, so a scope that was moved by hand still counts as moved by hand.
        gated=scope.gated or not isinstance(payload, (events.Blocked, events.Unblocked)),
    )
    if isinstance(payload, events.Activated):
        return scope._replace(holder=Holder(event.actor, event.session, payload.worktree))
    if isinstance(payload, events.Requeued):
        return _without_evidence(scope._replace(requeues=scope.requeues + 1))
    return _apply_ending(scope, payload, event) if status in _CLOSING_ACTION else scope


def _without_evidence(scope: Scope) -> Scope:
    """The next holder may not have the code that it spoke of. Waivers stay, since they are about the criterion."""
    for item in scope.brief.items():
        fields = scope.brief.own_item(item.position)
        if fields.pop(EVIDENCE, None) and item.status.startswith("complete"):
            fields["status"] = "pending"
    return scope._replace(attestations=tuple(each for each in scope.attestations if each.field != EVIDENCE))


def _apply_ending(scope: Scope, payload: events.Transition, event: Event) -> Scope:
    brief, at = scope.brief, timestamp(event.at)
    metadata = brief.plan["metadata"] = brief.metadata.copy()
    metadata["lifecycleWrite"] = {"action": _CLOSING_ACTION[payload.STATUS], "writtenAt": at}
    if not isinstance(payload, events.Completed):
        scope = _note_items_closed_by_ending(scope, brief)
        for item in brief.items():
            if item.status in OPEN:
                brief.own_item(item.position)["status"] = payload.STATUS
        return scope
    for each in criteria(brief):
        if scope.is_open(each) or each.item.status == "complete":
            brief.own_item(each.item.position)["status"] = "completed"
    metadata["completedAt"] = at
    if event.session:
        metadata["completedSessionId"] = event.session
    if payload.capacity_bucket:
        metadata["capacityBucket"] = payload.capacity_bucket
    return scope._replace(unproven=frozenset()) if scope.unproven else scope


def _apply_attestation(scope: Scope, payload: events.Attested, event: Event) -> Scope:
    key, brief = payload.item, scope.brief.for_stamps()
    field, record = _field_and_record(payload, event)
    others = [each for each in scope.attestations if each.item != key] if scope.attestations else ()
    attestations = (*others, Attestation(key, payload.wording, field, record))
    criterion = as_worded(brief).get(key)
    if criterion is None:
        # A redacted brief has no items, but a later edit will show the item again, so the attestation is kept.
        kept = attestations if brief.title == events.BLANK else scope.attestations
        return scope._replace(head=event.id, brief=brief, attestations=kept)
    fields = brief.own_item(criterion.item.position)
    fields.pop(DISPOSITION if field == EVIDENCE else EVIDENCE, None)
    fields[field] = record
    terms = criterion.terms if criterion.wording == payload.wording else payload.wording
    vouched = Vouched(scope.vouched, recorded=(fields, terms))
    return scope._replace(head=event.id, brief=brief, attestations=attestations, vouched=vouched)


def _field_and_record(payload: events.Attested, event: Event) -> tuple[str, Object]:
    at = timestamp(event.at)
    if isinstance(payload, events.EvidenceRecorded):
        return EVIDENCE, {
            "kind": payload.kind,
            "pointer": payload.pointer,
            "recorded_at": at,
            "recorded_by": event.actor,
        }
    assert isinstance(payload, events.EvidenceWaived)
    provenance = {"kind": "operator-cli", "actor": event.actor, "eventRef": event.id}
    record = {"disposition": payload.disposition, "reason": payload.reason, "provenance": provenance, "recorded_at": at}
    optional = {"resume_when": payload.resume_when, "deferred_to": payload.deferred_to}
    return DISPOSITION, record | {key: value for key, value in optional.items() if value}


def _stamp_clauses(brief: Brief, clauses: list[str]) -> None:
    acceptance = brief.plan["acceptance"] = object_of(brief.plan.get("acceptance"))
    if not acceptance.setdefault("commands", []):
        acceptance.update(none_stated=True, source_rung="derived")
        acceptance.setdefault("derived_reason", "clauses derived from the brief's own text")
    acceptance["clauses"] = [
        {"id": number, "text": text, "artifact_path": None, "ambiguous": False, "provenance": "statement"}
        for number, text in enumerate(clauses, 1)
    ]


def _relink(brief: Brief, new: str) -> None:
    for link in brief.links():
        if link.target == stem_of(new):
            scheme = "file://" if link.holder[link.key].startswith("file://") else ""
            link.holder[link.key] = scheme + new
