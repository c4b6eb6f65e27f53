import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import rebuild as rebuilding
from xledger.commands.services.store.file_states import listing, remedies
from xledger.commands.services.store.status import check_files
from xledger.ledger.wording import counted


@verb("ledger:rebuild", "--check", takes_actor=True)
@click.option(
    "--check", is_flag=True, help="Write nothing; exit 1 if a source file is unrecorded, missing or unreadable."
)
@click.option("--out", metavar="DIR", help="Write the tree under DIR instead, and record nothing.")
@click.option("--force", is_flag=True, help="Set unreadable briefs aside in .deft/kept/ and restore the recorded ones.")
@click.option("--latest", is_flag=True, help="Catch up with the whole ledger, not only this checkout's event files.")
@as_of_option
def rebuild(caller: Caller, check: bool, out: str | None, force: bool, latest: bool, as_of: str | None) -> Reply:
    """Make the read tables and the files again from the events. Edits are recorded first, so none is lost."""
    if sum([check, force, out is not None]) > 1:
        raise click.UsageError("Give only one of --check, --out and --force.")
    if as_of and out is None:
        raise click.UsageError("--as-of needs --out, since the past must not replace the present.")
    if check:
        checked = check_files(caller, latest=latest)
        return Reply(checked.as_json(), "\n".join(["OK: the ledger holds every file.", *listing(checked.files)]))
    if out is not None:
        tree = rebuilding.write_tree(caller, out, latest=latest, as_of=as_of)
        return Reply(tree.as_json(), f"Wrote {counted(tree.files, 'file')} under {out}")
    return _reply(rebuilding.rebuild(caller, force=force, latest=latest))


def _reply(rebuilt: rebuilding.Rebuilt) -> Reply:
    changes = counted(len(rebuilt.recorded), "outside change")
    done = f"Rebuilt: {len(rebuilt.written)} written, {len(rebuilt.removed)} removed, {changes} recorded."
    lines = [done, *listing(rebuilt.recorded), *listing(rebuilt.left), *remedies(rebuilt.left)]
    return Reply(rebuilt.as_json(), "\n".join(lines), 1 if rebuilt.left else 0)
