"""What all verbs share: their common flags, and one way to print a result."""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from xledger.commands.adapters import clock
from xledger.commands.cli import output
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.times import before, duration, exact, instant

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Decorator = Callable[[Callable[..., Reply]], Callable[..., Reply]]

_SCOPE_PARAMETERS = ("scope", "scopes", "references", "others", "parent", "depends_on", "added", "removed")


class Text(click.ParamType[str]):
    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value.strip() or self.fail("it is blank.", param, ctx)


class Instant(click.ParamType[str]):
    name = "time"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        problem = f"{value!r} is not an ISO time, such as 2026-07-05T14:00:00Z."
        return exact(instant(value) or self.fail(problem, param, ctx))


class Since(Instant):
    name = "time|age"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        span = duration(value)
        return super().convert(value, param, ctx) if span is None else exact(before(clock.now(), span))


class Seconds(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return (
            self.fail("it is not a number.", param, ctx)
            if "nan" in str(value).lower()
            else super().convert(value, param, ctx)
        )


TEXT, SECONDS = Text(), Seconds(0, 1e6)

scope_argument = click.argument("scope")
reason_option = click.option("--reason", help="Why, for the record.")
as_of_option = click.option("--as-of", type=Instant(), help="Report on the ledger as it stood then.")
limit_option = click.option("--limit", type=click.IntRange(0, 10**9), metavar="N", help="List at most N.")
key_option = click.option("--key", metavar="FILE", help="Sign it with this SSH key.")
check_option = click.option("--check", is_flag=True, help="Write nothing; exit 1 if the file is out of date.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
confirm_option = click.option("--confirm", is_flag=True, help="Confirm that you mean it.")


def json_in(source: BinaryIO | str, limit: int = 1 << 20) -> Any:
    """The JSON in a file or an argument that the user gave."""
    content = source.encode() if isinstance(source, str) else source.read(limit + 1)
    try:
        if len(content) > limit:
            raise Unreadable(f"it is over the limit of {limit >> 20} MiB")
        return exact_json.loads(exact_json.decode(content))
    except Unreadable as cause:
        name = getattr(source, "name", "the JSON")
        raise BadUsage("unreadable", f"Cannot read {name}: {cause}.", "Give valid JSON, in UTF-8.") from None


def options(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order that the help shows them."""
    return lambda function: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), function)


def list_option(*flags: str, help: str) -> Decorator:
    """Words apart by commas or spaces. The flag can be repeated."""

    def split(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
        return list(dict.fromkeys(" ".join(values).replace(",", " ").split()))

    return click.option(*flags, multiple=True, callback=split, metavar="LIST", help=help)


class Verb(click.Command):
    """A command whose function goes from a `Call` and its own options to a `Reply`."""

    formats = False

    def perform(self, params: dict[str, Any], warnings: list[str]) -> tuple[Reply, bool]:
        """The reply, and whether it is wanted as JSON."""
        assert self.callback and self.name
        options = dict(params)
        call = Call(options.pop("project_root"), options.pop("actor", None), options.pop("session_id"), self.name)
        call.warnings, call.offline = warnings, options.pop("offline", False)
        call.claimed, call.writer_token = "writer_token" in options, options.pop("writer_token", None)
        call.as_json = options.pop("as_json") | (self.formats and options.pop("format") == "json")
        return self.callback(call, **options), call.as_json

    def invoke(self, ctx: click.Context) -> int:
        warnings: list[str] = []
        try:
            reply, as_json = self.perform(ctx.params, warnings)
        finally:
            for warning in dict.fromkeys(warnings):
                output.show_warning(warning)
        output.show(reply, as_json=as_json)
        return reply.exit_code


def _scope_names(ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
    """From the folders, so that pressing Tab never opens the ledger. Open work comes first."""
    from click.shell_completion import CompletionItem

    from xledger.commands.adapters.locate import locate
    from xledger.commands.work.tracked.compare import all_places

    with suppress(LedgerError, OSError):
        places = all_places(locate(ctx.params.get("project_root")))
        return [
            CompletionItem(each.stream)
            for each in places
            if each.folder and incomplete in each.stream and each.stream.isprintable()
        ]
    return []


def verb(
    name: str, example: str = "", *, acts: bool = False, formats: bool = False, claimed: bool = False
) -> Callable[[Callable[..., Reply]], Verb]:
    """One that `acts` takes `--actor` and `--offline`. One that `formats` also takes Directive's `--format json`.

    One that only the writer of a `claimed` scope may run takes `--writer-token`.
    """

    def decorate(function: Callable[..., Reply]) -> Verb:
        command = click.command(name, cls=Verb, epilog=f"\b\nExample:\n  xledger {name} {example}".rstrip())(function)
        command.formats = formats
        for param in (each for each in command.params if each.name in _SCOPE_PARAMETERS):
            param.shell_complete = _scope_names  # type: ignore[method-assign]
        if claimed:
            told = "The token from scope:claim, if not in XLEDGER_WRITER_TOKEN."
            command.params.append(click.Option(["--writer-token"], envvar="XLEDGER_WRITER_TOKEN", help=told))
        if acts or claimed:
            command.params.append(click.Option(["--actor"], type=TEXT, envvar="XLEDGER_ACTOR", help="Who acts."))
            command.params.append(click.Option(["--offline"], is_flag=True, help="Do not ask the hub."))
        if formats:
            command.params.append(click.Option(["--format"], type=click.Choice(["text", "json"]), help="As --json."))
        command.params += [
            click.Option(["--session-id"], type=TEXT, metavar="ID", help="The calling session."),
            click.Option(["--project-root"], metavar="DIR", help="The project, if not found from here."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
        ]
        return command

    return decorate
