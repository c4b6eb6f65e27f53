import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import dry_run_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import migrate as migrating
from xledger.ledger.wording import counted


@verb("migrate:xbrief", takes_actor=True)
@click.option("--force", is_flag=True, help="Migrate even if the working tree has uncommitted changes.")
@dry_run_option
def migrate(caller: Caller, force: bool, dry_run: bool) -> Reply:
    """Convert vbrief/ to xbrief/, and every brief to 0.8. Each scope keeps its name, its history and its evidence."""
    migration = migrating.migrate(caller, force=force, dry_run=dry_run)
    if not migration.briefs:
        return Reply(migration.as_json(), "No-op: all is at 0.8.")
    label = "Would migrate" if dry_run else "Migrated"
    return Reply(migration.as_json(), f"{label} {counted(migration.scopes, 'scope')} to xbrief/.")


@verb("migrate:category-b", takes_actor=True)
def move_policy(caller: Caller) -> Reply:
    """Move a bare plan.policy in PROJECT-DEFINITION to its namespaced key. It refuses if both are there."""
    from xledger.commands.services.authority.policy import move_to_namespace

    changed = move_to_namespace(caller)
    return Reply({"changed": changed}, "Moved plan.policy to its namespace." if changed else "No-op: it has none.")
