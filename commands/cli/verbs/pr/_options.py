"""The options that the verbs on pull requests share."""

import re

import click

from xledger.commands.cli.options import SECONDS, Decorator, Seconds, options, repo_option

NUMBER = click.IntRange(1, 2**31 - 1)
MINUTES = Seconds(0, 100_000)

number_argument = click.argument("number", metavar="PR", type=NUMBER)
pull_option = click.option("--pr", "number", type=NUMBER, required=True, metavar="N", help="The pull request.")
head_option = click.option("--head-sha", "head", metavar="COMMIT", help="Count only a lease for this head.")
no_ci_option = click.option("--allow-no-ci", is_flag=True, help="Accept a head on which no check has run at all.")
watch_options = options(
    click.option("--one-shot", is_flag=True, help="Look once, and do not wait."),
    click.option("--max-wait-minutes", "minutes", type=MINUTES, default=30, metavar="N", help="How long to wait (30)."),
    click.option(
        "--poll-seconds", "pause", type=SECONDS, default=90, metavar="N", help="The pause between looks (90)."
    ),
    no_ci_option,
    repo_option,
)
merge_option = click.option("--merge", is_flag=True, help="Merge it once it is ready.")


def numbers_option(*flags: str, help: str, required: bool = False) -> Decorator:
    """An option that takes numbers such as `412,#415`. The flag can be repeated."""

    def split(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[int]:
        words = " ".join(values).replace(",", " ").split()
        if (values and not words) or not all(re.fullmatch(r"#?[1-9][0-9]{0,14}", each) for each in words):
            raise click.BadParameter("give numbers, such as 412,415.")
        return list(dict.fromkeys(int(each.lstrip("#")) for each in words))

    return click.option(*flags, multiple=True, required=required, callback=split, metavar="N,M", help=help)
