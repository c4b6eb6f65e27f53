"""Creating a scope."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lookup import load, resolve_in
from xledger.commands.services.service import required_text, service
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.paths import name_for, numbered
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import creation
from xledger.ledger.scope.events import Created
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.item_edits import NewItem

if TYPE_CHECKING:
    from xledger.commands.services.scopes.placing import Beside


@service
def create(
    caller: Caller,
    title: str,
    items: Sequence[str] = (),
    tags: Sequence[str] = (),
    parent: str | None = None,
    depends_on: Sequence[str] = (),
    reason: str | None = None,
    checks: Sequence[str | None] = (),
    *,
    fields: Fields | None = None,
    beside: "Beside | None" = None,
) -> Change:
    """`checks` has the planned check of each item that has one, in the same order."""
    fields = (fields or Fields()) | {
        "title": required_text(title, "title"),
        "tags": [required_text(each, "tag") for each in tags],
    }
    checks = [*checks, *[None] * (len(items) - len(checks))]
    new = [NewItem(required_text(each, "criterion"), check) for each, check in zip(items, checks, strict=True)]
    with write(caller, "scope:create") as work:
        briefs, at = work.briefs, work.author.at
        above = None if parent is None else briefs.load_to_edit(resolve_in(work, parent))
        needed = [load(work, each).name for each in depends_on]
        if above or beside:
            from xledger.commands.services.scopes import placing
        if beside:
            fields |= placing.make_room(work, [""], beside)[""]
        created = creation.create(folders.layout(work.project), at, fields, new, above, needed, reason)
        names = numbered(name_for(fields["title"], clock.day_of(at)))
        name = next(name for name in names if not briefs.is_taken(name) or _is_retry(work, name, created))
        recorded = [] if briefs.is_taken(name) else briefs.apply(name, [created])
        scope = briefs.load(name)
        if above and recorded:
            placing.list_child(work, above, scope)
    return Change(scope, recorded)


def _is_retry(work: UnitOfWork, name: str, created: Created) -> bool:
    """Whether this same scope was made by a command that died before it could answer. A retry makes no second one."""

    def unstamped(brief: Brief) -> object:
        return brief.plan | {"created": None, "updated": None}

    stream = work.stream(name)
    for root in list(stream)[:1]:
        key, first = f"interrupted:{root.command}", stream.at((root.id,))
        if first and work.project.cache.get(key) and unstamped(first.brief) == unstamped(Brief(created.text)):
            work.cache_updates[key] = None
            return True
    return False
