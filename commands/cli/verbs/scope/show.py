from collections.abc import Iterator

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, scope_argument
from xledger.commands.cli.output import Reply, comment_lines
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes.show import Shown
from xledger.commands.services.scopes.show import show as show_scope
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.lease.owners import labelled
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE
from xledger.ledger.scope.evidence_gate import Judgement, is_unproven
from xledger.ledger.scope.fields import fields_of
from xledger.ledger.scope.planning import short_id
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import first_few, one_line

_EVENTS_SHOWN = 10
_DESCRIPTION_LINES = 20


@verb("scope:show", "rate-limit")
@scope_argument
@as_of_option
def show(caller: Caller, scope: str, as_of: str | None) -> Reply:
    """Show a scope: where it stands, what each criterion still needs, its review, comments and latest events."""
    shown = show_scope(caller, scope, as_of)
    return Reply(shown.as_json(), "\n".join(_lines(shown)))


def _lines(shown: Shown) -> Iterator[str]:
    scope = shown.scope
    yield one_line(scope.brief.title or scope.name)
    yield f"  {scope.place.path} (id {short_id(scope.first_name)})"
    yield f"  status: {scope.status}" + ("" if scope.gated else " (set by hand, past the gates)")
    if is_unproven(scope, needs_review=False):
        yield "  unproven: a merge has added a criterion that its completion never met"
    if shown.place:
        yield f"  latest work: on {one_line(str(shown.place))}, not in this checkout"
    if landed := shown.landed:
        commit = (
            f"{landed.commit[:12]} at {clock.shown(landed.at or '')}"
            if landed.commit
            else "before this shallow clone begins"
        )
        yield f"  landed: {commit}" + (f", released in {one_line(landed.release)}" if landed.release else "")
    if scope.former_names:
        yield f"  former names: {', '.join(scope.former_names)}"
    if scope.holder and scope.folder == "active":
        yield f"  held by: {one_line(labelled(scope.holder.actor or ''))} in {scope.holder.worktree}"
    for conflict in scope.conflicts:
        yield f"  conflict: {conflict.field}"
    yield from _fields(scope)
    for key, names in shown.relations().items():
        if names:
            yield f"  {key.replace('_', ' ')}: {one_line(', '.join(names))}"
    if description := fields_of(scope.brief)["description"]:
        lines = description.strip().splitlines()
        yield "Description"
        yield from (f"  {each}".rstrip() for each in first_few(lines, _DESCRIPTION_LINES))
    if shown.criteria:
        yield "Criteria"
    for judgement in shown.criteria:
        yield _criterion(judgement, shown.signers.get(judgement.criterion.key))
    if review := shown.latest_review():
        yield f"Review: {review['outcome']}, by {one_line(review['by'])} at {clock.shown(review['at'])}"
        yield from (f"  - {one_line(each)}" for each in filter(None, [review["fault"], *review["findings"]]))
    yield from comment_lines(shown.comments, None)
    yield "Events"
    for event in shown.events()[-_EVENTS_SHOWN:]:
        details = "  ".join(map(one_line, (event["type"], labelled(event["actor"] or ""), event["reason"]))).rstrip()
        yield f"  {event['id'][:12]}  {clock.shown(event['at'])}  {details}"


def _fields(scope: Scope) -> Iterator[str]:
    fields = fields_of(scope.brief)
    values = {
        **{key: fields.get(key) for key in ("priority", "rank", "assignee")},
        "due": fields["due"] and clock.shown_due(fields["due"]),
        "file scope": ", ".join(fields["file_scope"]) or None,
    }
    yield from (f"  {key}: {one_line(value)}" for key, value in values.items() if value is not None)
    yield from (f"  acceptance command: {one_line(each)}" for each in fields["commands"])


def _criterion(judgement: Judgement, signer: str | None) -> str:
    item = judgement.criterion.item
    evidence, waiver = object_of(item.fields.get(EVIDENCE)), object_of(item.fields.get(DISPOSITION))
    said = [evidence.get("kind"), evidence.get("pointer"), waiver.get("disposition"), waiver.get("reason")]
    standing = judgement.cause or ": ".join(filter(None, map(text_of, said))) or item.status
    if DISPOSITION in item.fields:
        standing += f"; {signature_standing(signer)}"
    if judgement.criterion.check and not judgement.met:
        standing += f"; check: {judgement.criterion.check}"
    indent = "  " * (1 + item.position.count("."))
    return f"{indent}[{'x' if judgement.met else ' '}] " + one_line(
        f"{judgement.criterion.label}: {judgement.criterion.title} ({standing})"
    )
