"""What the verbs that move events between ledgers share."""

import click

CATCH_UP = "To bring the files up to date: xledger ledger:rebuild --latest"

path_argument = click.argument("path", metavar="[FILE]", required=False)
out_option = click.option("--out", metavar="FILE", help="Another way to give FILE.")
