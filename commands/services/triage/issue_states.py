"""Whether the issues and pull requests of some scopes are still open. What cannot be found out is never `open`."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.old.call import Call
from xledger.commands.services.triage import repos
from xledger.ledger.errors import LedgerError, command
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.scope.state import Scope

if TYPE_CHECKING:
    from xledger.commands.adapters.github import GitHub


class Origin(NamedTuple):
    scope: Scope
    ref: Ref
    state: str
    """`open`, `closed`, `merged` or `unresolved`."""
    detail: str
    """Why it was closed, or why that is not known."""
    fix: str = ""
    """What would let it be found out."""


def of(
    call: Call, scopes: Iterable[Scope], repo: str | None, *, offline: bool, only: int | None = None
) -> list[Origin]:
    """GitHub is asked if there is a token, or if the cache has no fresh answer."""
    found, known = [], dict[tuple[str, Ref], tuple[str, str, str]]()
    with ExitStack() as stack:
        asker = _Asker(call, stack, offline=offline)
        for scope in scopes:
            named = [(kind, ref) for kind in ("issue", "pr") for ref in origins(scope.brief, kind)]
            for kind, ref in (
                named
                if only is None
                else [e for e in named if e[0] == "issue" and e[1].number == only and e[1].is_in(repo)]
            ):
                key = kind, Ref(ref.repo or repo or "", ref.number)
                known[key] = known.get(key) or asker.ask(*key)
                found.append(Origin(scope, key[1], *known[key]))
    return found


class _Asker:
    def __init__(self, call: Call, stack: ExitStack, *, offline: bool) -> None:
        self._stack, self._offline = stack, offline
        self._cache = stack.enter_context(issue_cache.opened(call.checkout))

    @cached_property
    def _has_token(self) -> bool:
        return not self._offline and repos.token() is not None

    @cached_property
    def _client(self) -> "GitHub":
        from xledger.commands.adapters.github import connected

        return self._stack.enter_context(connected())

    def ask(self, kind: str, ref: Ref) -> tuple[str, str, str]:
        entry = self._cache.get(ref) if kind == "issue" else None
        is_usable = entry and (
            entry.issue["state"] != "open" or not issue_cache.staleness(entry.fetched_at, clock.now())
        )
        if entry and is_usable and not self._has_token:
            return entry.issue["state"], entry.issue["state_reason"], ""
        if not ref.repo:
            return "unresolved", "its repository is not known", "Pass --repo."
        if self._offline:
            return "unresolved", "the cache has no fresh answer", command("cache:fetch-all")
        try:
            if kind == "pr":
                return "merged" if self._client.is_merged(ref) else "open", "", ""
            issue = self._client.issue(ref)
        except LedgerError as error:
            return "unresolved", error.message, error.fix
        return issue.state, issue.state_reason, ""
