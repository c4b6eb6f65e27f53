import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, as_of_option, reason_option, scope_argument
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.reviews import milestones


@verb("milestone:authorize", "checkout --digest 3fa85f64", takes_actor=True)
@scope_argument
@click.option("--digest", type=TEXT, help="Refuse unless the plan's digest starts with this. See milestone:progress.")
@reason_option
def authorize(caller: Caller, scope: str, digest: str | None, reason: str | None) -> Reply:
    """Authorise the plans of a parent scope and its tasks, as they now stand. Any change to them voids that."""
    authorised = milestones.authorize(caller, scope, digest, reason)
    done = "Authorised" if authorised.changed else "No-op: already authorised:"
    return Reply(authorised.as_json(), f"{done} {authorised.scope} ({authorised.digest[:12]}).")


@verb("milestone:progress", "checkout")
@scope_argument
@as_of_option
def progress(caller: Caller, scope: str, as_of: str | None) -> Reply:
    """Show a milestone's tasks, one to a row. A task that was split and its replacement are two rows."""
    found = milestones.progress(caller, scope, as_of)
    rows = [(found.status, found.scope, "", f"authorisation: {found.authorization}; digest {found.digest[:12]}")]
    rows += [(task.status, task.scope, f"{task.steps_met}/{task.steps}", _notes(task)) for task in found.tasks]
    return Reply(found.as_json(), Table(("Status", "Scope", "Steps met", "Notes"), rows, ""))


def _notes(task: milestones.Task) -> str:
    notes = {
        "review": task.review,
        "decision": task.decision,
        "replaced by": task.replaced_by,
        "replaces": task.replaces,
    }
    return "; ".join(f"{label}: {value}" for label, value in notes.items() if value)
