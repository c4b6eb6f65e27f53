"""The verbs that change a scope's status."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

import click

from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import reason_option, scope_argument, verb
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call
from xledger.commands.services.results import change_line, summary
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.scope import transitions as rules
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload
from xledger.ledger.times import before, instant
from xledger.projections.read import scopes

Rule = Callable[[Scope], list[Payload]]

_NOT_DELIVERED = ("cancelled", "superseded", "experiment_archived", "accepted_not_delivered")


def _move(acts: Acts, reference: str, label: str, rule: Rule) -> Reply:
    scope, briefs = acts.load(reference), acts.briefs
    recorded = briefs.apply(scope.name, rule(scope))
    moved = briefs.load(scope.name)
    return Reply(summary(moved, recorded) | {"from": scope.folder}, change_line(label, scope, moved, recorded))


def _move_each(call: Call, acts: Acts, references: Iterable[str], label: str, rule: Rule) -> Reply:
    """Each scope of a batch is its own decision. Those that pass are committed together."""
    moved, skipped = [], []
    for reference in references:
        try:
            moved.append(_move(acts, reference, label, rule))
        except Refusal as refusal:
            skipped.append({"scope": reference, "error": refusal.as_json()})
            call.warnings.append(f"Skipped {reference}: {refusal.message}")
    data = {"moved": [reply.data for reply in moved], "skipped": skipped, "command": acts.work.author.command}
    total = f"{label} {len(moved)} of {len(moved) + len(skipped)} (batch {acts.work.author.command})."
    return Reply(data, "\n".join([*(str(reply.text) for reply in moved), total]), 1 if skipped else 0)


def _everything_in(briefs: Briefs, folder: str) -> list[str]:
    found = {each.name: folder for each in scopes.listed(briefs.work.db, folders=[folder])}
    return sorted(
        name for name, each in (found | scan.unrecorded_folders(briefs.work.project)).items() if each == folder
    )


def _plain(
    name: str, label: str, rule: Callable[[Scope, str | None], list[Payload]], help: str, *, claimed: bool = True
) -> click.Command:
    def run(call: Call, scope: str, reason: str | None) -> Reply:
        with call.acts() as acts:
            return _move(acts, scope, label, lambda found: rule(found, reason))

    run.__doc__ = help
    return verb(name, 'rate-limit --reason "..."', acts=True, claimed=claimed)(scope_argument(reason_option(run)))


fail = _plain("scope:fail", "Failed", rules.fail, "Move active work that cannot be finished to completed/.")
cancel = _plain("scope:cancel", "Cancelled", rules.cancel, "Move a scope from any folder to cancelled/.", claimed=False)
restore = _plain(
    "scope:restore", "Restored", rules.restore, "Bring a cancelled scope back to proposed/.", claimed=False
)
block = _plain("scope:block", "Blocked", rules.block, "Mark active work as blocked.")
unblock = _plain("scope:unblock", "Unblocked", rules.unblock, "Mark blocked work as running again.")


@verb("scope:promote", "rate-limit", acts=True)
@click.argument("references", metavar="[SCOPE]...", nargs=-1)
@click.option("--batch", is_flag=True, help="Promote the scopes given, or every proposed one.")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
@click.option("--from-issue", metavar="N", help="Promote this issue's scope, if the issue was accepted.")
@click.option("--repo", metavar="OWNER/NAME", help="Its repository, if not origin's.")
@click.option("--strict", is_flag=True, help="Refuse an issue that has no decision.")
@click.option("--force-no-cache", is_flag=True, help="Whatever the decision on the issue.")
@click.option("--path", metavar="SCOPE", help="Which scope, if the issue has several.")
@reason_option
def promote(
    call: Call,
    references: tuple[str, ...],
    batch: bool,
    force: bool,
    reason: str | None,
    path: str | None,
    **issue: Any,
) -> Reply:
    """Accept proposed work: move it to pending/ and stamp its acceptance clauses."""
    references += (path,) if path else ()
    if (batch and issue["from_issue"]) or not (
        batch or len(references) == 1 or (issue["from_issue"] and not references)
    ):
        raise click.UsageError("Name one scope or one issue, or pass --batch.")
    with call.acts() as acts:
        if issue["from_issue"]:
            from xledger.commands.services.triage.ingest import accepted_scope

            references = (accepted_scope(acts, references, **issue),)
        try:
            names = list(dict.fromkeys(resolve(acts.project, each) for each in references))
        except Refusal as missing:  # Directive exits 2 here, and 1 in its other verbs
            raise BadUsage(missing.code, missing.message, missing.fix) from None
        names = names or _everything_in(acts.briefs, "proposed")
        override = acts.admit(sum(_is_promotable(acts, name) for name in names), force=force)
        if override:
            over = "Went over the WIP cap of {cap} with {count} in progress. That is on record."
            acts.work.notes.append(over.format_map(override))
        rule = partial(acts.promote, reason=reason, override=override)
        return _move_each(call, acts, names, "Promoted", rule) if batch else _move(acts, names[0], "Promoted", rule)


def _is_promotable(acts: Acts, name: str) -> bool:
    with suppress(Refusal):
        return bool(acts.promote(acts.load(name)))
    return False


@verb("scope:activate", "rate-limit", claimed=True)
@scope_argument
@reason_option
def activate(call: Call, scope: str, reason: str | None) -> Reply:
    """Start pending work whose dependencies are met: move it to active/."""
    with call.acts() as acts:
        acts.warn_of_overlap(acts.load(scope))
        return _move(acts, scope, "Activated", partial(acts.activate, reason=reason))


@verb("scope:complete", "rate-limit", claimed=True)
@scope_argument
@reason_option
@click.option("--pr", metavar="N", help="The pull request. Like the next six, it is recorded and not checked.")
@click.option("--pr-base", metavar="BRANCH", help="The pull request's base.")
@click.option("--repo", metavar="OWNER/NAME", help="The repository.")
@click.option("--merge-commit", metavar="SHA", help="The commit that delivered the work.")
@click.option("--merged-at", metavar="TIME", help="When it was merged.")
@click.option("--delivery-branch", metavar="BRANCH", help="Where it was delivered.")
@click.option("--non-delivery", type=click.Choice(_NOT_DELIVERED), metavar="WHY", help=", ".join(_NOT_DELIVERED) + ".")
def complete(call: Call, scope: str, reason: str | None, **delivery: str | None) -> Reply:
    """Finish active work, once every open criterion has evidence or a waiver, and any review that is due."""
    stated = {key: value for key, value in delivery.items() if value} or None
    with call.acts() as acts:
        reply = _move(acts, scope, "Completed", partial(acts.complete, reason=reason, delivery=stated))
        if not acts.load(scope).brief.items():
            call.warnings.append("It has no criteria, so no evidence was asked for.")
    return reply


@verb("scope:demote", "--batch --older-than-days 30", acts=True)
@click.argument("scope", required=False)
@click.option("--batch", is_flag=True, help="Demote every pending scope that has waited too long.")
@click.option(
    "--older-than-days", "days", type=click.IntRange(0, 10**6), metavar="N", default=45, help="How long that is (45)."
)
@reason_option
def demote(call: Call, scope: str | None, batch: bool, days: int, reason: str | None) -> Reply:
    """Send pending work back to proposed/."""
    if batch == (scope is not None):
        raise click.UsageError("Name one scope, or pass --batch.")
    with call.acts() as acts:
        if scope is not None:
            return _move(acts, scope, "Demoted", partial(rules.demote, reason=reason))
        cutoff, stale = before(acts.work.now, timedelta(days=days)), []
        for name in _everything_in(acts.briefs, "pending"):
            found = acts.peek(name)
            if found and found.folder == "pending" and (found.brief.updated or instant(name[:10]) or cutoff) <= cutoff:
                stale.append(name)
        rule = partial(rules.demote, reason=reason or f"batch:older-than-days:{days}")
        return _move_each(call, acts, stale, "Demoted", rule)._replace(exit_code=0)
