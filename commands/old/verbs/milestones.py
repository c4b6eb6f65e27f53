"""Authorising a milestone, and following its tasks."""

import click

from xledger.commands.cli.options import TEXT, as_of_option, reason_option, scope_argument
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call, verb
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.review import gate
from xledger.ledger.review.events import Authorized, Review, stream_of
from xledger.ledger.scope.evidence_gate import judgements
from xledger.ledger.scope.state import Scope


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
    steps = judgements(task)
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
