"""Each verb imports its own service, so that none of them pays to load the others."""

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    SECONDS,
    TEXT,
    as_of_option,
    check_option,
    dry_run_option,
    person_option,
    reason_option,
)
from xledger.commands.cli.output import Reply, Table, json_line, rendered
from xledger.commands.cli.verb import verb
from xledger.ledger.roadmap.choices import HALTS, MODES, OUTCOMES, RUNS, STATE_AFTER
from xledger.ledger.wording import counted, one_line
from xledger.projections.pages import roadmap_page


@verb("roadmap:next", "road-to-search --scope phase")
@click.argument("file", required=False)
@click.option("--scope", "--run", "run", type=click.Choice(RUNS), help="How far the run goes.")
@click.option("--mode", type=click.Choice(MODES), help="How it runs, whatever the roadmap says.")
def next_steps(caller: Caller, file: str | None, run: str | None, mode: str | None) -> Reply:
    """List the open steps of a run on FILE, or on the first roadmap that has work, and say in which mode it runs."""
    from xledger.commands.services.roadmaps.runs import next_run

    found = next_run(caller, file, run, mode)
    if found is None:
        return Reply({"path": None, "steps": []}, "No roadmap has a step to work on.")
    how = f"{found.mode.mode} (rung {found.mode.rung}: {found.mode.source})"
    lines = [f"{found.path}: {counted(len(found.open_steps), 'open step')}, {how}"]
    for step, blockers in found.open_steps:
        lines.append(f"  {step.ref}: {step.title}" + "".join(f" [blocked by {name}]" for name in blockers))
    return Reply(found.as_json(), "\n".join(lines))


@verb("roadmap:step", 'road-to-search 2.1 defer --reason "Needs the new index"', takes_actor=True)
@click.argument("file")
@click.argument("step", type=TEXT)
@click.argument("action", type=click.Choice(list(STATE_AFTER)))
@reason_option
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The limit for its `verify:` command (600).")
@person_option
def step(caller: Caller, file: str, step: str, action: str, reason: str | None, timeout: float | None) -> Reply:
    """Change one box. `done` first runs the step's `verify:` command in a shell.

    To cancel a step that was ever deferred needs a person at a terminal.
    """
    from xledger.commands.services.roadmaps.step import change_step

    done = change_step(caller, file, step, action, reason, timeout)
    opening = "Step" if done.changed else "No-op: step"
    return Reply(done.as_json(), f"{opening} {done.step.ref} is {done.state}: {one_line(done.step.title)}")


@verb("roadmap:progress", "--check", takes_actor=True)
@check_option
@click.option(
    "--all", "everything", is_flag=True, help="Only list every roadmap, archived ones too, and write nothing."
)
@as_of_option
def progress(caller: Caller, check: bool, everything: bool, as_of: str | None) -> Reply:
    """Write the dashboard of the checkbox roadmaps. --check also fails on one that is finished but not archived."""
    from xledger.commands.services.roadmaps.progress import list_progress, write_dashboard
    from xledger.projections.pages.dashboard import STATES

    if (everything or as_of) and not check:
        found = list_progress(caller, everything=everything, as_of=as_of)
    else:
        found = write_dashboard(caller, check=check)
    rows = [(path, *(f"{counts[state]} {state}" for state in STATES)) for path, counts in found.counts.items()]
    return Reply(found.as_json(), Table(("Roadmap", *map(str.title, STATES)), rows, "No roadmaps."))


@verb("roadmap:outcome", "road-to-search blocked", takes_actor=True)
@click.argument("file")
@click.argument("outcome", type=click.Choice([*OUTCOMES, "halted"]))
@click.option("--condition", "--halt", type=click.Choice(HALTS), help="For a halt: what stopped the run.")
@click.option("--pr", type=click.IntRange(1, 2**31), metavar="N", help="For `superseded`: the merged pull request.")
@click.option(
    "--evidence", type=TEXT, multiple=True, metavar="[STEP=]POINTER", help="Where it can be seen. Repeatable."
)
@reason_option
def outcome(
    caller: Caller,
    file: str,
    outcome: str,
    condition: str | None,
    pr: int | None,
    evidence: tuple[str, ...],
    reason: str | None,
) -> Reply:
    """Record how a run ended, if the roadmap bears that out. No box changes."""
    from xledger.commands.services.roadmaps.runs import record_outcome
    from xledger.ledger.roadmap.outcomes import Claim

    claim = Claim("halt" if outcome == "halted" else outcome, condition, pr, evidence, reason)
    done = record_outcome(caller, file, claim)
    counts = ", ".join(f"{count} {state}" for state, count in done.counts.items())
    return Reply(done.as_json(), f"Recorded {done.recorded.outcome} for {done.path}: {counts}.")


@verb("roadmap:archive", "--all", takes_actor=True)
@click.option("--all", "everything", is_flag=True, help="Also those that this branch has not touched.")
@click.option("--only", metavar="ROADMAP", help="Only this one.")
@click.option("--no-carry", is_flag=True, help="Hold back a roadmap that has deferred steps, and make no follow-up.")
@click.option("--owner-decision", type=click.Choice(["later"]), help="The owner's answer: park what waits on them.")
@dry_run_option
def archive(
    caller: Caller, everything: bool, only: str | None, no_carry: bool, owner_decision: str | None, dry_run: bool
) -> Reply:
    """Archive the roadmaps that have no open step, carrying their deferred steps to a follow-up roadmap.

    Exits 1 if one is held back. If a blocker waits on a person, it prints an OWNER-DECISION line and writes nothing.
    """
    from xledger.commands.services.roadmaps import archive as archiving
    from xledger.ledger.roadmap.archive import OwnerDecision

    try:
        done = archiving.archive(
            caller, only=only, everything=everything, carry=not no_carry, park=bool(owner_decision), dry_run=dry_run
        )
    except OwnerDecision as question:
        text = f"{question.message}\n{question.fix}\nOWNER-DECISION {json_line(question.details)}"
        return Reply({"error": question.as_json()}, text, 1)
    lines = []
    for archived, follow_up in (move.plan for move in done.moves):
        line = f"{'Would archive' if dry_run else 'Archived'} {archived.path}"
        lines.append(f"{line}, carrying its deferred steps to {follow_up.path}" if follow_up else line)
    return Reply(done.as_json(), "\n".join(lines) or "Nothing was archived.", 1 if done.held_back else 0)


@verb("roadmap:render", "--check", takes_actor=True)
@click.argument("out", metavar="[PATH]", default=roadmap_page.PATH)
@check_option
def render(caller: Caller, out: str, check: bool) -> Reply:
    """Write the roadmap of the scopes to ROADMAP.md, or to PATH."""
    from xledger.commands.services.documents.pages import render_roadmap

    return rendered(*render_roadmap(caller, out, check=check))
