"""The options with which a verb is told which issue to act on."""

import click

from xledger.commands.cli.options import options, repo_option

issue_options = options(
    click.argument("issue", metavar="[ISSUE]", required=False),
    click.option("--issue", "issue_flag", metavar="N", help="The issue, instead of the argument."),
    repo_option,
)
"""Directive names the issue with a flag, and people find an argument easier, so both work."""
