from collections.abc import Iterator

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.reports.attention import KINDS, Attention, attention
from xledger.ledger.errors import command
from xledger.ledger.wording import one_line

_LONGEST_MESSAGE = 400


@verb("attention")
@click.option(
    "--kind", "kinds", type=click.Choice(list(KINDS)), metavar="KIND", multiple=True, help=f"Only: {', '.join(KINDS)}."
)
@click.option("--limit", type=click.IntRange(0, 10**9), default=10, metavar="N", help="At most N of a kind (10).")
@as_of_option
def show_attention(caller: Caller, kinds: tuple[str, ...], limit: int, as_of: str | None) -> Reply:
    """List what needs a person, worst first, each with its fix."""
    found = attention(caller, kinds, limit, as_of)
    return Reply(found.as_json(), "\n".join(_lines(found)).rstrip() or "Nothing needs attention.")


def _lines(found: Attention) -> Iterator[str]:
    for kind, count in ((kind, count) for kind, count in found.counts.items() if count):
        items = [each for each in found.items if each.kind == kind]
        yield f"{KINDS[kind]} ({count})"
        for item in items:
            message = one_line(item.message)
            yield "  " + "  ".join(filter(None, [item.short_id, one_line(item.title)]))
            yield f"    {message[:_LONGEST_MESSAGE]}{'...' * (len(message) > _LONGEST_MESSAGE)}"
            yield f"    Fix: {one_line(item.fix)}"
        if count > len(items):
            yield f"  and {count - len(items)} more: {command('attention', '--kind', kind, '--limit', str(count))}"
        yield ""
