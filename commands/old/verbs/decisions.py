"""The decision log."""

from typing import Any, BinaryIO

import click

from xledger.commands.cli.options import as_of_option, check_option, json_in, limit_option
from xledger.commands.cli.output import Reply, Table, rendered
from xledger.commands.old.call import Call, verb
from xledger.commands.services import render
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.tracked import folders
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable, list_of, object_of, text_of, texts_of
from xledger.ledger.formats.paths import numbered, slug_of, stem_of
from xledger.ledger.formats.three_way import leaves
from xledger.ledger.scope.edits import note_decision
from xledger.ledger.times import timestamp
from xledger.projections import tables
from xledger.projections.read import decisions
from xledger.projections.read.scopes import fold_text

_EXAMPLE = (
    '--decision "Use SQLite" --governing-rule "No daemon" --alternative PostgreSQL --why-winner "No server"'
    ' --confidence high --revisit-trigger "Writes contend"'
)


@verb("decision:write", _EXAMPLE, acts=True)
@click.option("--decision", help="What was decided.")
@click.option("--governing-rule", "description", help="The rule or constraint that governs it.")
@click.option("--governing-path", "path", help="Where that rule is written.")
@click.option("--governing-rfc", "rfc2119", help="How strong it is: MUST, SHOULD or MAY.")
@click.option("--alternative", "alternativesConsidered", multiple=True, help="What else was considered. Repeatable.")
@click.option("--why-winner", "whyWinner", help="Why this won.")
@click.option("--confidence", help="low, medium or high.")
@click.option("--revisit-trigger", "revisitTrigger", help="What would reopen it.")
@click.option("--scope", "scopes", multiple=True, help="A scope that it is for, which gets a pointer. Repeatable.")
@click.option("--related-issue", "relatedIssues", type=int, multiple=True, metavar="N", help="Repeatable.")
@click.option("--tag", "tags", multiple=True, help="Repeatable. The first is its area in the journal.")
@click.option("--supersedes", multiple=True, metavar="DECISION", help="An earlier decision that it ends. Repeatable.")
@click.option("--id", help="Its id, if not made from its words.")
@click.option("--standalone", is_flag=True, help="Put no pointer in the scopes.")
@click.option("--body-file", type=click.File("rb"), help="The record as JSON. Flags go over it.")
def write(call: Call, scopes: tuple[str, ...], standalone: bool, body_file: BinaryIO | None, **given: Any) -> Reply:
    """Record a significant choice. To reverse one, write another that supersedes it."""
    from xledger.ledger.formats.decision import checked

    fields = _fields(object_of(json_in(body_file)) if body_file else {}, given)
    with call.scopes() as briefs:
        known = _known(briefs)
        found = [briefs.load(resolve(briefs.work.project, each)) for each in scopes]
        defaults = {"id": slug_of(text_of(fields.get("decision")), 64), "timestamp": timestamp(briefs.work.author.at)}
        fields |= {"activeScopeRefs": [each.place.path for each in found]} if found else {}
        try:
            record = checked(defaults | fields)
        except Unreadable as cause:
            raise BadUsage(
                "bad-decision", f"The record is invalid: {cause}.", "xledger decision:write --help"
            ) from None
        older = [_named(known, each) for each in record.get("supersedes", ())]
        record |= {"supersedes": [each["name"] for each in older]} if older else {}
        same = next((each for each in known if _says(each) == _says(record) and not each["supersededBy"]), None)
        if same is None:
            _require_in_force(older)
        path = same["path"] if same else _free_path(briefs, record, known)
        if same:
            briefs.work.text_files.apply(f"decision/{same['name']}", [])
        else:
            briefs.work.text_files.write("decision", path, exact_json.dumps(record))
        for scope in () if standalone else found:
            briefs.apply(scope.name, note_decision(briefs.load(scope.name), path, record["decision"]))
    data = {"path": path, "id": record["id"], "changed": same is None, "record": record}
    return Reply(data, f"No-op: {path} says this already." if same else f"Wrote {path}")


def _fields(body: Object, given: Object) -> Object:
    rule = {key: value for key in ("description", "path", "rfc2119") if (value := given.pop(key))}
    stated = body.get("governingRule")
    earlier = {"description": stated} if isinstance(stated, str) else object_of(stated)
    flags = {key: list(value) if isinstance(value, tuple) else value for key, value in given.items() if value}
    return body | flags | ({"governingRule": earlier | rule} if rule else {})


def _says(record: Object) -> Object:
    return {key: value for key, value in record.items() if key not in ("timestamp", "name", "path", "supersededBy")}


def _known(briefs: Briefs) -> list[Object]:
    """With those that were added or edited by hand."""
    briefs.work.text_files.record_all_edits("decision")
    with tables.viewing(briefs.work.db, briefs.work.changed_streams()):
        return decisions.listed(briefs.work.db)


def _named(known: list[Object], reference: str) -> Object:
    name = stem_of(reference).removesuffix(".decision.json")
    found = [each for each in known if each["name"] == name] or [each for each in known if each.get("id") == name]
    found = [each for each in found if not each["supersededBy"]] or found
    if len(found) != 1:
        message = f"{'Several decisions are' if found else 'No decision is'} called {reference}."
        raise Refusal("decision-not-found", message, command("decision:list"))
    return found[0]


def _require_in_force(older: list[Object]) -> None:
    for each in (record for record in older if record["supersededBy"]):
        message = f"{each['name']} is superseded already."
        raise Refusal("superseded", message, f"Pass --supersedes {each['supersededBy']}")


def _free_path(briefs: Briefs, record: Object, known: list[Object]) -> str:
    folder, taken = f"{folders.layout(briefs.work.project)}/decisions", {each["name"] for each in known}
    paths = (
        f"{folder}/{name}.decision.json"
        for name in numbered(f"{record['timestamp'][:10]}-{record['id']}")
        if name not in taken
    )
    return next(path for path in paths if not briefs.work.checkout.stat(path))


@verb("decision:list", "--query sqlite")
@click.option("--query", help="With this anywhere in it, in any case.")
@click.option("--scope", help="For this scope.")
@click.option("--issue", type=int, metavar="N", help="Related to this issue.")
@click.option("--in-force", is_flag=True, help="Not those that are superseded.")
@limit_option
@as_of_option
def list_decisions(
    call: Call,
    query: str | None,
    scope: str | None,
    issue: int | None,
    in_force: bool,
    limit: int | None,
    as_of: str | None,
) -> Reply:
    """List decisions, newest first."""
    with call.report(as_of) as project:
        known = decisions.listed(project.db) if as_of else _known(UnitOfWork(project).briefs)
        name = scope and resolve(project, scope)
    found = [
        each
        for each in reversed(known)
        if not (in_force and each["supersededBy"]) and issue in (None, *list_of(each.get("relatedIssues")))
        if name in (None, *map(stem_of, texts_of(each.get("activeScopeRefs"))))
        if any(fold_text(query or "") in fold_text(text_of(value)) for _, value in leaves(each))
    ][:limit]
    rows = [
        (each["name"], "superseded" if each["supersededBy"] else "in force", each.get("decision")) for each in found
    ]
    return Reply(found, Table(("Name", "Standing", "Decision"), rows, "No decisions."))


@verb("decision:journal", "--check", acts=True)
@check_option
def journal(call: Call, check: bool) -> Reply:
    """Write specs/_decisions.md, with one line for each decision in force."""
    with call.briefs(dry_run=check) as briefs:
        _known(briefs)
        return rendered(decisions.JOURNAL, render.generate(briefs.work, decisions.JOURNAL, check=check))
