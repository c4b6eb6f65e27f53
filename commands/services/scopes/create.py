"""Creating a scope."""

from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lookup import load, resolve_in
from xledger.commands.services.service import required_text, service
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.paths import name_for, numbered
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import creation, edits
from xledger.ledger.scope.events import Created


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
) -> Change:
    title = required_text(title, "title")
    items = [required_text(each, "criterion") for each in items]
    tags = [required_text(each, "tag") for each in tags]
    with write(caller, "scope:create") as work:
        briefs, at = work.briefs, work.author.at
        above = None if parent is None else work.briefs.load_to_edit(resolve_in(work, parent))
        needed = [load(work, each) for each in depends_on]
        created = creation.create(folders.layout(work.project), at, title, items, tags, above, needed, reason, checks)
        names = numbered(name_for(title, at))
        name = next(name for name in names if not briefs.is_taken(name) or _is_retry(work, name, created))
        recorded = [] if briefs.is_taken(name) else briefs.apply(name, [created])
        scope = briefs.load(name)
        if above and recorded:
            briefs.edit(above.name, lambda here: edits.list_child(here, scope))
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
