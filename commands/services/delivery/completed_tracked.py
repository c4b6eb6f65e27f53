"""Checking that work which has ended has landed on the delivery branch."""

from collections.abc import Collection

from xledger.commands.adapters import git_delivery
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.delivery_branch import landing_branch, require_commit
from xledger.commands.services.landed import landings
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import LAYOUTS, places_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import event_files
from xledger.ledger.wording import counted, first_few
from xledger.projections.read import endings, scopes

_ENDED_FOLDERS = ("completed", "cancelled")
_SHOWN = 20


class Delivered(NamedTuple):
    tip: str
    """The branch that was checked."""
    names: list[str]

    def as_json(self) -> Object:
        return {"ok": True, "tip": self.tip, "landed": self.names}


@service
def require_delivered(
    caller: Caller, reference: str | None = None, *, issue: int | None = None, tip: str | None = None
) -> Delivered:
    """Check one scope, or those that refer to an issue, or else all that have ended.

    `tip` names another branch to check in place of the delivery branch.
    """
    with preview(caller) as work:
        tip = tip or landing_branch(work.project)
        commit = require_commit(work.project, tip, "--tip")
        names = _names_to_check(work, reference, issue)
        briefs = git_delivery.paths_at(work.checkout, commit, LAYOUTS)
        landed = landings(work.project, names, tip=commit)
        causes = {name: cause for name in names if (cause := _why_undelivered(work, name, briefs, landed))}
    if causes:
        lines = first_few([f"{name}: {cause}" for name, cause in causes.items()], _SHOWN)
        message = "\n  ".join([f"{tip} lacks the ending of {counted(len(causes), 'scope')}:", *lines])
        fix = "End the work, commit its brief with the files under .xledger/, merge that, and fetch."
        raise Refusal("not-landed", message, fix, unlanded=causes, tip=tip)
    return Delivered(tip, names)


def _names_to_check(work: UnitOfWork, reference: str | None, issue: int | None) -> list[str]:
    if reference:
        return [resolve(work.project, reference, loosely=True)]
    if not issue:
        return scopes.in_folders(work.db, _ENDED_FOLDERS)
    if names := scopes.with_issue(work.db, None, issue):
        return names
    raise Refusal("scope-not-found", f"No scope refers to issue {issue}.", command("scope:list"))


def _why_undelivered(work: UnitOfWork, name: str, briefs: set[str], landed: Collection[str]) -> str | None:
    """None if the scope has landed, and the branch still has its brief as ended. A revert takes only the brief back."""
    ended = endings.of_scopes(work.db, [name])
    if not ended:
        return "it has not ended"
    folder = scopes.folder_of(work.db, name)
    paths = [place.path for place in places_of(name) if place.folder == folder] + [each.path for each in ended]
    if briefs.isdisjoint(paths):
        return f"its brief is not in {folder}/ there"
    if name not in landed and ended[0].file and work.keeps_event_files:
        return f"its brief is there, but not its event file {event_files.path_of(ended[0].file)}"
    return None
