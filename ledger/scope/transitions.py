"""Rules for changing a scope's status. Each gives the events to record, or none if there is nothing to do.

A rule knows only which folder its action starts from. `lifecycle.py` says which gates the action must also pass.
"""

from collections.abc import Callable, Iterable

from xledger.ledger.authority.persons import OPERATOR
from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.formats.paths import is_conventional
from xledger.ledger.formats.xbrief import Brief, plain_key
from xledger.ledger.lease.owners import labelled
from xledger.ledger.scope import clauses, events
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.state import Holder, Scope
from xledger.ledger.store.event import Payload
from xledger.ledger.store.stream import Stream

NOT_DELIVERED = ("cancelled", "superseded", "experiment_archived", "accepted_not_delivered")
"""The reasons that a completion can give for work that was never merged."""

# The verb that leads from each folder to the next one in this list. The last leads to active/.
_LOOP = {
    "completed": "scope:cancel",
    "cancelled": "scope:restore",
    "proposed": "scope:promote",
    "pending": "scope:activate",
}


def wip_override(count: int, adding: int, cap: int) -> dict[str, int] | None:
    """What a forced promotion has to record, or None if the WIP cap has room for it."""
    return {"cap": cap, "count": count} if adding and count + adding > cap else None


def require_wip_room(count: int, adding: int, cap: int) -> None:
    if wip_override(count, adding, cap):
        more = f", and this would add {adding}" if adding > 1 else ""
        message = f"WIP cap reached: {count} scopes are in pending/ and active/{more}; the cap is {cap}."
        fix = "Finish a scope, or make room with xledger scope:demote. To go over the cap on record, add --force."
        raise GateRefusal("wip-cap", message, fix, count=count, cap=cap)


def promote(scope: Scope, reason: str | None = None, override: dict[str, int] | None = None) -> list[Payload]:
    require_folder(scope, "promote", "proposed")
    return [*clauses.derive(scope.brief), events.Promoted(reason, override)]


def activate(scope: Scope, reason: str | None = None, worktree: str = "") -> list[Payload]:
    require_folder(scope, "activate", "pending")
    return [*clauses.derive(scope.brief), events.Activated(reason, worktree)]


def can_take_over(scope: Scope, session: str | None, worktree: str, behind: Callable[[], list[str]]) -> bool:
    """Whether the session has the scope in another worktree, or it is in one that stands `behind` the session."""
    holder = scope.holder if scope.folder == "active" else None
    if not (session and holder and holder.worktree not in ("", worktree)):
        return False
    return holder.session == session or holder.worktree in behind()


def take_over(scope: Scope, worktree: str) -> list[Payload]:
    require_folder(scope, "take over", "active")
    return [events.Claimed(worktree)]


def complete(
    scope: Scope, reason: str | None = None, default_bucket: str | None = None, delivery: dict[str, str] | None = None
) -> list[Payload]:
    """A scope that failed, was moved by hand or is unproven since a merge is completed in place, by the same gate."""
    if scope.status == "completed" and scope.gated and not scope.unproven:
        return []
    if scope.folder != "completed":
        require_folder(scope, "complete", "active")
    bucket = None if scope.brief.metadata.get("capacityBucket") else default_bucket
    return [events.Completed(reason, bucket, delivery)]


def deliver(scope: Scope, history: Iterable[Stream[Scope]], delivery: dict[str, str]) -> list[Payload]:
    """The merge commit is known only after the merge, when the work has been completed for some time."""
    return [] if delivery.items() <= stated_delivery(history).items() else [events.Delivered(delivery)]


def stated_delivery(history: Iterable[Stream[Scope]]) -> dict[str, str]:
    """What has been said about the merge, since the latest completion."""
    stated: dict[str, str] = {}
    for payload in (stream.subject.payload(event) for stream in history for event in stream):
        if isinstance(payload, events.Completed):
            stated = dict(payload.delivery or {})
        elif isinstance(payload, events.Delivered):
            stated |= payload.delivery
    return stated


def fail(scope: Scope, reason: str | None = None) -> list[Payload]:
    require_folder(scope, "fail", "active")
    return [events.Failed(reason)]


def cancel(scope: Scope, reason: str | None = None) -> list[Payload]:
    return [] if scope.folder == "cancelled" else [events.Cancelled(reason)]


def restore(scope: Scope, reason: str | None = None) -> list[Payload]:
    require_folder(scope, "restore", "cancelled")
    return [events.Restored(reason)]


def block(scope: Scope, reason: str | None = None) -> list[Payload]:
    require_folder(scope, "block", "active")
    return [] if scope.status == "blocked" else [events.Blocked(reason)]


