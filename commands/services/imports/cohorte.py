"""Adopting cohorte's files, and keeping a spec's front matter current while `drive` runs it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from xledger.commands.adapters import git_delivery
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.delivery_branch import landing_branch
from xledger.commands.services.imports.adopt import adopt
from xledger.commands.services.imports.identity import scope_of
from xledger.commands.services.scopes.lifecycle import promote_in
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats import cohorte_spec, exact_json
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES
from xledger.ledger.imports import cohorte
from xledger.ledger.imports.item import Item, source_of
from xledger.ledger.review import drive
from xledger.ledger.review.events import FindingsAdopted, Review, stream_of
from xledger.ledger.scope.events import Edited
from xledger.ledger.scope.state import Scope
from xledger.projections.pages import backlog, decision_journal

_NO_FEATURE = "refactor-backlog"
"""What a finding is filed under if no feature deferred it."""


def adopt_all(work: UnitOfWork, *, as_proposed: bool) -> dict[str, int]:
    """Returns how many of each were new. None of cohorte's files is changed."""
    paths = sorted(filter(cohorte_spec.is_path, (f"specs/{each}" for each in work.checkout.names("specs"))))
    specs = [each for path in paths for each in _spec_at(work, path)]
    done = adopt(work, cohorte.SOURCE, specs, as_proposed=as_proposed)
    for spec in specs:
        if (scope := scope_of(work, cohorte.SOURCE, spec.id)) and scope.folder not in ("completed", "cancelled"):
            _take_new_criteria(work, scope, spec)
    work.notes += (f"Not carried from specs/: {what} ({', '.join(ids[:5])})." for what, ids in done.not_carried.items())
    names = {item.id: event.stream for item, event in done.adopted}
    return {"specs": len(done.adopted), "decisions": _adopt_decisions(work), "findings": _adopt_findings(work, names)}


@service
def scope_to_drive(caller: Caller, reference: str, require_can_start: Callable[[], None]) -> str:
    """If the reference means a spec, its scope. That is adopted, given the spec's new criteria, and promoted.

    A scope's name outranks a spec's id.
    """
    path = caller.checkout.inside(reference if reference.endswith(".md") else f"specs/{reference}.md") or ""
    with suppress(LedgerError), preview(caller) as work:
        path = path if reference.endswith(".md") else str(source_of(load(work, reference).brief).get("path"))
    if not (cohorte_spec.is_path(path) and caller.checkout.has(path)):
        return reference
    with write(caller, "scope:promote") as work:
        if (item := next(_spec_at(work, path), None)) is None:
            return reference
        if (
            status := cohorte_spec.fields_of(_text_at(work, path)).get("status", "").lower() or "draft"
        ) not in cohorte.BUILDABLE:
            raise BadUsage(
                "spec-not-frozen", f"{path} is {status}, so it cannot be built.", "Set its status to frozen."
            )
        adopt(work, cohorte.SOURCE, [item], as_proposed=True)
        scope = scope_of(work, cohorte.SOURCE, item.id) or work.briefs.load(item.name)
        _take_new_criteria(work, scope, item)
        if scope.folder == "proposed":
            require_can_start()
            promote_in(work, work.briefs.load(scope.name), f"{path} is {status}")
    return scope.name


def keep_current(work: UnitOfWork, scope: Scope, review: Review, *, builds: bool) -> None:
    """Have the scope's spec, if it has one, show the phase that is due, or how the loop ended."""
    path = str(source_of(scope.brief).get("path"))
    if not (cohorte_spec.is_path(path) and cohorte_spec.fields_of(text := _text_at(work, path))):
        return
    values = ("in-progress", drive.pass_of(review), drive.phase_due(review, builds=builds))
    if review.stopped:
        values = ("in-review", 0, "done") if review.stopped.exit_code == drive.CLEAN else ("blocked", *values[1:])
    changed = cohorte_spec.with_fields(text, dict(zip(cohorte_spec.LOOP_FIELDS, values, strict=True)))
    work.write(path, changed.encode(), text.encode())


def _take_new_criteria(work: UnitOfWork, scope: Scope, spec: Item) -> None:
    """A criterion that the spec has lost or reworded stays, since dropping one is a weakening that must be meant."""
    present = {each.title for each in scope.brief.items()}
    if new := [{"title": text, "status": "pending"} for text in dict(spec.criteria) if text not in present]:

        def added(now: Scope) -> list[Edited]:
            brief = now.brief.draft()
            brief.plan["items"] = [*(brief.plan.get("items") or ()), *new]
            return [Edited(brief.text, now.place.directory, now.place.suffix, now.status, f"from {spec.path}")]

        work.briefs.edit(scope.name, added)
        work.notes.append(f"{scope.name} has gained the new boxes of {spec.path} as criteria.")


def _text_at(work: UnitOfWork, path: str) -> str:
    try:
        return exact_json.decode(work.checkout.read(path, MAX_SCOPE_BYTES) or b"")
    except Unreadable as cause:
        work.notes.append(f"Passed over {path}: {cause}.")
        return ""


def _spec_at(work: UnitOfWork, path: str) -> Iterator[Item]:
    fields = cohorte_spec.fields_of(text := _text_at(work, path))
    if fields.get("status") == "shipped" and work.checkout.repository:
        landed = git_delivery.content_at(work.checkout, landing_branch(work.project), path) or b""
        fields = cohorte_spec.fields_of(landed.decode(errors="replace"))
    return filter(None, [cohorte.spec(path, text, has_landed=fields.get("status") == "shipped")])


def _handwritten(work: UnitOfWork, path: str) -> str:
    text = exact_json.normal(_text_at(work, path))
    return "" if text.startswith("<!-- Written by xledger") else text


def _adopt_decisions(work: UnitOfWork) -> int:
    records, left_out = cohorte.decisions(_handwritten(work, decision_journal.PATH))
    work.notes += (f"Not carried from {decision_journal.PATH}: {line[:100]}" for line in left_out)
    new = {name: each for name, each in records.items() if not work.has_events(f"decision/{name}")}
    for name, record in new.items():
        path = f"{folders.layout(work.project)}/decisions/{name}.decision.json"
        work.text_files.write("decision", path, exact_json.dumps(record), f"adopted from {decision_journal.PATH}")
    return len(new)


def _adopt_findings(work: UnitOfWork, adopted_now: dict[str, str]) -> int:
    by_stream, count = defaultdict[str, list[tuple[str, str, str]]](list), 0
    for feature, found in cohorte.findings(_handwritten(work, backlog.BACKLOG)):
        scope = scope_of(work, cohorte.SOURCE, feature) if feature else None
        by_stream[stream_of(scope.first_name if scope else adopted_now.get(feature or "", _NO_FEATURE))].append(found)
    for name, listed in by_stream.items():
        payloads = map(work.stream(name).subject.payload, work.stream(name))
        earlier = {each[0] for payload in payloads if isinstance(payload, FindingsAdopted) for each in payload.findings}
        if new := tuple(each for each in dict.fromkeys(listed) if each[0] not in earlier):
            work.record(name, [FindingsAdopted(new)])
            count += len(new)
    return count
