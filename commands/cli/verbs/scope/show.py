from collections.abc import Iterator

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes.show import Shown
from xledger.commands.services.scopes.show import show as show_scope
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.lease.owners import labelled
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE
from xledger.ledger.scope.evidence_gate import Judgement, is_unproven
from xledger.ledger.times import timestamp
from xledger.ledger.wording import one_line

_EVENTS_SHOWN = 10


@verb("scope:show", "rate-limit")
@scope_argument
@as_of_option
def show(caller: Caller, scope: str, as_of: str | None) -> Reply:
    """Show a scope: where it stands, what each criterion still needs, and its latest events."""
    shown = show_scope(caller, scope, as_of)
    return Reply(shown.as_json(), "\n".join(_lines(shown)))


def _lines(shown: Shown) -> Iterator[str]:
    scope = shown.scope
    yield one_line(scope.brief.title or scope.name)
    yield f"  {scope.place.path}"
    yield f"  status: {scope.status}" + ("" if scope.gated else " (set by hand, past the gates)")
    if is_unproven(scope, needs_review=False):
        yield "  unproven: a merge has added a criterion that its completion never met"
    if shown.place:
        yield f"  latest work: on {one_line(str(shown.place))}, not in this checkout"
    if landed := shown.landed:
        commit = f"{landed.commit[:12]} at {landed.at}" if landed.commit else "before this shallow clone begins"
        yield f"  landed: {commit}" + (f", released in {one_line(landed.release)}" if landed.release else "")
    if scope.former_names:
        yield f"  former names: {', '.join(scope.former_names)}"
    if scope.holder and scope.folder == "active":
        yield f"  held by: {one_line(labelled(scope.holder.actor or ''))} in {scope.holder.worktree}"
    for conflict in scope.conflicts:
        yield f"  conflict: {conflict.field}"
    for key, names in shown.relations().items():
        if names:
            yield f"  {key.replace('_', ' ')}: {one_line(', '.join(names))}"
    if shown.criteria:
        yield "Criteria"
    for judgement in shown.criteria:
        yield _criterion(judgement, shown.signers.get(judgement.criterion.key))
    yield "Events"
    for event in shown.events()[-_EVENTS_SHOWN:]:
        details = "  ".join(map(one_line, (event["type"], labelled(event["actor"] or ""), event["reason"]))).rstrip()
        yield f"  {event['id'][:12]}  {timestamp(event['at'])}  {details}"


def _criterion(judgement: Judgement, signer: str | None) -> str:
    item = judgement.criterion.item
    evidence, waiver = object_of(item.fields.get(EVIDENCE)), object_of(item.fields.get(DISPOSITION))
    said = [evidence.get("kind"), evidence.get("pointer"), waiver.get("disposition"), waiver.get("reason")]
    standing = judgement.cause or ": ".join(filter(None, map(text_of, said))) or item.status
    if DISPOSITION in item.fields:
        standing += f"; {signature_standing(signer)}"
    indent = "  " * (1 + item.position.count("."))
    return f"{indent}[{'x' if judgement.met else ' '}] " + one_line(
        f"{judgement.criterion.label}: {judgement.criterion.title} ({standing})"
    )
