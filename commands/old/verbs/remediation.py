"""The breaker's decision, which the one who does the work does not take."""

from dataclasses import replace
from functools import partial

import click

from xledger.commands.cli.options import TEXT, reason_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call, verb
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.paths import ENDED, name_for, progress
from xledger.ledger.review import gate, split
from xledger.ledger.review.events import DECISIONS, SPLIT, Voided
from xledger.ledger.scope import dependencies, edits, transitions
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue


@verb("remediation:decide", 'rate-limit --decision continue-fix --reason "One finding is left" --actor lead', acts=True)
@scope_argument
@click.argument("word", metavar="[DECISION]", type=click.Choice(DECISIONS), required=False)
@click.option("--decision", type=click.Choice(DECISIONS), help="One more attempt, a replacement, or an end.")
@reason_option
@click.option("--replacement", metavar="SCOPE", help="For a split: a scope that is there already.")
@click.option("--title", type=TEXT, help="For a split: the new scope's title.")
@click.option(
    "--item", "items", type=TEXT, multiple=True, help="For a split: a criterion, if not the same. Repeatable."
)
def decide(
    call: Call,
    scope: str,
    word: str | None,
    decision: str | None,
    reason: str | None,
    replacement: str | None,
    title: str | None,
    items: tuple[str, ...],
) -> Reply:
    """Decide how work goes on after two failed reviews. Whoever held, built or reviewed it may not."""
    if not (decision := decision or word) or (decision != SPLIT and (replacement or title or items)):
        raise click.UsageError(f"Give --decision. Only {SPLIT} takes --replacement, --title and --item.")
    # The lease is not asked: it is the agent at work here who is waiting for this.
    with call.briefs() as briefs:
        found = (acts := Acts(briefs, call)).load(scope)
        caller, breaker = {call.actor, call.session}, acts.policy["remediationBreaker"]
        decided = gate.decide(found, acts.review(found.name), decision, reason, caller, breaker=breaker)
        if decision == SPLIT:
            successor = acts.load(replacement) if replacement else _create(acts, found, title, items)
            _split(acts, found, successor)
            decided = replace(decided, replacement=successor.name)
        acts.record_review(found, decided)
    outcome = f" It is cancelled, and replaced by {decided.replacement}." * bool(decided.replacement)
    data = {"scope": found.name, "decision": decision, "replacement": decided.replacement}
    return Reply(data, f"Decided {decision} for {found.name}.{outcome}")


def _create(acts: Acts, scope: Scope, title: str | None, items: tuple[str, ...]) -> Scope:
    at, title = acts.work.author.at, title or f"{scope.brief.title} (replacement)"
    name = acts.briefs.free_name(name_for(title, at))
    acts.briefs.apply(name, [split.replacement(scope, title, items, at)])
    return acts.briefs.load(name)


def _split(acts: Acts, scope: Scope, successor: Scope) -> None:
    """Cancelling the scope also frees its claim."""
    briefs, db, why = acts.briefs, acts.work.db, f"{scope.name} was split, and replaced by {successor.name}"
    milestones = acts.relatives(scope, "parent")
    if progress(successor.status) == ENDED or successor.name in (each.name for each in (scope, *milestones)):
        message = f"{successor.name} has ended, or is the scope or its milestone."
        raise Refusal("bad-replacement", message, "Name other open work, or leave --replacement out.")
    briefs.apply(scope.name, transitions.cancel(scope, why))
    for milestone in milestones:
        if successor.name not in (link.target for link in milestone.brief.links()):
            briefs.apply(milestone.name, edits.list_child(briefs.load(milestone.name), successor))
            briefs.apply(successor.name, edits.name_parent(briefs.load(successor.name), milestone))
        acts.record_review(milestone, *[Voided(why)] * bool(acts.review(milestone.name).authorized))
    spellings = {scope.name, text_of(scope.brief.plan.get("id"))}
    for name in queue.linking(db, "dependency", *spellings):
        new = [successor.name] * (name != successor.name)
        briefs.apply(name, dependencies.change(briefs.load(name), new, spellings, partial(queue.needs, db), why))
