"""What the verbs that write a ledger to a file share."""

import click

path_argument = click.argument("path", metavar="[FILE]", required=False)
out_option = click.option("--out", metavar="FILE", help="Another way to give FILE.")
