"""Listing scopes, each with who has it, where it is, how old it is and what it waits for."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.holders import Holders, Liveness, label_of
from xledger.commands.services.service import require_choice, service
from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.report import report
from xledger.commands.work.standing.places import Places, Whereabouts
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import ENDED, FOLDER_OF, FOLDERS, progress
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import EPOCH, instant
from xledger.projections import search
from xledger.projections.read import cards
from xledger.projections.read.cards import Card, Filter
from xledger.projections.read.relations import Blocker, Relations

if TYPE_CHECKING:
    from xledger.commands.services.landed import Landed

STATUSES = (*FOLDER_OF, "active")
_NOT_BEGUN = ("pending", "proposed")


class Query(NamedTuple):
    """A scope must meet every condition that is set."""

    filter: Filter = Filter()
    ready: bool = False
    """It has not begun, and waits for nothing."""
    blocked: bool = False
    stale: bool = False
    mine: bool = False
    assignee: str | None = None
    sort: str | None = None
    limit: int | None = None


class Listed(NamedTuple):
    card: Card
    place: Whereabouts | None
    """Where its latest work is, if not here."""
    landed: "Landed | None"
    age_seconds: int | None
    """How long it has had its status. None for a brief that was adopted with no date at all."""
    liveness: Liveness
    blockers: list[Blocker]
    is_stale: bool
    is_overdue: bool

    @property
    def holder(self) -> str | None:
        return label_of(self.card.holder) if self.card.holder else None

    @property
    def blocker(self) -> str | None:
        """What holds it up, in words."""
        more = f", and {len(self.blockers) - 1} more" * (len(self.blockers) > 1)
        return f"{self.blockers[0]}{more}" if self.blockers else self.card.block_reason

    def as_json(self) -> Object:
        card, holder = self.card, self.card.holder
        return {
            **{key: getattr(card, key) for key in ("name", "path", "folder", "status", "title")},
            "id": card.plan_id,
            "rank": card.rank,
            **place_and_landing(self.place, self.landed),
            **{key: getattr(card, key) for key in ("short_id", "priority", "assignee", "due", "since")},
            "holder": holder and holder._asdict() | {"label": self.holder, "state": self.liveness.state},
            "blocker": self.blocker,
            "blockers": [each._asdict() for each in self.blockers],
            "stale": self.is_stale,
            "overdue": self.is_overdue,
        }


class Lister:
    """Adds to the rows of an open report what no single stream can tell."""

    def __init__(self, project: Project, as_of: str | None = None, *, here: bool = False) -> None:
        self.project, self.as_of, self._is_here_only = project, as_of, here
        self.now = instant(as_of) or clock.now()
        self.holders = Holders(project, self.now, by_record_alone=here or as_of is not None)
        self.relations = Relations(project.db, self._status_here)
        self._places = Places(project)

    def listed(self, found: Iterable[Card], *, with_landings: bool = True) -> list[Listed]:
        found = list(found)
        ended = [each.name for each in found if with_landings and progress(each.status) == ENDED]
        landed = landings_of(self.project, ended, self.as_of)
        return [self._listed(each, landed.get(each.name)) for each in found]

    def blockers(self, card: Card) -> list[Blocker]:
        return self.relations.blockers(card.name) if card.folder in _NOT_BEGUN else []

    def matching(self, query: Query, names_of_caller: Iterable[str] = ()) -> Iterator[Card]:
        found, mine = self._candidates(query), {each.casefold() for each in names_of_caller}
        if query.assignee:
            found = (each for each in found if _plain(each.assignee) == _plain(query.assignee))
        if query.mine:
            found = (each for each in found if not mine.isdisjoint(_people_of(each)))
        if query.stale:
            found = filter(self.holders.is_stale, found)
        if query.ready:
            found = (each for each in found if not self.blockers(each))
        if query.blocked:
            found = (each for each in found if each.status == "blocked" or self.blockers(each))
        return islice(found, query.limit)

    def _candidates(self, query: Query) -> Iterator[Card]:
        wanted, db = query.filter, self.project.db
        if wanted.text and search.is_behind(db):
            self.project.cache.update(lambda: search.catch_up(self.project.db))
        possible = _NOT_BEGUN if query.ready else FOLDERS[:ENDED] if query.blocked or query.stale else FOLDERS
        folders = [each for each in possible if each in (wanted.folders or FOLDERS)]
        # What is ready comes in the order in which `next` offers it, which is accepted work first.
        for part in [[each] for each in folders] if query.ready and not query.sort else filter(None, [folders]):
            yield from cards.matching(db, wanted._replace(folders=part), query.sort)

    def _listed(self, card: Card, landed: "Landed | None") -> Listed:
        since, is_open = datetime.fromisoformat(card.since), progress(card.status) != ENDED
        return Listed(
            card,
            self._places.of_stream(card.name) if card.name in self._lagging else None,
            landed,
            None if since == EPOCH else max(0, round((self.now - since).total_seconds())),
            self.holders.liveness(card.holder),
            self.blockers(card),
            self.holders.is_stale(card),
            bool(is_open and card.due and datetime.fromisoformat(card.due) < self.now),
        )

    def _status_here(self, name: str) -> str | None:
        """Unmerged work meets no dependency."""
        if self.as_of or name not in self._lagging:
            return None
        here = self.project.stream(name).without(checkout_events.lacking(self.project, name)).state
        if here and here.status == "completed":
            return None
        return f"completed on {self._places.of_stream(name) or 'another branch'}, not merged here"

    @cached_property
    def _lagging(self) -> set[str]:
        has_any = not self._is_here_only and keeps_event_files(self.project)
        return set(checkout_events.lagging(self.project) if has_any else ())


@service
def list_scopes(caller: Caller, query: Query, as_of: str | None = None, *, here: bool = False) -> list[Listed]:
    for folder in query.filter.folders:
        require_choice(folder, "folder", FOLDERS)
    for status in query.filter.statuses:
        require_choice(status, "status", STATUSES)
    require_choice(query.sort or "rank", "order", cards.SORTS)
    names = _names_of(caller) if query.mine else []
    with report(caller, as_of, here=here) as project:
        lister = Lister(project, as_of, here=here)
        return lister.listed(lister.matching(query, names))


def landings_of(project: Project, ended: list[str], as_of: str | None) -> "dict[str, Landed]":
    if not (ended and project.checkout.repository):
        return {}
    from xledger.commands.services.landed import landings

    return landings(project, ended, as_of=as_of)


def place_and_landing(place: Whereabouts | None, landed: "Landed | None") -> Object:
    return {"place": place._asdict() if place else None, "landed": landed._asdict() if landed else None}


def _names_of(caller: Caller) -> list[str]:
    """The actor and the session. A caller who gave neither is also who git says they are, in any usual spelling."""
    from xledger.commands.adapters import git

    if caller.given_actor or caller.session:
        return [caller.actor, caller.session or caller.actor]
    identity = git.identity(caller.checkout) or ""
    name, _, email = identity.rstrip(">").partition(" <")
    return list(filter(None, [caller.actor, identity, name, name.partition(" ")[0], email, email.partition("@")[0]]))


def _people_of(card: Card) -> set[str]:
    return {_plain(each) for each in (card.assignee, card.holder_actor, card.holder_session)}


def _plain(name: str | None) -> str:
    return (name or "").casefold().removeprefix("@")
