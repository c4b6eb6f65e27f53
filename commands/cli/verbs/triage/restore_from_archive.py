import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage import archive


@verb("triage:restore-from-archive", "412")
@issue_options
@click.option("--key", metavar="OWNER/NAME/N", help="The issue, by its key.")
@click.option("--force", is_flag=True, help="Restore it even if the cache has a different version.")
def restore_from_archive(
    caller: Caller, issue: str | None, issue_flag: str | None, repo: str | None, key: str | None, force: bool
) -> Reply:
    """Move an issue from the archive back into the cache."""
    done = archive.restore(caller, issue or key or issue_flag, repo, force=force)
    return Reply(done.as_json(), f"Restored {done.ref}." if done.restored else f"No-op: {done.ref} is in the cache.")
