from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, repo_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._subscriptions import at_most_one, changed
from xledger.commands.services.triage import rules, subscribe


@verb("triage:scope-drift", takes_actor=True)
@click.option(
    "--ignore-label", "label", type=TEXT, multiple=True, help="From now on, leave out the issues with this label."
)
@click.option("--ignore-milestone", "milestone", type=TEXT, multiple=True, help="Or those in this milestone.")
@repo_option
def scope_drift(caller: Caller, repo: str | None, **given: Any) -> Reply:
    """List the labels and the milestones of the open issues that no rule covers or ignores."""
    if asked := at_most_one(given):
        return changed(subscribe.ignore(caller, "triage:scope-drift", *asked))
    found = rules.coverage(caller, repo)
    rows = [(kind[:-1], name, count) for kind, counts in found.drift.items() for name, count in counts.items()]
    empty = f"No drift: the rules cover {found.covered} of the {found.open} open issues in the cache."
    return Reply(found.as_json(), Table(("Kind", "Name", "Open issues"), rows, empty))
