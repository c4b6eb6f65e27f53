"""Finding the checkouts that a tool call affects. A path outside every ledger's checkout is left out."""

import os
from collections.abc import Iterable

from xledger.commands.adapters import locate
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.service import service
from xledger.commands.work.open import has_ledger
from xledger.ledger.formats.exact_json import encodable
from xledger.ledger.formats.globs import overlap
from xledger.ledger.tool_guard.actions import ToolAction


@service
def checkout_around(folder: str) -> Checkout | None:
    """The nearest checkout that holds the folder and has a ledger. A submodule with none is part of its parent."""
    while root := locate.root_above(folder):
        if has_ledger(checkout := locate.checkout_at(root)):
            return checkout
        if (folder := os.path.dirname(root)) == root:
            break
    return None


@service
def by_checkout(cwd: str, actions: Iterable[ToolAction]) -> dict[Checkout, list[ToolAction]]:
    """The actions in each checkout, with paths from its root. The session's own is there even if it has none."""
    home = checkout_around(cwd)
    found: dict[Checkout, list[ToolAction]] = {home: []} if home else {}
    for checkout, action in (_located(each, cwd, home) for each in actions):
        if checkout:
            found.setdefault(checkout, []).append(action)
    return {checkout: actions for checkout, actions in found.items() if actions} or found


def _located(action: ToolAction, cwd: str, home: Checkout | None) -> tuple[Checkout | None, ToolAction]:
    """Links are followed. What has no path, or could lead anywhere, falls to `home`."""
    if action.path is None:
        return home, action
    target = os.path.realpath(os.path.join(cwd, action.path))
    folder = os.path.dirname(target)
    checkout = home if home and folder == home.root else checkout_around(folder)
    if home and checkout != home and not action.is_pattern and _reaches(target, home):
        return home, action._replace(path=".")
    if checkout:
        return checkout, action._replace(path=encodable(os.path.relpath(target, checkout.root).replace(os.sep, "/")))
    return (home if home and action.is_pattern and overlap(target, home.root) else None), action._replace(path=None)


def _reaches(target: str, home: Checkout) -> bool:
    """Whether the path holds a whole worktree of this ledger, or its database, which may lie outside them all."""
    holds = any(os.path.join(each, "").startswith(os.path.join(target, "")) for each in (home.root, home.database))
    if holds or target.startswith(home.database):
        return True
    return os.path.isfile(os.path.join(target, ".git")) and locate.checkout_at(target).database == home.database
