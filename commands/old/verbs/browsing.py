"""Looking at scopes."""

from collections.abc import Iterator

import click

from xledger.commands.cli.output import Reply, Table, one_line
from xledger.commands.cli.verb import as_of_option, limit_option, scope_argument, verb
from xledger.commands.old.call import Call
from xledger.commands.services.authority import signatures
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.changes import Changes
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import object_of, text_of, texts_of
from xledger.ledger.formats.paths import FOLDER_OF, FOLDERS
from xledger.ledger.scope import evidence_gate
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import timestamp
from xledger.projections.read import scopes

_EVENTS_SHOWN = 10


@verb("scope:list", "--folder pending --tag security")
@click.option("--folder", "folders", type=click.Choice(FOLDERS), multiple=True, help="In this folder. Repeatable.")
@click.option(
    "--status",
    "statuses",
    type=click.Choice(list(FOLDER_OF)),
    metavar="STATUS",
    multiple=True,
    help="With this status. Repeatable.",
)
@click.option("--tag", "tags", multiple=True, help="With this tag. Repeat it to ask for several at once.")
@click.option("--text", help="With this in its name, title, narratives or items, in any case.")
@limit_option
@as_of_option
def list_scopes(
    call: Call,
    folders: tuple[str, ...],
    statuses: tuple[str, ...],
    tags: tuple[str, ...],
    text: str | None,
    limit: int | None,
    as_of: str | None,
) -> Reply:
    """List scopes by folder, then rank, then name."""
    with call.report(as_of) as project:
        found = scopes.listed(project.db, folders=folders, statuses=statuses, tags=tags, text=text, limit=limit)
    rows = [(each.status, each.name, each.title) for each in found]
    return Reply([each._asdict() for each in found], Table(("Status", "Name", "Title"), rows, "No scopes."))


@verb("scope:show", "rate-limit")
@scope_argument
@as_of_option
def show(call: Call, scope: str, as_of: str | None) -> Reply:
    """Show a scope: where it stands, what each criterion still needs, and its latest events."""
    with call.reading() as project, project.write_lock():
        files = Briefs(Changes(project)).comparison(resolve(project, scope))
        scan.warn_of(project, [] if as_of else files.states())
        stream = files.stream.as_of(as_of)
        found = signatures.for_the_gate(project, stream)
        signers = signatures.waiver_signers(project, stream, found) if found else {}
    if found is None:
        if files.unreadable:
            raise files.unreadable[0].refusal()
        cause, fix = (
            ("did not exist then", "scope:list") if files.stream.events else ("is not recorded yet", "ledger:record")
        )
        raise Refusal("scope-not-found", f"{stream.name} {cause}.", command(fix))
    judgements = evidence_gate.judgements(found)
    data = (
        summary(found)
        | _relations(found)
        | {
            "gated": found.gated,
            "holder": found.holder._asdict() if found.holder and found.folder == "active" else None,
            "conflicts": [conflict.field for conflict in found.conflicts],
            "items": [each.as_json(found) | {"signed_by": signers.get(each.criterion.key)} for each in judgements],
            "events": [_event(stream, event) for event in stream],
            "brief": found.brief.data,
        }
    )
    return Reply(data, "\n".join(_lines(stream, found, judgements, signers)))


def _relations(scope: Scope) -> dict[str, list[str]]:
    links = scope.brief.links()
    return {
        "tags": texts_of(scope.brief.plan.get("tags")),
        "parents": list(dict.fromkeys(link.target for link in links if link.kind == "parent")),
        "children": list(dict.fromkeys(link.target for link in links if link.kind == "child")),
        "depends_on": scope.brief.dependencies,
    }


def _event(stream: Stream[Scope], event: Event) -> dict[str, object]:
    reason = getattr(stream.subject.payload(event), "reason", None)
    return {"id": event.id, "type": event.type, "at": event.at, "actor": event.actor, "reason": reason}


def _lines(
    stream: Stream[Scope], scope: Scope, judgements: list[evidence_gate.Judgement], signers: dict[str, str]
) -> Iterator[str]:
    yield one_line(scope.brief.title or scope.name)
    yield f"  {scope.place.path}"
    yield f"  status: {scope.status}" + ("" if scope.gated else " (set by hand, past the gates)")
    if scope.holder and scope.folder == "active":
        yield f"  held by: {one_line(scope.holder.actor)} in {scope.holder.worktree}"
    for conflict in scope.conflicts:
        yield f"  conflict: {conflict.field}"
    yield from (
        f"  {key.replace('_', ' ')}: {one_line(', '.join(each))}" for key, each in _relations(scope).items() if each
    )
    if judgements:
        yield "Criteria"
    for judgement in judgements:
        item = judgement.criterion.item
        indent = "  " * (1 + item.position.count("."))
        approval = f"; {signatures.standing(signers.get(judgement.criterion.key))}" * (DISPOSITION in item.fields)
        line = one_line(f"{judgement.criterion.label}: {item.title} ({_standing(judgement)}{approval})")
        yield f"{indent}[{'x' if judgement.met else ' '}] {line}"
    yield "Events"
    for event in list(stream)[-_EVENTS_SHOWN:]:
        details = _event(stream, event)
        yield (
            f"  {event.id[:12]}  {timestamp(event.at)}  "
            + "  ".join(one_line(details[key]) for key in ("type", "actor", "reason")).rstrip()
        )


def _standing(judgement: evidence_gate.Judgement) -> str:
    fields = judgement.criterion.item.fields
    evidence, disposition = object_of(fields.get(EVIDENCE)), object_of(fields.get(DISPOSITION))
    said = [evidence.get("kind"), evidence.get("pointer"), disposition.get("disposition"), disposition.get("reason")]
    return judgement.cause or ": ".join(filter(None, map(text_of, said))) or judgement.criterion.item.status
