"""How `xbrief:preflight` and `verify:story-ready` take their scope: as an argument, or by Directive's flag."""

import click

from xledger.commands.cli.options import options

scope_or_path = options(
    click.argument("scope", required=False),
    click.option("--vbrief-path", "--xbrief-path", "path", metavar="SCOPE", help="The scope, as a flag."),
)


def named_scope(scope: str | None, path: str | None) -> str:
    if reference := scope or path:
        return reference
    raise click.UsageError("Name the scope.")
