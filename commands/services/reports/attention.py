"""What needs a person, worst first, each with its fix."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.reports import swarms
from xledger.commands.services.reports.unlanded import unlanded
from xledger.commands.services.scopes.holders import DEAD, LIVE, label_of
from xledger.commands.services.scopes.listing import Lister
from xledger.commands.services.service import require_choice, service
from xledger.commands.work import scan
from xledger.commands.work.local import snapshots
from xledger.commands.work.policy import policy
from xledger.commands.work.report import report
from xledger.commands.work.standing.delivery import delivery_of
from xledger.commands.work.standing.places import Places
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import ENDED, FOLDERS
from xledger.ledger.lease.owners import labelled
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Holder
from xledger.ledger.times import EPOCH, exact, instant, spoken
from xledger.ledger.wording import counted, first_few
from xledger.projections.read import cards, relations, scopes, verdicts
from xledger.projections.read.cards import Card, Filter
from xledger.projections.reports import findings as audit

if TYPE_CHECKING:
    from xledger.commands.services.reports.known_findings import KnownFindings
    from xledger.ledger.authority.escalations import Escalation

KINDS = {
    "dead-holder": "Holder gone",
    "dead-worker": "Worker gone",
    "swarm": "Swarm held up",
    "failed-review": "Failed review",
    "blocked": "Blocked",
    "conflict": "Conflict",
    "escalation": "Open escalation",
    "not-landed": "Completed, not landed",
    "stale": "Stale",
    "overdue": "Overdue",
    "stranded": "Will never be offered",
    "finding": "Open finding",
}
"""Worst first, each with its heading."""

_OPEN = FOLDERS[:ENDED]

T = TypeVar("T")


class Item(NamedTuple):
    kind: str
    title: str
    message: str
    fix: str
    since: str | None
    scope: str | None = None
    short_id: str | None = None
    id: str | None = None
    """Of the escalation or the finding."""


class Attention(NamedTuple):
    items: list[Item]
    """Worst first. Within a kind the oldest comes first, but findings come by their own kinds, and newest first."""
    counts: dict[str, int]
    """By kind, with the items that the limit left out."""

    def as_json(self) -> Object:
        items = [each._asdict() for each in self.items]
        return {"total": sum(self.counts.values()), "counts": self.counts, "items": items}

    def summary(self) -> str:
        return ", ".join(f"{count} {kind}" for kind, count in self.counts.items() if count)


@service
def attention(caller: Caller, kinds: Collection[str] = (), limit: int = 10, as_of: str | None = None) -> Attention:
    """`limit` is the most items of one kind."""
    for kind in kinds:
        require_choice(kind, "kind", KINDS)
    with report(caller, as_of) as project:
        return Survey(Lister(project, as_of), limit).of(kinds or KINDS)


class Survey:
    """Only the items that are within the limit are put into words."""

    def __init__(self, lister: Lister, limit: int, known: "KnownFindings | None" = None) -> None:
        self._lister, self._limit, self._known = lister, limit, known
        self._project, self._db, self._holders = lister.project, lister.project.db, lister.holders
        self._found = Attention([], {})
        self._in_swarms: set[str] = set()
        """The stories that are listed with their swarm. Only the fix given there fits them."""

    def of(self, kinds: Collection[str]) -> Attention:
        looks = {
            "dead-holder": self._dead_holders,
            "dead-worker": self._dead_workers,
            "swarm": self._swarms,
            "failed-review": self._failed_reviews,
            "blocked": lambda: self._add_oldest(Filter(["active"], ["blocked"], but=self._in_swarms), self._blocked),
            "conflict": self._conflicts,
            "escalation": self._escalations,
            "not-landed": self._not_landed,
            "stale": self._stale,
            "overdue": self._overdue,
            "stranded": self._stranded,
            "finding": self._findings,
        }
        for kind in (each for each in KINDS if each in kinds):
            self._found.counts[kind] = looks[kind]()
        return self._found

    def _add(self, found: Sequence[T], item: Callable[[T], Item]) -> int:
        self._found.items.extend(map(item, found[: self._limit]))
        return len(found)

    def _add_oldest(self, wanted: Filter, item: Callable[[Card], Item], sort: str = "age", *, taken: int = 0) -> int:
        """`taken` is how much of the limit has been used for the same kind."""
        if count := cards.count(self._db, wanted):
            self._add(cards.first(self._db, wanted, sort, max(0, self._limit - taken)), item)
        return count

    def _holders_who_are(self, *states: str) -> list[Holder]:
        return [each for each in self._all_holders if self._holders.liveness(each).state in states]

    @cached_property
    def _all_holders(self) -> list[Holder]:
        return cards.holders(self._db)

    def _dead_holders(self) -> int:
        dead = self._holders_who_are(DEAD)
        return self._add_oldest(Filter(["active"], holders=dead), self._dead_holder) if dead else 0

    def _dead_holder(self, card: Card) -> Item:
        assert card.holder
        message = f"{label_of(card.holder)} holds it, but {self._holders.liveness(card.holder).cause}"
        return _about(card, "dead-holder", message, _requeue(card, "its holder has gone"), card.worked_at)

    def _dead_workers(self) -> int:
        """Heartbeats are no history, so there are none at a past moment."""
        now, found = self._lister.now, list[Item]()
        for worker, name in [] if self._lister.as_of else swarms.dead_workers(self._project, now):
            message, since = f"worker {worker.id}: {worker.in_words(now)}", exact(worker.last_seen or now)
            if card := next(iter(self._cards([name] if name else [])), None):
                found.append(
                    _about(card, "dead-worker", message, f"{_requeue(card, 'its worker died')} --confirm", since)
                )
            else:
                found.append(Item("dead-worker", worker.id, message, f"Replace it, and delete {worker.path}", since))
        return self._add(found, lambda item: item)

    def _swarms(self) -> int:
        found = list[Item]()
        for run, state in swarms.runs(self._project, self._lister.as_of):
            known = cards.named(self._db, [run["epic"], *run["stories"]])
            if state == swarms.DEAD and any(each["stage"] != "landed" for each in run["stories"].values()):
                fix = f"Run it again as before, and it goes on: {command('swarm:run', run['epic'])}"
                found += [_about(e, "swarm", "its runner has died", fix, None) for e in self._cards([run["epic"]])]
            for name, each in run["stories"].items():
                if each["fix"] and name in known:
                    self._in_swarms.add(name)
                    found.append(_about(known[name], "swarm", each["detail"], each["fix"], each["since"]))
        return self._add(found, lambda item: item)

    def _failed_reviews(self) -> int:
        failed = verdicts.failed(self._db)
        found = sorted(
            self._cards({scopes.now_named(self._db, e) for e in failed} - self._in_swarms), key=lambda e: e.since
        )

        def item(card: Card) -> Item:
            from xledger.ledger.review.gate import ATTEMPTS

            review = failed[card.first_name]
            listed = "; ".join(first_few(review.findings, 3)) or "no finding was named"
            times = f"{review.failures} reviews in a row failed" if review.failures > 1 else "its review failed"
            fix = f"Have the findings fixed, and then reviewed again: {command('next', card.short_id)}"
            if review.failures >= ATTEMPTS and policy(self._project)["remediationBreaker"]:
                fix = command("remediation:decide", card.short_id, "--decision", "DECISION", "--reason", "REASON")
            return _about(card, "failed-review", f"{times}: {listed}", fix, review.at)

        return self._add([each for each in found if each.folder in _OPEN and each.first_name in failed], item)

    def _blocked(self, card: Card) -> Item:
        message = f"blocked{self._for(card.since)}: {card.block_reason}"
        return _about(card, "blocked", message, command("scope:unblock", card.short_id), card.since)

    def _conflicts(self) -> int:
        """Two branches that are not merged yet can be in conflict too, and that stops verbs just as well."""
        names = scopes.conflicted(self._db)
        here = {each.name for each in scan.conflicted(UnitOfWork(self._project), self._lister.as_of)} if names else ()

        def item(name: str) -> Item:
            scope, card = self._project.stream(name).as_of(self._lister.as_of).state, cards.named(self._db, [name])
            message = f"conflicting changes to {', '.join(each.field for each in scope.conflicts) if scope else 'it'}"
            fix = command("ledger:conflicts")
            if name not in here:
                message += f", one of them on {Places(self._project).of_stream(name) or 'another branch'}"
                fix = f"Drop that work with {command('ledger:shelve', name)}, or merge it and then: {fix}"
            return (
                _about(card[name], "conflict", message, fix, None)
                if card
                else Item("conflict", name, message, fix, None)
            )

        return self._add(sorted(names), item)

    def _escalations(self) -> int:
        def due(each: "Escalation") -> datetime:
            return (instant(each["createdAt"]) or EPOCH) + timedelta(hours=min(each["slaHours"], 10**6))

        def item(each: "Escalation") -> Item:
            late = (self._lister.now - due(each)).total_seconds()
            message = f"{labelled(each['agentId'])} asks ({each['type']}{', dangerous' * each['dangerous']})"
            message += f", {spoken(late)} past its time" * (late > 0) + f": {each['body']}" * bool(each["body"])
            answer = ("answered", "--answer", "ANSWER") if each["type"] == "question" else ("approved",)
            fix = command("escalation:resolve", each["id"], "--decision", *answer)
            fix += "" if each["type"] == "question" else " (or denied)"
            return Item("escalation", each["title"], message, fix, each["createdAt"], id=each["id"])

        found = (each for each in snapshots.shared(self._project, "escalation") if each["status"] == "open")
        return self._add(sorted(found, key=due), item)

    def _not_landed(self) -> int:
        names = [each for each in unlanded(self._project, self._lister.as_of) if each not in self._in_swarms]

        def item(card: Card) -> Item:
            branch, place = delivery_of(self._project).branch, Places(self._project).of_stream(card.name)
            fix = f"Merge {place} into {branch}." if place else f"Commit it, and bring it to {branch}."
            fix += " If that has been done: git fetch" * bool(delivery_of(self._project).remote)
            message = f"completed{self._for(card.since)}{f' on {place}' * bool(place)}, but {branch} does not have it"
            return _about(card, "not-landed", message, fix, card.since)

        self._add(cards.oldest(self._db, names, self._limit), item)
        return len(names)

    def _stale(self) -> int:
        """Work that is listed already, as blocked or without its holder, is not listed again."""
        limits, known = self._holders.stale_before, self._holders_who_are(LIVE, DEAD)
        running = Filter(["active"], ["running"], idle_before=limits["active"], other_holders=known or None)

        def item(card: Card) -> Item:
            idle = self._holders.idle_seconds(card)
            if card.folder == "pending":
                fix = f"Start it, or take it out of the queue: {command('scope:demote', card.short_id)}"
                return _about(card, "stale", f"pending{self._for(card.since)}", fix, card.since)
            who = f"held by {label_of(card.holder)}" if card.holder else "nobody is known to hold it"
            message = f"running, with no sign of work{f' for {spoken(idle)}' if idle else ''}; {who}"
            return _about(card, "stale", message, _requeue(card, "no progress"), card.worked_at)

        count = self._add_oldest(running, item)
        return count + self._add_oldest(Filter(["pending"], idle_before=limits["pending"]), item, taken=count)

    def _overdue(self) -> int:
        def item(card: Card) -> Item:
            message = f"overdue{self._for(card.due or '')}, and still {card.status}"
            fix = f"Finish it, or give it more time: {command('scope:edit', card.short_id, '--due', 'DATE')}"
            return _about(card, "overdue", message, fix, card.due)

        return self._add_oldest(Filter(_OPEN, due_before=exact(self._lister.now)), item, "due")

    def _stranded(self) -> int:
        found = relations.stranded(self._db)

        def item(card: Card) -> Item:
            blocker = found[card.name]
            flags = ("--clear", "parent") if blocker.kind == "parent" else ("--remove-dependency", blocker.name)
            fix = f"{command('scope:edit', card.short_id, *flags)}, or {command('scope:cancel', card.short_id)}"
            return _about(card, "stranded", str(blocker), fix, None)

        self._add(cards.oldest(self._db, found, self._limit), item)
        return len(found)

    def _findings(self) -> int:
        from xledger.commands.services.reports.known_findings import KnownFindings

        known, found = self._known or KnownFindings(self._project, self._lister.as_of), list[audit.Finding]()
        counts = {kind: count for (status, kind), count in known.counts().items() if status == audit.OPEN}
        for kind in (each for each in audit.KINDS if each in counts):
            found += known.latest(audit.OPEN, kind, self._limit - len(found))

        def item(finding: audit.Finding) -> Item:
            from xledger.ledger.finding import to_acknowledge

            message, fix = (
                f"{finding.kind}: {finding.message}",
                f"Mend it, or accept it: {to_acknowledge(finding.id[:8])}",
            )
            for card in self._cards([scopes.now_named(self._db, finding.stream)]):
                return _about(card, "finding", message, fix, finding.at)._replace(id=finding.id)
            return Item("finding", audit.subject_of(finding.stream), message, fix, finding.at, id=finding.id)

        self._add(found, item)
        return sum(counts.values())

    def _cards(self, names: Iterable[str]) -> list[Card]:
        return list(cards.named(self._db, names).values())

    def _for(self, since: str) -> str:
        start = datetime.fromisoformat(since)
        return "" if start == EPOCH else f" for {spoken(max(0, (self._lister.now - start).total_seconds()))}"


def pointer(found: Attention) -> str | None:
    """One line for another verb to show, if anything needs a person."""
    total = sum(found.counts.values())
    return (
        f"{counted(total, 'thing')} {'needs' if total == 1 else 'need'} a person ({found.summary()})" if total else None
    )


def _about(card: Card, kind: str, message: str, fix: str, since: str | None) -> Item:
    return Item(kind, card.title or card.name, message, fix, since, card.name, card.short_id)


def _requeue(card: Card, reason: str) -> str:
    return command("scope:requeue", card.short_id, "--reason", reason)
