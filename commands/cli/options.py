"""The options and argument types that several verbs share."""

from collections.abc import Callable
from functools import reduce
from typing import IO, Any, BinaryIO

import click

from xledger.commands.cli.output import Reply
from xledger.commands.services.service import MAX_SECONDS
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.tokens import scrubbed

Decorator = Callable[[Callable[..., Reply]], Callable[..., Reply]]


class Text(click.ParamType[str]):
    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value.strip() or self.fail("it is blank.", param, ctx)


class Moment(NamedTuple):
    """A time as it was typed. It may be a git ref, so `Verb` works it out once it knows the project."""

    text: str
    as_start: bool


class Instant(click.ParamType[Moment]):
    name = "time"
    as_start = False

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Moment:
        return Moment(value, self.as_start)


class Since(Instant):
    as_start = True


class Seconds(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return (
            self.fail("it is not a number.", param, ctx)
            if "nan" in str(value).lower()
            else super().convert(value, param, ctx)
        )


class IssueNumber(click.IntRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number: Any = str(value).strip().removeprefix("#")
        return super().convert(number, param, ctx)


TEXT, SECONDS, ISSUE_NUMBER = Text(), Seconds(0, MAX_SECONDS), IssueNumber(1, 2**31 - 1)

scope_argument = click.argument("scope")
scopes_argument = click.argument("scopes", metavar="SCOPE...", nargs=-1, required=True)
reason_option = click.option("--reason", help="Why, for the record.")
as_of_option = click.option("--as-of", type=Instant(), help="Report on the ledger as it stood at a time or a git ref.")
here_option = click.option("--here", is_flag=True, help="Leave out the work in other worktrees and branches.")
limit_option = click.option("--limit", type=click.IntRange(0, 10**9), metavar="N", help="List at most N.")
key_option = click.option("--key", metavar="FILE", help="Sign it with this SSH key.")
check_option = click.option("--check", is_flag=True, help="Write nothing; exit 1 if the file is out of date.")
quiet_option = click.option("--quiet", is_flag=True, help="Say nothing if it passes.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
person_option = click.option("--confirm", "person_confirms", is_flag=True, help="Confirm an act that needs a person.")
"""For a verb that may need a person. The verb does not see it: it goes to the caller's `ask_person`."""
repo_option = click.option("--repo", metavar="OWNER/NAME", help="The repository, if not origin's.")
confirm_option = click.option("--confirm", is_flag=True, help="Confirm that you mean it.")


def _large_json(content: bytes) -> Any:
    """Straight from the bytes. As one text they would take four times the memory, if a single emoji is among them."""
    from pydantic_core import from_json

    exact_json.require_few_parts(content)
    try:
        return from_json(content.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False, cache_strings="keys")
    except ValueError:  # it may only be half of a surrogate pair; if not, this names the cause as usual
        return exact_json.loads(exact_json.decode(content))


def json_in(source: BinaryIO | str, limit: int = 1 << 20) -> Any:
    """The JSON in a file or an argument that the user gave."""
    content = source.encode() if isinstance(source, str) else source.read(limit + 1)
    try:
        if len(content) > limit:
            raise Unreadable(f"it is over the limit of {limit >> 20} MiB")
        return exact_json.loads(exact_json.decode(content)) if len(content) <= 16 << 20 else _large_json(content)
    except Unreadable as cause:
        name = getattr(source, "name", "the JSON")
        raise BadUsage("unreadable", f"Cannot read {name}: {cause}.", "Give valid JSON, in UTF-8.") from None


def text_or_stdin(text: str, limit: int = 1 << 20) -> str:
    """The text itself or, if it is a dash, what stdin holds."""
    if text != "-":
        return text
    with click.open_file("-", "rb") as stdin:
        return text_in(stdin, "stdin", limit)


def text_in(source: IO[bytes], name: str, limit: int = 1 << 20) -> str:
    content = source.read(limit + 1)
    try:
        if len(content) > limit:
            raise Unreadable(f"it is over the limit of {limit >> 20} MiB")
        return scrubbed(exact_json.normal(exact_json.decode(content)))
    except Unreadable as cause:
        raise BadUsage("unreadable", f"Cannot read {name}: {cause}.", "Give text, in UTF-8.") from None


def options(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order that the help shows them."""
    return lambda function: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), function)


def list_option(*flags: str, help: str) -> Decorator:
    """An option that takes words, separated by commas or spaces. The flag can be repeated."""

    def split(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
        return list(dict.fromkeys(" ".join(values).replace(",", " ").split()))

    return click.option(*flags, multiple=True, callback=split, metavar="LIST", help=help)
