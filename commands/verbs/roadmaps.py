"""Working through checkbox roadmaps."""

from dataclasses import replace
from typing import Any

import click

from commands import git, processes, rendering, roadmaps
from commands.briefs import Briefs
from commands.call import Call
from commands.output import Reply, Table, counted, one_line
from commands.policies import roadmap_folder
from commands.presence import require_person
from commands.verb import SECONDS, TEXT, as_of_option, check_option, confirm_option, reason_option, verb
from commands.work import Work
from ledger.errors import GateRefusal, Refusal, command
from ledger.formats.exact_json import Object
from ledger.formats.roadmap import Step, counts
from ledger.roadmap import events, outcomes, steps
from ledger.roadmap.shelves import name_of
from projections import dashboard
from projections.pages import dashboard_of

file_argument = click.argument("file")


@verb("roadmap:step", 'road-to-search 2.1 defer --reason "Needs the new index"', acts=True)
@file_argument
@click.argument("step", type=TEXT)
@click.argument("action", type=click.Choice(list(steps.ACTIONS)))
@reason_option
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The limit for its `verify:` command (600).")
@confirm_option
def change_step(
    call: Call, file: str, step: str, action: str, reason: str | None, timeout: float | None, confirm: bool
) -> Reply:
    """Change one box. `done` first runs the step's `verify:` command in a shell.

    To cancel a step that was ever deferred needs a person at a terminal.
    """

    def decide(briefs: Briefs) -> tuple[roadmaps.Loaded, Step, events.StepChanged | None]:
        found = roadmaps.load(briefs, file)
        if found.shelf in ("archive", "skipped"):
            raise Refusal("archived", f"{found.sheet.path} is archived.", "Work in its follow-up, or move it back.")
        named = steps.find(found.roadmap, found.sheet.path, step)
        return found, named, steps.change(found.stream, named, action, reason)

    with call.acts(dry_run=True) as acts:
        (found, first, wanted), limit = decide(acts.briefs), timeout or acts.policy["acceptanceTimeoutSeconds"]
    if isinstance(wanted, events.StepDropped):
        require_person("drop a deferred step", call.actor, confirm=confirm)
    if isinstance(wanted, events.StepDone):
        _run_checks(call, found, first, limit)
    with call.scopes() as briefs:
        found, named, what = decide(briefs)
        if what and (type(what), named.title, named.checks) != (type(wanted), first.title, first.checks):
            raise Refusal("step-changed", f"Step {step} changed meanwhile.", "Run the command again.")
        if isinstance(what, events.StepDone) and named.checks:
            what = replace(what, command=_commands(named), commit=git.head(call.checkout))
        briefs.sheets.apply(found.stream.name, [what] if what else [])
        after = roadmaps.load(briefs, file)
    state = steps.ACTIONS[action].STATE
    data = {"path": found.sheet.path, "step": named.ref, "title": named.title, "state": state, "changed": bool(what)}
    told = f"{'Step' if what else 'No-op: step'} {named.ref} is {state}: {one_line(named.title)}"
    return Reply(data | counts(after.roadmap.steps), told)


def _commands(step: Step) -> str | None:
    return "\n".join(line for line, _ in step.checks) or None


def _run_checks(call: Call, found: roadmaps.Loaded, step: Step, limit: float) -> None:
    log = f"{processes.LOGS}/{name_of(found.sheet.path)}.verify.log"
    for line, expected in step.checks:
        call.checkout.write(log, None)
        if (code := processes.run(call, line, log, limit).code) != expected:
            how = "ran out of time" if code is None else f"exited with {code}"
            message = f"Step {step.ref} is not done: `{line}` {how}."
            raise GateRefusal("verify-failed", message, f"See {log}, finish the step, and run this again.")


@verb("roadmap:progress", "--check", acts=True)
@check_option
@click.option(
    "--all", "everything", is_flag=True, help="Only list every roadmap, archived ones too, and write nothing."
)
@as_of_option
def progress(call: Call, check: bool, everything: bool, as_of: str | None) -> Reply:
    """Write the dashboard of the checkbox roadmaps. --check also fails on one that is finished but not archived."""
    if (everything or as_of) and not check:
        with call.report(as_of, or_blank=True) as project:
            found = dashboard.listed(project.db, roadmap_folder(project)) if as_of else _listed(Briefs(Work(project)))
        return _progress(call, found, everything=everything)
    with call.briefs(dry_run=check) as briefs:
        found, path = _listed(briefs), dashboard_of(roadmap_folder(briefs.work.project))
        changed = (bool(found) or bool(call.checkout.stat(path))) and rendering.generate(briefs, path, check=check)
    if check and (done := [each["path"] for each in dashboard.finished(found)]):
        message = f"No step is open in {', '.join(done)}."
        raise Refusal("not-archived", message, command("roadmap:archive", "--all"), roadmaps=done)
    return _progress(call, found, everything=False, path=path, changed=changed)