def why_blocked(stream: Stream[Scope]) -> str:
    blocks = [stream.subject.payload(event) for event in stream if event.type == events.Blocked.TYPE]
    return getattr(next(reversed(blocks), None), "reason", None) or "no reason was given"


def unblock(scope: Scope, reason: str | None = None) -> list[Payload]:
    require_folder(scope, "unblock", "active")
    return [] if scope.status == "running" else [events.Unblocked(reason)]


def demote(scope: Scope, reason: str | None = None) -> list[Payload]:
    require_folder(scope, "demote", "pending")
    return [events.Demoted(reason or "operator-requested")]


def requeue(scope: Scope, reason: str, *, is_steal: bool = False) -> list[Payload]:
    if scope.folder == "pending":
        return []
    require_folder(scope, "requeue", "active")
    return [events.Requeued(reason, scope.holder and (scope.holder.actor or scope.holder.session), is_steal)]


def require_not_requeued(scope: Scope) -> None:
    """This is how an agent learns that its work was taken back, and what keeps its evidence from the next holder."""
    if scope.requeues and scope.folder == "pending":
        message = f"{scope.name} was given back to the queue, and nobody holds it now."
        raise GateRefusal("requeued", message, f"See why: {command('scope:show', scope.name)}")


def require_not_taken_from(scope: Scope, history: Iterable[Stream[Scope]], actor: str, session: str | None) -> None:
    """Once someone else holds requeued work, whoever lost it must not prove or complete it under them."""
    holder, caller = scope.holder, Holder(actor, session, "").owner
    if holder and scope.folder == "active" and holder.owner != caller:
        before = (each.at(event.parents) for each in history for event in each if event.type == events.Requeued.TYPE)
        if any(each and each.holder and each.holder.owner == caller for each in before):
            message = f"{scope.name} was given back to the queue, and {labelled(holder.actor or '')} holds it now."
            raise GateRefusal("requeued", message, f"See why: {command('scope:show', scope.name)}")


def other_holder(scope: Scope, actor: str) -> str | None:
    """The label of whoever holds the running scope, if both have a name and that is someone else."""
    holder = scope.holder.actor if scope.holder and scope.folder == "active" else None
    return labelled(holder) if holder and holder != actor and OPERATOR not in (holder, actor) else None


def require_folder(scope: Scope, verb: str, needed: str) -> None:
    if scope.folder == needed:
        return
    message = f"Cannot {verb} {scope.name}: it is in {scope.folder}/ (status: {scope.status}), not {needed}/."
    if scope.folder == "active" and scope.holder:
        actor, session, worktree = scope.holder
        message += f" {actor}{f' (session {session})' if session not in (None, actor) else ''} has it in {worktree}."
    way, folder = [*_LOOP, "active"], scope.folder
    # Only point the way forward: nobody should be told to cancel finished work to get round a refusal.
    steps = way[way.index(folder) : way.index(needed)] if folder != "completed" and verb != "requeue" else []
    fix = "\n".join(command(_LOOP[step], scope.name) for step in steps) or command("scope:show", scope.name)
    if (folder, verb) == ("active", "demote"):
        fix = command("scope:requeue", scope.name, "--reason", "REASON")
    raise GateRefusal("wrong-folder", message, fix, folder=scope.folder, status=scope.status)


def require_conventional_name(scope: Scope) -> None:
    if not is_conventional(scope.name):
        message = f"{scope.place.file_name} is not named YYYY-MM-DD-lower-case-words.{scope.place.suffix}.json."
        fix = command("scope:rename", scope.name, "NAME")
        raise GateRefusal("bad-name", message, fix)


def require_startable_plan(scope: Scope) -> None:
    if large := [each.label for each in criteria(scope.brief) if each.item.fields.get("effort") == "XL"]:
        message = f"Cannot activate {scope.name}: effort is XL on item {', '.join(large)}."
        raise GateRefusal("effort-xl", message, f"Split the work into S, M or L items in {scope.place.path}.")
    if _lacks_acceptance(scope.brief) and not clauses.derive(scope.brief):
        message = f"Cannot activate {scope.name}: it describes its tests, but plan.acceptance is invalid."
        fix = f"Remove plan.acceptance from {scope.place.path}, and activation will derive its clauses."
        raise GateRefusal("acceptance-invalid", message, fix)


def _lacks_acceptance(brief: Brief) -> bool:
    keys = ("test", "acceptancecriteria", "verification")
    if not any(plain_key(key) in keys and text.strip() for key, text in brief.narratives.items()):
        return False
    acceptance = brief.plan.get("acceptance")
    return not isinstance(acceptance, dict) or not all(
        isinstance(acceptance.get(key, []), list) for key in ("commands", "clauses")
    )
