import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.options import dry_run_option, repo_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.ledger.formats.paths import LAYOUTS


@verb("issue:ingest", "412", takes_actor=True)
@issue_options
@click.option("--all", "everything", is_flag=True, help="Every open issue in the cache.")
@click.option("--label", "labels", multiple=True, help="With --all, only those with this label. Repeatable.")
@click.option(
    "--status",
    "folder",
    type=click.Choice(["proposed", "pending", "active"]),
    default="proposed",
    help="The folder for a new scope (proposed).",
)
@click.option("--vbrief-dir", "directory", metavar="DIR", help="Accepted for Directive, if it is the project's own.")
@dry_run_option
def ingest(
    caller: Caller,
    issue: str | None,
    issue_flag: str | None,
    repo: str | None,
    everything: bool,
    labels: tuple[str, ...],
    folder: str,
    directory: str | None,
    dry_run: bool,
) -> Reply:
    """Make a scope from an issue, with its checklist as the criteria. An issue that has a scope gets no second one."""
    from xledger.commands.services.triage.ingest import ingest_all, ingest_one

    if directory and caller.checkout.inside(directory) not in LAYOUTS:
        raise click.UsageError("--vbrief-dir must be this project's xbrief/. For another project, give --project-root.")
    if everything:
        done = ingest_all(caller, repo, labels, folder, dry_run=dry_run)
    else:
        done = ingest_one(caller, issue or issue_flag, repo, folder, dry_run=dry_run)
    created = "Would create" if dry_run else "Created"
    lines = [f"{created if each.created else 'No-op: it has'} {each.scope.place.path}" for each in done.scopes]
    return Reply(done.as_json(), "\n".join(lines) or "No issue matches.")


@verb("issue:sync-from-xbrief", "rate-limit --dry-run")
@scope_argument
@repo_option
@click.option("--allow-cross-repo", is_flag=True, help="Comment even if the issue is in another repository.")
@dry_run_option
def sync(caller: Caller, scope: str, repo: str | None, allow_cross_repo: bool, dry_run: bool) -> Reply:
    """Comment on a scope's issue with its status and criteria, unless the last such comment says the same."""
    from xledger.commands.services.triage.sync import sync_issue

    synced = sync_issue(caller, scope, repo, allow_cross_repo=allow_cross_repo, dry_run=dry_run)
    if dry_run:
        text = f"Would comment on {synced.issue}:\n{synced.body}"
    elif synced.posted:
        text = f"Commented on {synced.issue}."
    else:
        text = f"No-op: {synced.issue} is up to date."
    return Reply(synced.as_json(), text)