def _listed(briefs: Briefs) -> list[Object]:
    briefs.sheets.take_in_all("roadmap")
    with rendering.checkout_tables(briefs) as db:
        return dashboard.listed(db, roadmap_folder(briefs.work.project))


def _progress(call: Call, found: list[Object], *, everything: bool, **more: object) -> Reply:
    shown = [each for each in found if everything or each["shelf"] == "active"]
    strays = {each["path"]: each["outside_phases"] for each in shown if each["outside_phases"]}
    call.warnings += [warning for each in strays.items() for warning in roadmaps.uncounted(*each)]
    counts = [{key: each[key] for key in ("path", *dashboard.STATES)} for each in shown if each["counted"]]
    rows = [(each["path"], *(f"{each[key]} {key}" for key in dashboard.STATES)) for each in counts]
    table = Table(("Roadmap", *map(str.title, dashboard.STATES)), rows, "No roadmaps.")
    return Reply({"roadmaps": counts, "outside_phases": strays, **more}, table)


@verb("roadmap:next", "road-to-search --scope phase")
@click.argument("file", required=False)
@click.option("--scope", "--run", "run", type=click.Choice(["step", "phase", "full"]), help="How far the run goes.")
@click.option("--mode", type=click.Choice(steps.MODES), help="How it runs, whatever the roadmap says.")
def next_steps(call: Call, file: str | None, run: str | None, mode: str | None) -> Reply:
    """List the open steps of a run on FILE, or on the first roadmap that has work, and say in which mode it runs."""
    with call.work(dry_run=True) as work:
        briefs = Briefs(work)
        choices = (
            [roadmaps.load(briefs, file)]
            if file
            else [each for each, _ in roadmaps.workable(roadmaps.everything(briefs))]
        )
    if not choices:
        return Reply({"path": None, "steps": []}, "No roadmap has a step to work on.")
    path, roadmap = choices[0].sheet.path, choices[0].roadmap
    # A roadmap that the user has not seen gets checkpoints, however far the run goes.
    how = steps.mode(roadmap, None if run == "full" and not file else run, mode)
    listed: list[Object] = [
        {
            "step": each.ref,
            "title": each.title,
            "phase": each.phase.id,
            "line": each.line + 1,
            "verify": _commands(each),
            "blocked_by": [blocker.id for blocker in roadmap.blocking(each) if blocker.is_open],
        }
        for each in steps.due(roadmap, run)
    ]
    lines = [f"{path}: {counted(len(listed), 'open step')}, {how.mode} (rung {how.rung}: {how.source})"]
    lines += [
        f"  {e['step']}: {e['title']}" + "".join(f" [blocked by {name}]" for name in e["blocked_by"]) for e in listed
    ]
    return Reply({"path": path, "run": run or "full", **how._asdict(), "steps": listed}, "\n".join(lines))


@verb("roadmap:outcome", "road-to-search blocked", acts=True)
@file_argument
@click.argument("outcome", type=click.Choice([*outcomes.OUTCOMES, "halted"]))
@click.option("--condition", "--halt", type=click.Choice(outcomes.HALTS), help="For a halt: what fired.")
@click.option("--pr", type=click.IntRange(1, 2**31), metavar="N", help="For `superseded`: the merged pull request.")
@click.option(
    "--evidence", type=TEXT, multiple=True, metavar="[STEP=]POINTER", help="Where it can be seen. Repeatable."
)
@reason_option
def record_outcome(call: Call, file: str, outcome: str, **details: Any) -> Reply:
    """Record how a run ended, if the roadmap bears that out. No box changes."""
    with call.scopes() as briefs:
        found = roadmaps.load(briefs, file)
        what = outcomes.decide(found.stream, found.roadmap, outcome.replace("halted", "halt"), **details)
        briefs.sheets.apply(found.stream.name, [what])
    call.warnings += roadmaps.uncounted(found.sheet.path, [line + 1 for line in found.roadmap.strays])
    tally = counts(found.roadmap.steps)
    data = {
        "path": found.sheet.path,
        "outcome": what.outcome,
        **tally,
        "open_steps": what.open,
        "blockers": what.blockers,
    }
    return Reply(
        data, f"Recorded {what.outcome} for {found.sheet.path}: {', '.join(f'{n} {key}' for key, n in tally.items())}."
    )
