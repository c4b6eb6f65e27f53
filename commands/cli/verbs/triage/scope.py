import json
from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._subscriptions import at_most_one, changed
from xledger.commands.services.triage import rules, subscribe
from xledger.ledger.issue_rules.subscriptions import NO_EFFECT, PRESETS


@verb("triage:scope", "--add-label bug", takes_actor=True)
@click.option("--list", is_flag=True, expose_value=False, help="Show the rules and the ignores. This is the default.")
@click.option("--add-label", type=TEXT, multiple=True, help="Take the issues with this label.")
@click.option("--add-milestone", type=TEXT, multiple=True, help="Take those in this milestone.")
@click.option("--ignore-label", type=TEXT, multiple=True, help="Leave out those with this label.")
@click.option(
    "--set-preset", type=click.Choice(list(PRESETS)), multiple=True, help="All open issues, or only recent ones."
)
@click.option("--diff-from-upstream", "compare", is_flag=True, help="Also compare the rules with the cached issues.")
@repo_option
def scope(caller: Caller, compare: bool, repo: str | None, **given: Any) -> Reply:
    """Show or change which issues are the project's to triage."""
    if asked := at_most_one(given):
        how, _, kind = asked[0].partition("_")
        if how == "set":
            return changed(subscribe.use_preset(caller, asked[1]))
        return changed(
            (subscribe.subscribe if how == "add" else subscribe.ignore)(caller, "triage:scope", kind, asked[1])
        )
    found, lines = rules.coverage(caller, repo), []
    for rule in found.subscriptions.rules:
        cause = NO_EFFECT.get(rule["rule"])
        lines.append(f"Take    {json.dumps(rule, ensure_ascii=False)}" + f" (no effect: {cause})" * bool(cause))
    lines += (f"Ignore  {json.dumps(each, ensure_ascii=False)}" for each in found.subscriptions.ignores)
    lines.append(f"That covers {found.covered} of the {found.open} open issues in the cache.")
    if compare:
        lines += (f"No cached issue has {name}." for name in found.unused)
        lines += (f"No rule covers {name}." for names in found.drift.values() for name in names)
    return Reply(found.as_json(), "\n".join(lines))
