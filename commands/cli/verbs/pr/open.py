import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, dry_run_option, repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.pulls.opening import Wanted, open_pull


@verb("pr:open", "--draft", takes_actor=True)
@click.argument("scopes", metavar="[SCOPE]...", nargs=-1)
@click.option("--base", metavar="BRANCH", help="The branch that it is for, if not the delivery branch.")
@click.option("--title", type=TEXT, help="Its title, if not the scope's.")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
@repo_option
@dry_run_option
def open_(
    caller: Caller,
    scopes: tuple[str, ...],
    base: str | None,
    title: str | None,
    draft: bool,
    repo: str | None,
    dry_run: bool,
) -> Reply:
    """Push this branch, and open a pull request that holds its scope's proof. Run it again to update both."""
    opened = open_pull(caller, Wanted(scopes, repo, base, title, draft), dry_run=dry_run)
    if opened.pull is None:
        return Reply(opened.as_json(), f"Would open {opened.branch} -> {opened.base}: {opened.title}\n\n{opened.body}")
    return Reply(opened.as_json(), f"{'Opened' if opened.is_new else 'Updated'} {opened.pull.url}")
