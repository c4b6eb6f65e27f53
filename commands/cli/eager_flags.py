"""`--help` and `--version`. Click's own look for translations as they are made, which every command would pay for."""

from collections.abc import Callable
from functools import cached_property

import click


def printing_flag(names: list[str], told: str, text: Callable[[click.Context], str]) -> click.Option:
    def show(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
        if is_given and not ctx.resilient_parsing:
            click.echo(text(ctx), color=ctx.color)
            ctx.exit()

    return click.Option(names, is_flag=True, is_eager=True, expose_value=False, callback=show, help=told)


class WithHelp(click.Command):
    def get_help_option(self, ctx: click.Context) -> click.Option:
        return self._help_flag

    @cached_property
    def _help_flag(self) -> click.Option:
        return printing_flag(["-h", "--help"], "Show this message and exit.", click.Context.get_help)
