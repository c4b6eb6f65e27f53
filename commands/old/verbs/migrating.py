"""Leaving the legacy layout."""

import os
from contextlib import suppress

import click

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.cli.options import dry_run_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.triage import decision_log
from xledger.commands.work.tracked import folders, scan
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import DOCUMENTS
from xledger.ledger.scope.migration import migrate as rule
from xledger.ledger.wording import counted
from xledger.projections.read import scopes


@verb("migrate:xbrief", acts=True)
@click.option("--force", is_flag=True, help="Go on although the working tree has uncommitted changes.")
@dry_run_option
def migrate(call: Call, force: bool, dry_run: bool) -> Reply:
    """Convert vbrief/ to xbrief/, and every brief to 0.8. Each scope keeps its name, its history and its evidence."""
    with call.scopes(dry_run=dry_run) as briefs:
        work = briefs.work
        names = sorted({*(each.name for each in scopes.listed(work.db)), *DOCUMENTS, *scan.full_scan(briefs.work)})
        found = [briefs.find(name) for name in names]
        due = {each.name: payloads for each in found if each and (payloads := rule(each))}
        if due and not force and (dirty := _uncommitted(call.checkout)):
            raise Refusal("dirty-tree", f"{dirty[0]} has uncommitted changes.", "Commit them, or pass --force.")
        for name, payloads in due.items():
            # A command each, so that a verb on an older branch brings along only its own scope.
            work.author = work.author._replace(command=os.urandom(16).hex())
            briefs.apply(name, payloads)
        for name in briefs.work.text_files.names(["decision"]):
            if (text_file := briefs.work.text_files.load(name)) and text_file.path.startswith("vbrief/"):
                briefs.work.text_files.write(
                    "decision", f"x{text_file.path[1:]}", text_file.text, "migrate:xbrief", name=name
                )
        decision_log.adopt(work)
        folders.make_folders(work, "xbrief")
        for path in folders.keepers("vbrief"):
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
