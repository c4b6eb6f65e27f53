"""The `xledger` command: it loads one verb, and turns every failure into a message and an exit code."""

from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, cast

import click

from xledger.commands.catalog import ALIASES, ERROR_CODES, EVERYDAY, INSTEAD, JOBS, NOT_OFFERED, VERBS, module_of
from xledger.commands.cli import output
from xledger.commands.cli.eager_flags import WithHelp, printing_flag
from xledger.commands.services.service import system_errors_explained
from xledger.ledger import __version__
from xledger.ledger.errors import BadUsage, LedgerError, command
from xledger.ledger.tokens import without_tokens

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from xledger.commands.cli.verb import Verb


def verb_named(name: str) -> "Verb":
    defined = vars(import_module(f"xledger.commands.cli.verbs.{module_of(name)}")).values()
    return cast("Verb", next(each for each in defined if isinstance(each, click.Command) and each.name == name))


class Verbs(WithHelp, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = ALIASES.get(cmd_name, cmd_name)
        return verb_named(name) if name in VERBS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, *rest = args
        if name not in (*VERBS, *ALIASES) and not ctx.resilient_parsing:
            raise _unknown(name, rest)
        # Task runners put a bare `--` between the verb and its flags.
        return name, self.get_command(ctx, name), rest[1:] if rest[:1] == ["--"] else rest

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """By name alone, since click would import every verb to describe it."""
        from click.shell_completion import CompletionItem

        return [CompletionItem(name) for name in (*VERBS, *ALIASES) if name.startswith(incomplete)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Every day"):
            formatter.write_dl(list(EVERYDAY.items()))
        with formatter.section("More"):
            formatter.write_text(f"Each verb has --help. `xledger verbs JOB` lists those for: {', '.join(JOBS)}.")


def _unknown(name: str, rest: list[str]) -> BadUsage:
    from difflib import get_close_matches

    if any(f"{name}:".replace("-", ":").startswith(f"{each}:".replace("-", ":")) for each in NOT_OFFERED.split()):
        message = f"{name} is among the verbs of deft that xledger does not offer."
        return BadUsage("verb-not-offered", message, INSTEAD.get(name, "Keep deft for it."))
    if name.removeprefix("scope:") in ("search", "find"):
        return BadUsage("unknown-verb", f"There is no verb {name}.", command("scope:list", "--text", " ".join(rest)))
    names = [*VERBS, *ALIASES]
    near = [verb for verb in names if verb == ":".join([name, *rest[:1]])]
    near = near or [verb for verb in names if name in verb.split(":")][:6] or get_close_matches(name, names)
    return BadUsage(
        "unknown-verb", f"There is no verb {name}.", f"Did you mean {' or '.join(near)}?" if near else "xledger verbs"
    )


@click.group(
    "xledger",
    cls=Verbs,
    invoke_without_command=True,
    options_metavar="[--version]",
    subcommand_metavar="VERB [ARGS]...",
    params=[printing_flag(["--version"], "Show the version and exit.", lambda ctx: f"xledger, version {__version__}")],
)
@click.pass_context
def xledger(ctx: click.Context) -> None:
    """Track the work of coding agents, and ask for proof before any of it is done."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def run(args: Sequence[str]) -> int:
    try:
        return _dispatch(without_tokens(args))
    except LedgerError as error:
        output.show_error(error, as_json=_wants_json(args))
        return ERROR_CODES.get("".join(args[:1]), error.exit_code)


def _dispatch(args: Sequence[str]) -> int:
    try:
        "".join(args).encode()
    except UnicodeEncodeError:
        raise BadUsage("bad-usage", "An argument is not valid text.", "Set the terminal's encoding to UTF-8.") from None
    match args:
        case ["help", *verb]:
            args = [*verb[:1], "--help"]
        case ["scm", "issue", "work-claim", *rest]:
            args = ["scm:issue:work-claim", *rest]
        case ["version"]:
            args = ["--version"]
        case ["--json", verb_name, *rest]:
            args = [verb_name, *_before_the_command(rest), "--json", *rest[len(_before_the_command(rest)) :]]
    try:
        with system_errors_explained():
            return int(xledger.main(list(args), "xledger", standalone_mode=False) or 0)
    except click.ClickException as error:
        named = (each for each in args[:1] if each in (*VERBS, *ALIASES))
        raise BadUsage("bad-usage", error.format_message(), command(*named, "--help")) from None
    except click.Abort:
        return 130


def _wants_json(args: Sequence[str]) -> bool:
    """Read from the raw words, since the failure may be that they cannot be parsed."""
    args = [*args[:1], *_before_the_command(args[1:])]
    return "--json" in args or "--format=json" in args or ("--format", "json") in pairwise(args)


def _before_the_command(args: Sequence[str]) -> Sequence[str]:
    """A verb's own words. A `--` starts a command to run, unless it comes first, where task runners put one."""
    return args[: args.index("--", 1)] if "--" in args[1:] else args
