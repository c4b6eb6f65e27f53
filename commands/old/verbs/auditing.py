"""The conduct audit, and the events' schemas."""

from collections import Counter
from dataclasses import is_dataclass
from itertools import chain

import click

from xledger.commands.cli.options import Since, as_of_option, limit_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services import signatures
from xledger.commands.services.scopes.lookup import stream_named
from xledger.commands.work.project import Project
from xledger.commands.work.tracked import scan
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.kinds import KINDS, is_brief, subject_of
from xledger.ledger.times import timestamp
from xledger.ledger.wording import one_line
from xledger.projections import tables
from xledger.projections.reports import audit


def _kinds(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> set[str]:
    named = set(" ".join(values).replace(",", " ").split())
    if not named <= {*audit.KINDS, "any"}:
        raise click.BadParameter(f"give `any`, or some of {', '.join(audit.KINDS)}.")
    return set(audit.KINDS) if "any" in named else named


@verb("ledger:audit", "--since 7d --fail-on gate-bypassed,ticked-by-hand")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="KINDS",
    callback=_kinds,
    help=f"Exit 1 on `any`, or on these: {', '.join(audit.KINDS)}.",
)
@click.option("--scope", help="Only of this scope.")
@click.option("--since", type=Since(), help="Only acts from then on.")
@limit_option
@as_of_option
def run_audit(
    call: Call, fail_on: set[str], scope: str | None, since: str | None, limit: int | None, as_of: str | None
) -> Reply:
    """Replay the rules over history, and list each act that went round one."""
    with call.reading() as project:
        if fail_on:
            scan.require_whole_history(project)
        name = scope and stream_named(project, scope)
        found = _findings(project, name, as_of)
    found = [each for each in found if each.at >= (since or "")]
    counts, shown = Counter(each.kind for each in found), found[::-1][:limit][::-1]
    failing = sorted(fail_on & counts.keys())
    lines = [
        f"{timestamp(each.at)}  {each.kind}  {each.stream}  {one_line(each.actor)}: {one_line(each.message)}"
        f" [{' '.join(event[:12] for event in each.events)}]"
        for each in shown
    ]
    lines.append(", ".join(f"{kind}={counts[kind]}" for kind in audit.KINDS if counts[kind]) or "No findings.")
    lines += [f"FAIL: {', '.join(failing)}"] * bool(failing)
    data = {
        "ok": not failing,
        "counts": {kind: counts[kind] for kind in audit.KINDS},
        "findings": [each._asdict() for each in shown],
    }
    return Reply(data, "\n".join(lines), int(bool(failing)))


def _findings(project: Project, name: str | None, as_of: str | None) -> list[audit.Finding]:
    """Changes to the briefs that nobody has recorded yet are judged too, or never recording one would hide it."""
    briefs = (work := UnitOfWork(project)).briefs
    with project.write_lock():
        for each in [] if as_of else [name] if name and is_brief(name) else scan.full_scan(briefs.work):
            briefs.record_edits(each)
        if not as_of:
            briefs.work.text_files.record_all_edits("roadmap")
    changed, unrecorded = {each.name: each for each in work.changed_streams()}, {event.id for event in work.events}
    recorded = tables.replay(project.db, lambda each: each not in changed and (not name or each == name or "/" in each))
    found = audit.audit(
        (each.as_of(as_of) for each in chain(recorded, changed.values())), signatures.approval(project), project.stream
    )
    return [
        each._replace(message=f"{each.message} (not recorded yet)", events=[]) if each.events[0] in unrecorded else each
        for each in found
        if not name or each.stream == name or not work.stream(name).events.keys().isdisjoint(each.events)
    ]


@verb("ledger:schema", "scope.promoted")
@click.argument("wanted", metavar="[TYPE]", required=False)
def schema(call: Call, wanted: str | None) -> Reply:
    """Print the JSON Schemas of the envelope and of each event's payload, or of one."""
    from xledger.ledger.store.validation import Envelope, adapter

    payloads: Object = {}
    for kind in KINDS:
        for name, cls in subject_of(f"{kind}/").payloads.items():
            fields = adapter(cls).json_schema() if is_dataclass(cls) else {"type": "object"}
            known = payloads.setdefault(
                name, fields | {"title": name, "additionalProperties": False, "x-schema": cls.SCHEMA}
            )
            known.setdefault("x-kinds", []).append(kind)
    if wanted and wanted not in payloads:
        raise click.BadParameter(f"the types are {', '.join(sorted(payloads))}.", param_hint="TYPE")
    data = (
        payloads[wanted]
        if wanted
        else {"envelope": Envelope.model_json_schema(), "events": dict(sorted(payloads.items()))}
    )
    return Reply(data, exact_json.dumps(data).rstrip())
