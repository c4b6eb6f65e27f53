"""How lists, trees and the board word a scope."""

from xledger.commands.adapters import clock
from xledger.commands.services.scopes.holders import DEAD
from xledger.commands.services.scopes.listing import Listed
from xledger.ledger.times import spoken


def age_of(listed: Listed) -> str:
    """In its largest unit."""
    return "" if listed.age_seconds is None else spoken(listed.age_seconds).partition(" ")[0]


def holder_of(listed: Listed) -> str:
    if listed.holder:
        return listed.holder + " (gone)" * (listed.liveness.state == DEAD)
    return f"for {listed.card.assignee}" if listed.card.assignee else ""


def marks_of(listed: Listed) -> list[str]:
    card = listed.card
    due = card.due and f"{'overdue' if listed.is_overdue else 'due'} {clock.shown_due(card.due)}"
    is_open = card.folder not in ("completed", "cancelled")
    return list(filter(None, [card.priority, due, "stale" * listed.is_stale] * is_open))
