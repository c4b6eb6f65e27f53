"""The public API for taking work through its lifecycle."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import NamedTuple, Self

from xledger._caller import library_caller
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.connection import held_open
from xledger.commands.services.planning.next import next_action
from xledger.commands.services.results import Change, summary
from xledger.commands.services.scopes import ending, evidence, transitions
from xledger.commands.services.scopes.create import create
from xledger.commands.services.scopes.listing import Query, list_scopes
from xledger.commands.services.service import required_text
from xledger.ledger.errors import BadUsage
from xledger.projections.read.cards import Filter


class Scope(NamedTuple):
    """A scope as it stood when the call returned. Read its fields by name: more may be added."""

    name: str
    path: str
    """Of its brief, from the project's root."""
    folder: str
    status: str
    title: str


_Named = Scope | str | os.PathLike[str]


class Advice(NamedTuple):
    """What to do next. Read its fields by name: more may be added."""

    action: str
    """A verb such as `scope:activate`; `wait`, when a person or other work must go first; or `idle`."""
    scope: str | None
    reason: str
    argv: list[str] | None
    """The arguments with which the `xledger` command would do it."""
    needs: tuple[str, ...]
    """The flags whose values must be added to those, such as `--pointer`."""
    claimed: bool


class Connection:
    """Acts on one project as one actor. Get one from `connect`.

    Each method is one command: it meets the gates of its verb, and is committed whole or raises `LedgerError`.
    Threads may share a connection. A scope is given as a `Scope`, or in any way that the verbs accept.
    """

    def __init__(self, opened_as: Caller) -> None:
        self._opened_as, self._held = opened_as, ExitStack()

    def __enter__(self) -> Self:
        self._held.enter_context(held_open(self._caller))
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()

    @property
    def _caller(self) -> Caller:
        """Made for each call, because a program that runs for long may be handed a writer token meanwhile."""
        return library_caller(self._opened_as.given_root, self._opened_as.given_actor, self._opened_as.given_session)

    def create(self, title: str, items: Iterable[str] = ()) -> Scope:
        """Write a new brief into `proposed/`. `items` are its acceptance criteria."""
        if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
            raise BadUsage("bad-usage", "The items must be a list of criteria.", 'Write items=["..."].')
        return _scope(create(self._caller, title, list(items)))

    def promote(self, scope: _Named) -> Scope:
        """Accept proposed work, as `scope:promote` does."""
        return _scope(transitions.promote(self._caller, _name(scope)))

    def activate(self, scope: _Named) -> Scope:
        """Start pending work, as `scope:activate` does."""
        return _scope(transitions.activate(self._caller, _name(scope)))

    def record_evidence(self, scope: _Named, item: str | int, kind: str, pointer: str | os.PathLike[str]) -> Scope:
        """Meet one criterion, as `evidence:record` does. `item` is its id, or its position counting from 1."""
        item = str(item) if isinstance(item, int) else item
        return _scope(evidence.record(self._caller, _name(scope), [item], kind, _text(pointer, "pointer")).change)

    def complete(self, scope: _Named) -> Scope:
        """Finish active work, as `scope:complete` does."""
        return _scope(ending.end(self._caller, "scope:complete", [_name(scope)]).changes[0])

    def next(self, scope: _Named | None = None, *, claim: bool = False) -> Advice:
        """The next action on this scope, or on the best one. `claim` first activates it, as `next --claim` does."""
        advice, claimed, _ = next_action(self._caller, None if scope is None else _name(scope), claim=claim)
        return Advice(advice.action, advice.scope, advice.reason, advice.argv, advice.needs, claimed)

    def scopes(self, *, folder: str | None = None) -> list[Scope]:
        """Every scope, or those in one folder, in the order of `scope:list`."""
        found = list_scopes(self._caller, Query(Filter([] if folder is None else [folder])))
        return [Scope(each.name, each.path, each.folder, each.status, each.title) for each, *_ in found]


def connect(
    root: str | os.PathLike[str] | None = None, *, actor: str | None = None, session: str | None = None
) -> Connection:
    """Connect to the project at `root`, by default the one here. `xledger init` must have been run there.

    `actor` and `session` are what `--actor` and `--session-id` are to the verbs, and have the same defaults.
    Within a `with` block the database is kept open, which makes each call quicker.
    """
    caller = library_caller(root, actor, session)
    with held_open(caller):  # so that a project with no ledger fails here
        return Connection(caller)


def _name(scope: _Named) -> str:
    return scope.name if isinstance(scope, Scope) else _text(scope, "scope")


def _scope(change: Change) -> Scope:
    return Scope(**summary(change.scope))


def _text(value: object, name: str) -> str:
    return required_text(os.fspath(value) if isinstance(value, os.PathLike) else value, name)
