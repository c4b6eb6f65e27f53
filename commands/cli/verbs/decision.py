from typing import Any, BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, check_option, json_in, limit_option
from xledger.commands.cli.output import Reply, Table, rendered
from xledger.commands.cli.verb import verb
from xledger.commands.services.documents import decisions
from xledger.ledger.formats.exact_json import Object, object_of

_EXAMPLE = (
    '--decision "Use SQLite" --governing-rule "No daemon" --alternative PostgreSQL --why-winner "No server"'
    ' --confidence high --revisit-trigger "Writes contend"'
)
_RULE_KEYS = ("description", "path", "rfc2119")


# An option that fills in the record has the name of its key there.
@verb("decision:write", _EXAMPLE, takes_actor=True)
@click.option("--decision", help="What was decided.")
@click.option("--governing-rule", "description", help="The rule or constraint that governs it.")
@click.option("--governing-path", "path", help="Where that rule is written.")
@click.option("--governing-rfc", "rfc2119", help="How strong that rule is: MUST, SHOULD or MAY.")
@click.option("--alternative", "alternativesConsidered", multiple=True, help="What else was considered. Repeatable.")
@click.option("--why-winner", "whyWinner", help="Why this won.")
@click.option("--confidence", help="low, medium or high.")
@click.option("--revisit-trigger", "revisitTrigger", help="What would reopen it.")
@click.option("--scope", "scopes", multiple=True, help="A scope that it is for, which gets a pointer. Repeatable.")
@click.option(
    "--related-issue", "relatedIssues", type=int, multiple=True, metavar="N", help="An issue's number. Repeatable."
)
@click.option("--tag", "tags", multiple=True, help="Repeatable. The first is its area in the journal.")
@click.option("--supersedes", multiple=True, metavar="DECISION", help="An earlier decision that it ends. Repeatable.")
@click.option("--id", help="Its id. By default one is made from the words of --decision.")
@click.option("--standalone", is_flag=True, help="Put no pointer in the scopes.")
@click.option("--body-file", type=click.File("rb"), help="The record as JSON. Flags override its fields.")
def write(caller: Caller, scopes: tuple[str, ...], standalone: bool, body_file: BinaryIO | None, **flags: Any) -> Reply:
    """Record a significant choice. To reverse one, write another that supersedes it."""
    from xledger.commands.services.documents.new_decision import write_decision

    body = object_of(json_in(body_file)) if body_file else {}
    done = write_decision(caller, _overridden(body, flags), scopes, standalone=standalone)
    return Reply(done.as_json(), f"Wrote {done.path}" if done.changed else f"No-op: {done.path} says this already.")


def _overridden(body: Object, flags: Object) -> Object:
    """The body, with the value of each flag that was given. Three of the flags go inside `governingRule`."""
    given = {key: list(value) if isinstance(value, tuple) else value for key, value in flags.items() if value}
    if rule := {key: given.pop(key) for key in _RULE_KEYS if key in given}:
        in_body = body.get("governingRule")
        given["governingRule"] = ({"description": in_body} if isinstance(in_body, str) else object_of(in_body)) | rule
    return body | given


@verb("decision:list", "--query sqlite")
@click.option("--query", help="Only those that contain this text, in any case.")
@click.option("--scope", help="Only those for this scope.")
@click.option("--issue", type=int, metavar="N", help="Only those related to this issue.")
@click.option("--in-force", is_flag=True, help="Leave out those that are superseded.")
@limit_option
@as_of_option
def list_decisions(
    caller: Caller,
    query: str | None,
    scope: str | None,
    issue: int | None,
    in_force: bool,
    limit: int | None,
    as_of: str | None,
) -> Reply:
    """List decisions, newest first."""
    found = decisions.list_decisions(caller, decisions.Filter(query, scope, issue, in_force), limit, as_of)
    rows = [
        (each["name"], "superseded" if each["supersededBy"] else "in force", each.get("decision")) for each in found
    ]
    return Reply(found, Table(("Name", "Standing", "Decision"), rows, "No decisions."))


@verb("decision:journal", "--check", takes_actor=True)
@check_option
def journal(caller: Caller, check: bool) -> Reply:
    """Write specs/_decisions.md, with one line for each decision in force."""
    return rendered(*decisions.write_journal(caller, check=check))
