"""Decisions that the one who does the work does not take: the breaker's, and a milestone's authorisation."""

from dataclasses import replace
from functools import partial

import click

from commands.acts import Acts
from commands.call import Call
from commands.output import Reply, Table
from commands.verb import TEXT, as_of_option, reason_option, scope_argument, verb
from ledger.errors import Refusal, command
from ledger.formats.exact_json import Object
from ledger.formats.places import ENDED, name_for, progress
from ledger.formats.xbrief import text_of
from ledger.review import gate, split
from ledger.review.events import DECISIONS, SPLIT, Authorized, Review, Voided, stream_of
from ledger.scope import creation, dependencies, transitions
from ledger.scope.gate import findings
from ledger.scope.state import Scope
from projections import queue


@verb("remediation:decide", 'rate-limit --decision continue-fix --reason "One finding is left"', acts=True)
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
            briefs.apply(milestone.name, creation.list_child(briefs.load(milestone.name), successor))
            briefs.apply(successor.name, creation.name_parent(briefs.load(successor.name), milestone))
        acts.record_review(milestone, *[Voided(why)] * bool(acts.review(milestone.name).authorized))
    spellings = {scope.name, text_of(scope.brief.plan.get("id"))}
    for name in queue.linking(db, "dependency", *spellings):
        new = [successor.name] * (name != successor.name)
        briefs.apply(name, dependencies.change(briefs.load(name), new, spellings, partial(queue.needs, db), why))


@verb("milestone:authorize", "checkout --digest 3fa85f64", acts=True)
@scope_argument
@click.option("--digest", type=TEXT, help="Refuse unless this starts the digest that milestone:progress shows.")
@reason_option
def authorize(call: Call, scope: str, digest: str | None, reason: str | None) -> Reply:
    """Authorise a parent scope's plan and its tasks', as they now stand. Any change to them voids it."""
    with call.briefs() as briefs:
        found = (acts := Acts(briefs, call)).load(scope)
        if not (tasks := acts.relatives(found, "child")):
            fix = command("scope:create", "--title", "TASK", "--parent", found.name)
            raise Refusal("no-tasks", f"{found.name} has no tasks, so it is no milestone.", fix)
        if not (plan := gate.plan_of(found, tasks)).startswith(digest or ""):
            raise Refusal(
                "plan-changed", f"The plan's digest is now {plan}.", command("milestone:progress", found.name)
            )
        changed = acts.review(found.name).authorized != plan
        acts.record_review(found, *[Authorized(plan, reason)] * changed)
    done = "Authorised" if changed else "No-op: already authorised:"
    return Reply({"scope": found.name, "digest": plan, "changed": changed}, f"{done} {found.name} ({plan[:12]}).")


@verb("milestone:progress", "checkout")
@scope_argument
@as_of_option
def show_progress(call: Call, scope: str, as_of: str | None) -> Reply:
    """Show a milestone's tasks, one to a row. A task that was split and its replacement are two rows."""

    def then(name: str) -> Scope | None:
        return acts.work.stream(name).as_of(as_of).state

    def reviewed(name: str) -> Review:
        return acts.work.stream(stream_of(name)).as_of(as_of).state or Review()

    with call.judging() as acts:
        name = acts.load(scope).name
        if (found := then(name)) is None:
            raise Refusal("scope-not-found", f"{name} did not exist then.", command("scope:history", name))
        tasks = list(filter(None, (then(each.name) for each in acts.relatives(found, "child"))))
        rows, plan = [_row(each, reviewed(each.name)) for each in tasks], gate.plan_of(found, tasks)
        state = gate.authorisation(reviewed(name), plan)
    for row in rows:
        row["replaces"] = next((each["scope"] for each in rows if each["replaced_by"] == row["scope"]), None)
    cells = [(each["status"], each["scope"], f"{each['steps_met']}/{each['steps']}", _note(each)) for each in rows]
    table = [(found.status, name, "", f"authorisation: {state}; digest {plan[:12]}"), *cells]
    data = {"scope": name, "status": found.status, "digest": plan, "authorization": state, "tasks": rows}
    return Reply(data, Table(("Status", "Scope", "Steps met", "Notes"), table, ""))


def _row(task: Scope, review: Review) -> Object:
    steps = findings(task)
    return {
        "scope": task.name,
        "title": task.brief.title,
        "status": task.status,
        "steps": len(steps),
        "steps_met": sum(each.met for each in steps),
        "review": review.latest and review.latest.outcome,
        "decision": review.decision and review.decision.decision,
        "replaced_by": review.decision and review.decision.replacement,
    }


def _note(row: Object) -> str:
    return "; ".join(
        f"{key.replace('_', ' ')}: {row[key]}" for key in ("review", "decision", "replaced_by", "replaces") if row[key]
    )
