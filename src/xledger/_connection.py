"""The public API for taking work through its lifecycle."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from xledger._caller import library_caller
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.connection import held_open
from xledger.commands.services.planning.next import next_action
from xledger.commands.services.results import Change, summary
from xledger.commands.services.scopes import evidence, lifecycle
from xledger.commands.services.scopes.create import create
from xledger.commands.services.scopes.show import list_scopes
from xledger.commands.services.service import required_text
from xledger.ledger.errors import BadUsage


class Scope(NamedTuple):
    """A scope as it stood when the call returned. Read its fields by name: more may be added."""

    name: str
    path: str
    """Of its brief, from the project's root."""
    folder: str
    status: str
    title: str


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

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def create(self, title: str, items: Iterable[str] = ()) -> Scope:
        """Write a new brief into `proposed/`. `items` are its acceptance criteria."""
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise BadUsage("bad-usage", "The items must be a list of criteria.", 'Write items=["..."].')
        return _scope(create(self._caller, title, list(items)))

    def promote(self, scope: Scope | str) -> Scope:
        """Accept proposed work, as `scope:promote` does."""
        return _scope(lifecycle.promote(self._caller, _name(scope)))

    def activate(self, scope: Scope | str) -> Scope:
        """Start pending work, as `scope:activate` does."""
        return _scope(lifecycle.activate(self._caller, _name(scope)))

    def record_evidence(self, scope: Scope | str, item: str | int, kind: str, pointer: str) -> Scope:
        """Meet one criterion, as `evidence:record` does. `item` is its id, or its position counting from 1."""
        item = str(item) if isinstance(item, int) else item
        return _scope(evidence.record(self._caller, _name(scope), item, kind, pointer).change)

    def complete(self, scope: Scope | str) -> Scope:
        """Finish active work, as `scope:complete` does."""
        return _scope(lifecycle.complete(self._caller, _name(scope)))

    def next(self, scope: Scope | str | None = None, *, claim: bool = False) -> Advice:
        """The next action on this scope, or on the best one. `claim` first activates it, as `next --claim` does."""
        advice, claimed = next_action(self._caller, None if scope is None else _name(scope), claim=claim)
        return Advice(advice.action, advice.scope, advice.reason, advice.argv, advice.needs, claimed)

    def scopes(self, *, folder: str | None = None) -> list[Scope]:
        """Every scope, or those in one folder, in the order of `scope:list`."""
        found = list_scopes(self._caller, folders=[] if folder is None else [folder])
        return [Scope(each.name, each.path, each.folder, each.status, each.title) for each in found]


@contextmanager
def connect(
    root: str | os.PathLike[str] | None = None, *, actor: str | None = None, session: str | None = None
) -> Iterator[Connection]:
    """Connect to the project at `root`, by default the one here. `xledger init` must have been run there.

    `actor` and `session` are what `--actor` and `--session-id` are to the verbs, and have the same defaults.
    """
    caller = library_caller(root, actor, session)
    with held_open(caller):
        yield Connection(caller)


def _name(scope: Scope | str) -> str:
    return scope.name if isinstance(scope, Scope) else required_text(scope, "scope")


def _scope(change: Change) -> Scope:
    return Scope(**summary(change.scope))
