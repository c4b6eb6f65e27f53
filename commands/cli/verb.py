"""The `@verb` decorator: it adds the flags that all verbs take, builds the caller, and prints the reply."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from xledger.commands.adapters.caller import Caller, caller_at
from xledger.commands.cli import output
from xledger.commands.cli.eager_flags import WithHelp
from xledger.commands.cli.options import TEXT, Moment
from xledger.commands.cli.output import Reply
from xledger.ledger.errors import LedgerError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_SCOPE_PARAMETERS: tuple[str, ...] = (
    "scope",
    "scopes",
    "references",
    "others",
    "parent",
    "depends_on",
    "added",
    "removed",
)
_SCOPE_PARAMETERS += ("before", "after")
_CALLERS = ("project_root", "actor", "session_id", "writer_token", "offline", "person_confirms")
"""The parameters that go into the `Caller`, and so do not reach the verb's function."""
_WORDS = "xledger.words"


class Verb(WithHelp):
    """A command whose function takes a `Caller` and the verb's own options, and returns a `Reply`."""

    takes_format = False
    needs_project = True
    streams = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_WORDS] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> int:
        assert self.callback
        options, warnings = dict(ctx.params), list[str]()
        given = {name: options.pop(name, None) for name in _CALLERS}
        # Only `serve` has `--write`, which says as much as `--confirm` does.
        given["person_confirms"] = given["person_confirms"] or options.get("confirm") or options.get("write")
        as_json = options.pop("as_json") | (self.takes_format and options.pop("format") == "json")
        options |= {"as_json": as_json} if self.streams else {}
        try:
            caller = [_caller(given, warnings.append)] if self.needs_project else []
            options |= {key: _instant(caller[0], each) for key, each in options.items() if isinstance(each, Moment)}
            reply = self.callback(*caller, **options)
        finally:
            for warning in dict.fromkeys(warnings):
                output.show_warning(warning)
        output.deliver(reply, as_json=as_json)
        return int(reply.exit_code)


def verb(
    name: str,
    example: str = "",
    *,
    takes_actor: bool = False,
    takes_token: bool = False,
    takes_format: bool = False,
    needs_project: bool = True,
    streams: bool = False,
) -> Callable[[Callable[..., Reply]], Verb]:
    """Make a function the verb `name`. Its docstring is the help, and `example` is the arguments of an example.

    - `takes_actor`: it records events, so it gets `--actor` and `--offline`.
    - `takes_token`: its row in the gate table asks for the writer token, so it also gets `--writer-token`.
    - `takes_format`: it gets Directive's `--format json`.
    - `needs_project`: if false, the function gets no caller.
    - `streams`: it prints as it goes, so the function is told `as_json`.
    """

    def decorate(function: Callable[..., Reply]) -> Verb:
        command = click.command(name, cls=Verb, epilog=f"\b\nExample:\n  xledger {name} {example}".rstrip())(function)
        command.takes_format, command.needs_project, command.streams = takes_format, needs_project, streams
        for param in (each for each in command.params if each.name in _SCOPE_PARAMETERS):
            param.shell_complete = _scope_names  # type: ignore[method-assign]
        if takes_token:
            told = "The token from scope:claim, if not in XLEDGER_WRITER_TOKEN."
            command.params.append(click.Option(["--writer-token"], envvar="XLEDGER_WRITER_TOKEN", help=told))
        if takes_actor or takes_token:
            told = "The name to record, if not in XLEDGER_ACTOR."
            command.params.append(click.Option(["--actor"], type=TEXT, envvar="XLEDGER_ACTOR", help=told))
            command.params.append(click.Option(["--offline"], is_flag=True, help="Write without asking the hub."))
        if takes_format:
            told = "--format json is the same as --json."
            command.params.append(click.Option(["--format"], type=click.Choice(["text", "json"]), help=told))
        command.params += [
            click.Option(["--session-id"], type=TEXT, metavar="ID", help="The calling session."),
            click.Option(["--project-root"], metavar="DIR", help="The project, if not found from here."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
        ]
        return command

    return decorate


def given_order() -> list[str | None]:
    """The name of each parameter of the running verb, as often and in the order that it was given."""
    ctx = click.get_current_context()
    return [each.name for each in ctx.command.make_parser(ctx).parse_args(list(ctx.meta[_WORDS]))[2]]


def _instant(caller: Caller, typed: Moment) -> str:
    from xledger.commands.services.moments import moment

    return moment(caller, typed.text, as_start=typed.as_start)


def _caller(given: dict[str, Any], warn: Callable[[str], None]) -> Caller:
    caller = caller_at(
        given["project_root"],
        warn,
        actor=given["actor"],
        session=given["session_id"],
        writer_token=given["writer_token"],
        offline=bool(given["offline"]),
    )
    ask_person = partial(_ask_at_the_terminal, confirm=bool(given["person_confirms"]))
    if os.isatty(0):
        from xledger.commands.adapters.terminal import person_at

        caller = caller._replace(person=person_at(caller.checkout))
    return caller._replace(ask_person=ask_person, tell=output.show_progress)


def _ask_at_the_terminal(act: str, actor: str, *, confirm: bool) -> None:
    from xledger.commands.adapters.terminal import require_person

    require_person(act, actor, confirm=confirm)


def _scope_names(ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    from xledger.commands.services.scopes.lookup import names_on_disk

    with suppress(LedgerError):
        names = names_on_disk(caller_at(ctx.params.get("project_root"), lambda warning: None))
        return [CompletionItem(name) for name in names if incomplete in name]
    return []
