"""Finding the shelved events, and hiding them from a command.

The read tables are shared by every worktree, and show all events. So the few streams that have shelved events are
laid over them, for this connection alone. That costs nothing while every branch that recorded an event is still there
or has landed.
"""

import os
from collections import defaultdict
from contextlib import suppress
from typing import Any

from xledger.commands.adapters.git_refs import Refs
from xledger.commands.adapters.locate import repository_above
from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing.branch_changes import follow_renames
from xledger.commands.work.standing.delivery import Delivery, delivery_of, newly_delivered
from xledger.ledger import __version__
from xledger.ledger.errors import BadUsage
from xledger.ledger.store import event_files, log, origins
from xledger.ledger.store.event import REDACTED
from xledger.ledger.store.event_files import path_of
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.origins import DELIVERY, FILE, RECOVERY, VERB, Noted, Origin
from xledger.projections import tables
from xledger.projections.read import shelf


def hide_shelved(project: Project) -> None:
    """From now on, the project's streams and read tables show no shelved event. Call it again if events arrive."""
    before, project.shelved = project.shelved, {}
    cached, found = project.cache.get(log.SHELVED_ROWS) or {}, dict[str, Any]()

    def shelve(name: str, ids: set[str]) -> list[str]:
        key = [__version__, log.last_position(project.db, name), sorted(ids)]
        found[name] = cached[name] if cached.get(name, [None])[0] == key else [key, *_shelved_in(project, name, ids)]
        return list(found[name][1])

    shelved = dict[str, list[str]]()
    if loose := _held_nowhere(project):
        from xledger.commands.work.standing import reviews

        of_reviews = {name: ids for name, ids in loose.items() if kind_of(name) == "review"}
        shelved = {name: shelve(name, ids) for name, ids in loose.items() if name not in of_reviews}
        shelved |= {name: shelve(name, ids) for name, ids in reviews.to_shelve(project, of_reviews, shelved)}
    if found != cached:
        project.cache.set(log.SHELVED_ROWS, found or None)
    project.shelved = {name: frozenset(ids) for name, ids in shelved.items() if ids}
    rows = {name: found[name][2] for name in project.shelved}
    rows |= {name: tables.rows_of(project.stream(name)) for name in before.keys() - rows.keys()}
    tables.lay_over(project.db, rows.items())


def hide_elsewhere(project: Project) -> None:
    """From now on, the project shows only the events that are here, as a fresh clone of this checkout would."""
    lacked = defaultdict[str, set[str]](set)
    if keeps_event_files(project):
        for name, event_id in event_files.only_in(project.db, checkout_events.absent(project)):
            lacked[name].add(event_id)
    names = [name for name, ids in lacked.items() if not ids <= project.shelved.get(name, frozenset())]
    project.shelved = project.shelved | {name: frozenset(lacked[name]) for name in names}
    tables.lay_over(project.db, ((name, tables.rows_of(project.stream(name))) for name in names))


class Branches:
    """Tells which origins are still there."""

    def __init__(self, project: Project) -> None:
        self._checkout = project.checkout
        self._refs = project.checkout.repository and Refs(project.checkout.repository)
        self.delivery: Delivery = delivery_of(project, self._refs)

    def is_live(self, origin: Origin) -> bool:
        """Whether the origin keeps its events in view. Having been read from a file never does."""
        if origin.via == DELIVERY:
            return origin.branch == self.delivery.branch
        if origin.via not in (VERB, RECOVERY):
            return origin.via != FILE
        refs = self._refs_of(origin)
        if refs is None or origin.branch is None:
            return False
        # A branch has no ref before its first commit.
        is_unborn = origin.branch_created is None and refs.branch() == origin.branch
        return is_unborn or refs.exists(origin.branch, origin.branch_created)

    def _refs_of(self, origin: Origin) -> Refs | None:
        """With XLEDGER_DB, separate clones can share a database. Their checkouts are named by their paths."""
        if not os.path.isabs(origin.checkout or ""):
            return self._refs
        with suppress(BadUsage):
            repository = repository_above(origin.checkout or "")
            return repository and Refs(repository)
        return None


def _held_nowhere(project: Project) -> dict[str, set[str]]:
    """By stream, the events that neither this checkout, the delivery branch nor any live work holds."""
    every, put_aside = origins.every(project.db), shelf.shelved(project.db)
    if not (every or put_aside):
        return {}
    branches = Branches(project)
    ended = {number: origin for number, origin in every.items() if not branches.is_live(origin)}
    gone = sorted(ended.keys() - follow_renames(project, ended))
    if not (gone or put_aside) or not keeps_event_files(project):
        return {}
    # A checkout can hold a whole project's files that have not landed, and must not pay for them in each command.
    key = [*branches.delivery, gone, origins.last_position(project.db, gone), len(put_aside)]
    known_key, files = project.cache.get("undelivered-here") or (None, [])
    if known_key == key and not put_aside and not checkout_events.lacks_any(project, files):
        return {}
    orphans = origins.only_from(project.db, gone)
    held = _delivered(project, branches.delivery, orphans, put_aside)
    if known_key != key:
        project.cache.set("undelivered-here", [key, sorted({e.file for e in orphans if e.id not in held})])
    held |= {e.id for e in orphans + put_aside if e.id not in held and _is_in(project.checkout.root, e)}
    shelved_by_hand = {each.id for each in put_aside}
    held |= _still_in_their_worktree(project, [e for e in orphans if e.id not in held]) - shelved_by_hand
    found = defaultdict[str, set[str]](set)
    for each in orphans + put_aside:
        if each.id not in held:
            found[each.stream].add(each.id)
    return found


def _delivered(project: Project, delivery: Delivery, orphans: list[Noted], put_aside: list[Noted]) -> set[str]:
    """The ids of those on the delivery branch. That becomes their origin, so that no later command asks again."""
    origin = Origin(DELIVERY, delivery.branch)
    noted = origins.of_events(project.db, (each.id for each in put_aside)) if put_aside else {}
    known = {event_id for event_id, found in noted.items() if origin in found}
    unknown = [each for each in orphans + put_aside if each.id not in known]
    files = newly_delivered(project, delivery, {each.file for each in unknown})
    ids = {each.id for each in unknown if each.file in files}
    if ids:
        project.cache.update(lambda: origins.replace(project.db, origin, ids))
    return known | ids


def _still_in_their_worktree(project: Project, events: list[Noted]) -> set[str]:
    """Work outlives its branch if HEAD was detached, and is still in the worktree that recorded it."""
    noted = origins.of_events(project.db, (each.id for each in events)) if events else {}
    worktrees = {
        id: {o.worktree for o in found if o.via in (VERB, RECOVERY)} - {project.checkout.root}
        for id, found in noted.items()
    }
    return {e.id for e in events if any(root and _is_in(root, e) for root in worktrees.get(e.id, ()))}


def _is_in(root: str, event: Noted) -> bool:
    return os.access(f"{root}/{path_of(event.file)}", os.F_OK)


def _shelved_in(project: Project, name: str, loose: set[str]) -> tuple[list[str], Any]:
    """The stream's shelved events, and its rows without them. An event that a live one builds on is live too."""
    whole = project.whole_stream(name)
    live = whole.without(loose)
    if not live.events.keys().isdisjoint(whole.redactions):  # a blank event is no good without its redaction
        live = whole.without(loose - {each.id for each in whole if each.type == REDACTED})
    return sorted(whole.events.keys() - live.events.keys()), tables.rows_of(live)
