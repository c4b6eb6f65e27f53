"""The services that change a scope's status. Those that end it are in `ending.py`."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Literal

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Batch, Change
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.scopes.lifecycle import activate_in, apply, promote_in, wip_override
from xledger.commands.services.scopes.lookup import in_folder, load, resolve, resolve_in
from xledger.commands.services.scopes.picking_up import comments_for
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import lifecycle
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.lifecycle import Rule
from xledger.ledger.scope import transitions as rules
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import before, instant

SimpleAction = Literal["scope:restore", "scope:block", "scope:unblock", "scope:demote"]

_SIMPLE_RULES = {
    "scope:restore": rules.restore,
    "scope:block": rules.block,
    "scope:unblock": rules.unblock,
    "scope:demote": rules.demote,
}


@service
def promote(caller: Caller, reference: str, reason: str | None = None, *, force: bool = False) -> Change:
    with write(caller, "scope:promote") as work:
        return promote_in(work, work.briefs.load(_resolve_to_promote(work, reference)), reason, force=force)


@service
def promote_batch(caller: Caller, references: Sequence[str], reason: str | None, *, force: bool) -> Batch:
    """Promote these scopes or, with none given, every proposed one. The WIP cap must have room for them all."""
    with write(caller, "scope:promote") as work:
        names = list(dict.fromkeys(_resolve_to_promote(work, each) for each in references))
        names = names or in_folder(work, "proposed")
        promotable = [scope for name in names if (scope := _promotable(work, name))]
        if promotable and not force:
            lifecycle.require("scope:promote", promotable[0], CurrentFacts(work, adding=len(promotable)))
        rule = partial(rules.promote, reason=reason, override=wip_override(work, len(promotable)))
        # The batch as a whole has met the cap, so each scope meets only the other gates.
        return _apply_to_each(work, "scope:promote --force", names, rule)


@service
def activate(caller: Caller, reference: str, reason: str | None = None) -> Change:
    with write(caller, "scope:activate") as work:
        change = activate_in(work, load(work, reference), reason)
        return change._replace(comments=comments_for(work, change.scope))


@service
def change_status(caller: Caller, action: SimpleAction, reference: str, reason: str | None = None) -> Change:
    """Restore, block, unblock or demote a scope. `action` is the verb's name."""
    with write(caller, action) as work:
        return apply(work, action, load(work, reference), partial(_SIMPLE_RULES[action], reason=reason))


@service
def demote_stale(caller: Caller, days: int, reason: str | None) -> Batch:
    """Demote every pending scope that has not changed for this many days."""
    with write(caller, "scope:demote") as work:
        cutoff = before(work.now, timedelta(days=days))
        pending = filter(None, map(work.briefs.peek, in_folder(work, "pending")))
        stale = [each.name for each in pending if each.folder == "pending" and _changed_at(each, cutoff) <= cutoff]
        rule = partial(rules.demote, reason=reason or f"batch:older-than-days:{days}")
        return _apply_to_each(work, "scope:demote", stale, rule)


def _apply_to_each(work: UnitOfWork, action: str, names: list[str], rule: Rule) -> Batch:
    """Each scope of a batch is decided by itself. Those that pass are committed together."""
    batch = Batch([], {}, work.author.command)
    for name in names:
        try:
            batch.moved.append(apply(work, action, load(work, name), rule))
        except Refusal as refusal:
            batch.skipped[name] = refusal
            work.caller.warn(f"Skipped {name}: {refusal.message}")
    return batch


def _changed_at(scope: Scope, otherwise: datetime) -> datetime:
    return scope.brief.updated or instant(scope.name[:10]) or otherwise


def _resolve_to_promote(work: UnitOfWork, reference: str) -> str:
    """Directive exits 2 when `scope:promote` finds no such scope, although its other verbs exit 1."""
    try:
        name = resolve(work.project, reference)
    except Refusal as missing:
        raise BadUsage(missing.code, missing.message, missing.fix) from None
    return resolve_in(work, name)


def _promotable(work: UnitOfWork, name: str) -> Scope | None:
    """The scope, if nothing but the WIP cap could stop its promotion."""
    with suppress(Refusal):
        scope = load(work, name)
        lifecycle.decide("scope:promote --force", scope, CurrentFacts(work), rules.promote)
        return scope
    return None
