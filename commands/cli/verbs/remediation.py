import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, reason_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.reviews import remediation
from xledger.ledger.review.events import DECISIONS, SPLIT


@verb(
    "remediation:decide",
    'rate-limit --decision continue-fix --reason "One finding is left" --actor lead',
    takes_actor=True,
)
@scope_argument
@click.argument("word", metavar="[DECISION]", type=click.Choice(DECISIONS), required=False)
@click.option("--decision", type=click.Choice(DECISIONS), help="One more attempt, a replacement, or an end.")
@reason_option
@click.option("--replacement", metavar="SCOPE", help="For a split: an existing scope, in place of a new one.")
@click.option("--title", type=TEXT, help="For a split: the new scope's title.")
@click.option(
    "--item",
    "items",
    type=TEXT,
    multiple=True,
    help="For a split: a criterion of the new scope, which otherwise keeps the old one's. Repeatable.",
)
def decide(
    caller: Caller,
    scope: str,
    word: str | None,
    decision: str | None,
    reason: str | None,
    replacement: str | None,
    title: str | None,
    items: tuple[str, ...],
) -> Reply:
    """Decide how work goes on after two failed reviews. Nobody who held, built or reviewed it may decide."""
    decision = decision or word
    if not decision or (decision != SPLIT and (replacement or title or items)):
        raise click.UsageError(f"Give --decision. Only {SPLIT} takes --replacement, --title and --item.")
    decided = remediation.decide(caller, scope, decision, reason, remediation.Replacement(replacement, title, items))
    replaced = f" It is cancelled, and replaced by {decided.replacement}." if decided.replacement else ""
    return Reply(decided.as_json(), f"Decided {decision} for {decided.scope}.{replaced}")
