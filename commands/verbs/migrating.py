"""Leaving the legacy layout."""

import os
from contextlib import suppress

import click

from commands import candidates, drift, git, scaffold
from commands.call import Call
from commands.checkout import Checkout
from commands.output import Reply, counted
from commands.verb import dry_run_option, verb
from ledger.errors import Refusal
from ledger.formats.places import DOCUMENTS
from ledger.scope.migration import migrate as rule
from projections import scopes


@verb("migrate:xbrief", acts=True)
@click.option("--force", is_flag=True, help="Go on although the working tree has uncommitted changes.")
@dry_run_option
def migrate(call: Call, force: bool, dry_run: bool) -> Reply:
    """Convert vbrief/ to xbrief/, and every brief to 0.8. Each scope keeps its name, its history and its evidence."""
    with call.scopes(dry_run=dry_run) as briefs:
        work = briefs.work
        names = sorted({*(each.name for each in scopes.listed(work.db)), *DOCUMENTS, *drift.everywhere(briefs)})
        found = [briefs.find(name) for name in names]
        due = {each.name: payloads for each in found if each and (payloads := rule(each))}
        if due and not force and (dirty := _uncommitted(call.checkout)):
            raise Refusal("dirty-tree", f"{dirty[0]} has uncommitted changes.", "Commit them, or pass --force.")
        for name, payloads in due.items():
            # A command each, so that a verb on an older branch brings along only its own scope.
            work.author = work.author._replace(command=os.urandom(16).hex())
            briefs.apply(name, payloads)
        for name in briefs.sheets.names(["decision"]):
            if (sheet := briefs.sheets.load(name)) and sheet.path.startswith("vbrief/"):
                briefs.sheets.write("decision", f"x{sheet.path[1:]}", sheet.text, "migrate:xbrief", name=name)
        candidates.adopt(work)
        scaffold.make_folders(work, "xbrief")
        for path in scaffold.keepers("vbrief"):
            if call.checkout.read(path) == b"":
                work.write(path, None, b"")
    left = [] if dry_run else _clear_away(call.checkout)
    call.warnings += [
        f"vbrief/ still holds {counted(len(left), 'file')} of your own, such as {each}." for each in left[:1]
    ]
    count = len(due.keys() - DOCUMENTS)
    done = f"{'Would migrate' if dry_run else 'Migrated'} {counted(count, 'scope')} to xbrief/."
    return Reply({"migrated": count, "left": left, "dry_run": dry_run}, done if due else "No-op: all is at 0.8.")


def _uncommitted(checkout: Checkout) -> list[str]:
    """What `init` itself has just written does not count."""
    listing = (
        git.paths(checkout, "status", "--porcelain", "-uall", "--no-renames", "-z", ".") if checkout.repository else []
    )
    return [each[3:] for each in listing if ".xledger/" not in each and not each.endswith((".gitkeep", ".gitignore"))]


def _clear_away(checkout: Checkout) -> list[str]:
    """Remove the folders that are now empty. Returns the files that are left."""
    for folder, _, _ in os.walk(checkout.full("vbrief"), topdown=False):
        with suppress(OSError):
            os.rmdir(folder)
    return sorted(checkout.walk("vbrief"))
