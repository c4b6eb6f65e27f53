"""Finding out whether the issues and pull requests that scopes come from are still open.

One that cannot be looked up is `unresolved`. It is never taken to be open.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.site import site_of
from xledger.commands.adapters.issue_cache import Entry
from xledger.commands.work import scan
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import LedgerError, command
from xledger.ledger.formats.issues import Ref, Repo, origins
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.closeout import Origin
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge


def linked_to_issues(work: UnitOfWork, *folders: str) -> list[Scope]:
    """The scopes in these folders that come from an issue or a pull request, as their files have them now.

    An unreadable brief is refused, since it could hide such a link.
    """
    names = sorted({*queue.from_issues(work.db, folders), *scan.recently_changed(work.project, folders)})
    for name in names:
        if unreadable := work.briefs.comparison(name).unreadable:
            raise unreadable[0].refusal()
    found = (each for each in map(work.briefs.peek, names) if each and each.folder in folders)
    return [each for each in found if origins(each.brief) or origins(each.brief, "pr")]


def look_up(
    checkout: Checkout, scopes: Iterable[Scope], repo: Repo | None, *, offline: bool, only_issue: int | None = None
) -> list[Origin]:
    """Each origin of these scopes, with its state. `repo` is for the references that name no repository.

    Unless `offline`, the forge is asked if there is a token, or if the cache has no fresh answer.
    """
    found = []
    with ExitStack() as stack:
        states = _States(checkout, stack, offline=offline)
        for scope in scopes:
            for kind, named in _origins_to_check(scope, repo, only_issue):
                ref = named.within(repo)
                found.append(Origin(scope.name, ref, *states.of(kind, ref)))
    return found


def _origins_to_check(scope: Scope, repo: Repo | None, only_issue: int | None) -> list[tuple[str, Ref]]:
    if only_issue is None:
        return [(kind, ref) for kind in ("issue", "pr") for ref in origins(scope.brief, kind)]
    own = repo.name if repo else None
    return [("issue", ref) for ref in origins(scope.brief) if ref.number == only_issue and ref.is_in(own)]


class _Answer(NamedTuple):
    """The last three fields of an `Origin`."""

    state: str
    detail: str = ""
    fix: str = ""


class _States:
    """Looks each issue or pull request up once. It connects to the forge only when it first has to."""

    def __init__(self, checkout: Checkout, stack: ExitStack, *, offline: bool) -> None:
        self._checkout, self._stack, self._offline = checkout, stack, offline
        self._cache = stack.enter_context(issue_cache.opened(checkout))
        self._answers: dict[tuple[str, Ref], _Answer] = {}

    def of(self, kind: str, ref: Ref) -> _Answer:
        if (kind, ref) not in self._answers:
            self._answers[kind, ref] = self._find_out(kind, ref)
        return self._answers[kind, ref]

    def _find_out(self, kind: str, ref: Ref) -> _Answer:
        entry = self._cache.get(ref) if kind == "issue" else None
        if entry and ref.is_on(entry.host) and _is_reliable(entry) and not self._prefers_the_forge:
            return _Answer(entry.issue["state"], entry.issue["state_reason"])
        if not ref.repo:
            return _Answer("unresolved", "its repository is not known", "Pass --repo.")
        if self._offline:
            return _Answer("unresolved", "the cache has no fresh answer", command("cache:fetch-all"))
        try:
            if kind == "pr":
                pull = self._forge.pull(ref)
                return _Answer("merged" if pull.is_merged else "open" if pull.state == "open" else "unmerged")
            issue, _ = self._forge.issue(ref)
        except LedgerError as error:
            return _Answer("unresolved", error.message, error.fix)
        return _Answer(issue.state, issue.state_reason)

    @cached_property
    def _prefers_the_forge(self) -> bool:
        return not self._offline and site_of(self._checkout).token() is not None

    @cached_property
    def _forge(self) -> "Forge":
        return self._stack.enter_context(connected(self._checkout))


def _is_reliable(entry: Entry) -> bool:
    """An entry that says closed is believed at any age. One that says open has to be fresh."""
    return entry.issue["state"] != "open" or not issue_cache.staleness(entry.fetched_at, clock.now())
