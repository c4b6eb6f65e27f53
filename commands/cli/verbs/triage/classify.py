import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import repo_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage import rules
from xledger.ledger.errors import Refusal


@verb("triage:classify")
@click.option("--list", "only_rules", is_flag=True, help="List the rules, in the order in which they are tried.")
@click.option("--validate", is_flag=True, help="Only exit 1 if the rules are invalid.")
@click.option("--mirror", "--apply", "mirror", is_flag=True, help="Withdrawn, as in Directive. It always fails.")
@repo_option
def classify(caller: Caller, only_rules: bool, validate: bool, mirror: bool, repo: str | None) -> Reply:
    """Show what policy triageAutoClassify suggests for each issue that has no decision. It decides nothing."""
    if mirror:
        raise Refusal(
            "withdrawn", "Suggestions are not written to the forge as labels.", "Leave out --mirror and --apply."
        )
    found = rules.classified(caller, repo)
    issues = [{"repo": entry.ref.repo, "number": entry.ref.number, **each._asdict()} for entry, each in found.issues]
    data = {
        "ok": True,
        "steers_the_queue": found.is_set_up,
        "rules": [each._asdict() for each in found.rules],
        "issues": issues,
    }
    if validate:
        return Reply(data, "OK: the rules are valid.")
    if only_rules:
        return Reply(data, Table(("Rule", "Action", "Reason"), found.rules, ""))
    rows = [(f"#{entry.ref.number}", each.action, entry.issue["title"], each.reason) for entry, each in found.issues]
    return Reply(data, Table(("Issue", "Suggested", "Title", "Why"), rows, "No rule matches an undecided issue."))
