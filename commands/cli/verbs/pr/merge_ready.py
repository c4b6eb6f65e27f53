import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import no_ci_option, number_argument
from xledger.commands.services.pulls import inspect
from xledger.ledger.pull.readiness import Readiness


@verb("pr:merge-ready", "418")
@number_argument
@no_ci_option
@click.option("--skip-ci", is_flag=True, help="Do not look at its checks.")
@click.option("--ci-ignore-check", "ignored", multiple=True, metavar="NAME", help="A check that does not count.")
@click.option("--skip-slizard", is_flag=True, expose_value=False, help="A review bot's check never counts anyway.")
@repo_option
def merge_ready(
    caller: Caller, number: int, allow_no_ci: bool, skip_ci: bool, ignored: tuple[str, ...], repo: str | None
) -> Reply:
    """Say whether a pull request's head is reviewed, green and sound. Exits 1 if not, and 2 if a lookup fails."""
    found = inspect.merge_ready(caller, number, repo, inspect.Standard(allow_no_ci, skip_ci, ignored))
    return Reply(found.as_json(), in_words(found), int(not found.is_ready))


def in_words(found: Readiness) -> str:
    named = f"{found.pull.ref} at {found.pull.head[:12]}"
    if found.is_ready:
        return f"MERGE-READY {named}: {found.verdict.passed}."
    return "\n  - ".join([f"MERGE-BLOCKED {named}:", *found.failures])
