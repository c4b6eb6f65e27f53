"""Moving a project from the legacy `vbrief/` layout to `xbrief/`."""

import os
from collections.abc import Sequence
from contextlib import suppress

from xledger.commands.adapters import git_file_status
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.service import service
from xledger.commands.services.triage import decision_log
from xledger.commands.work import scan
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import lifecycle
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import DOCUMENTS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import migration
from xledger.ledger.store.event import Payload
from xledger.ledger.wording import counted
from xledger.projections.read import scopes

_ACTION = "migrate:xbrief"


class Migration(NamedTuple):
    briefs: list[str]
    """The names of the scopes and documents that were converted."""
    left: list[str]
    """The user's own files that are still in `vbrief/`."""
    dry_run: bool

    @property
    def scopes(self) -> int:
        return sum(name not in DOCUMENTS for name in self.briefs)

    def as_json(self) -> Object:
        return {"migrated": self.scopes, "left": self.left, "dry_run": self.dry_run}


@service
def migrate(caller: Caller, *, force: bool = False, dry_run: bool = False) -> Migration:
    """Convert every brief to xBRIEF 0.8, in `xbrief/`. Uncommitted changes stop it, unless `force` is set."""
    with write(caller, _ACTION, dry_run=dry_run) as work:
        conversions = _conversions(work)
        if conversions and not force:
            _require_committed(caller.checkout)
        for name, payloads in conversions.items():
            # Each brief gets a command id, and so an event file, of its own.
            # A verb on an older branch then brings along the conversion of its own scope and no other.
            work.author = work.author._replace(command=os.urandom(16).hex())
            work.briefs.apply(name, payloads)
        _move_decisions(work)
        decision_log.adopt(work)
        _replace_folders(work)
    left = [] if dry_run else _remove_empty_folders(caller.checkout)
    if left:
        caller.warn(f"vbrief/ still holds {counted(len(left), 'file')} of your own, such as {left[0]}.")
    return Migration(list(conversions), left, dry_run)


def _conversions(work: UnitOfWork) -> dict[str, Sequence[Payload]]:
    """The events for each brief that needs converting."""
    names = {*scopes.in_folders(work.db), *DOCUMENTS, *scan.full_scan(work)}
    facts, conversions = CurrentFacts(work), {}
    for name in sorted(names):
        scope = work.briefs.find(name)
        if scope and (payloads := lifecycle.decide(_ACTION, scope, facts, migration.migrate)):
            conversions[scope.name] = payloads
    return conversions


def _require_committed(checkout: Checkout) -> None:
    """The files that `init` writes do not count, so that a project can be migrated right after it is adopted."""
    for path in git_file_status.uncommitted_paths(checkout):
        if ".xledger/" not in path and not path.endswith((".gitkeep", ".gitignore")):
            raise Refusal("dirty-tree", f"{path} has uncommitted changes.", "Commit them, or pass --force.")


def _move_decisions(work: UnitOfWork) -> None:
    for name in work.text_files.names(["decision"]):
        decision = work.text_files.load(name)
        if decision and decision.path.startswith("vbrief/"):
            path = "xbrief/" + decision.path.removeprefix("vbrief/")
            work.text_files.write("decision", path, decision.text, "migrate:xbrief", name=name)


def _replace_folders(work: UnitOfWork) -> None:
    """Make the new lifecycle folders, and remove the empty `.gitkeep` files that hold the old ones open."""
    folders.make_folders(work, "xbrief")
    for path in folders.keepers("vbrief"):
        if work.checkout.read(path) == b"":
            work.write(path, None, b"")


def _remove_empty_folders(checkout: Checkout) -> list[str]:
    """Returns the files that are still in `vbrief/`."""
    for folder, _, _ in os.walk(checkout.full("vbrief"), topdown=False):
        with suppress(OSError):
            os.rmdir(folder)
    return sorted(checkout.walk("vbrief"))
