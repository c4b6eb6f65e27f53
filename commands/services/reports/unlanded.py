"""The completed scopes that the delivery branch does not hold yet."""

from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.project import Project
from xledger.commands.work.standing.delivery import delivery_of
from xledger.ledger.store import log
from xledger.ledger.store.event_files import FOLDER
from xledger.projections.read import endings


def unlanded(project: Project, as_of: str | None = None) -> list[str]:
    """Only completions that the ledger saw count. Git is asked again only about what may have changed."""
    if project.checkout.repository is None or not (tip := delivery_of(project).tip):
        return []
    position, basis = log.count(project.db), [keeps_event_files(project), sorted(project.shelved)]
    known_tip, known_basis, since, names = (None if as_of else project.cache.get("unlanded")) or (None, None, 0, [])
    if (known_tip, known_basis, since) == (tip, basis, position):
        return list(names)
    if known_basis != basis or since > position or not (known_tip == tip or _continues(project, tip, known_tip)):
        since, names = 0, []
    changed = [*names, *log.changes_after(project.db, since)] if since else None
    found = endings.completed(project.db, changed)
    if known_tip != tip or not since or not set(found).isdisjoint(changed[len(names) :] if changed else ()):
        from xledger.commands.services.landed import landed_among, landings

        landed = landings(project, found, as_of=as_of) if as_of else landed_among(project, found, tip)
        found = sorted(set(found).difference(landed))
    if not as_of:
        project.cache.set("unlanded", [tip, basis, position, found])
    return found


def _continues(project: Project, tip: str, earlier: str | None) -> bool:
    """Whether the branch still holds all that it did. A reset or a revert can take an ending off it."""
    from xledger.commands.adapters import git_delivery

    return bool(
        earlier and keeps_event_files(project) and git_delivery.only_adds(project.checkout, earlier, tip, FOLDER)
    )
