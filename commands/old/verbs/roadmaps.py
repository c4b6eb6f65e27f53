"""Working through checkbox roadmaps."""

from dataclasses import replace
from typing import Any

import click

from xledger.commands.adapters import git, processes
from xledger.commands.adapters.terminal import require_person
from xledger.commands.cli.options import SECONDS, TEXT, as_of_option, check_option, confirm_option, reason_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.call import Call, verb
from xledger.commands.services import render, user_commands
from xledger.commands.services.roadmaps import load
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.roadmap import Step, counts
from xledger.ledger.roadmap import events, outcomes, steps
from xledger.ledger.roadmap.folders import name_of
from xledger.ledger.wording import counted, one_line
from xledger.projections.pages import dashboard
from xledger.projections.pages.catalog import dashboard_of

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

    def decide(briefs: Briefs) -> tuple[load.Loaded, Step, events.StepChanged | None]:
        found = load.load(briefs.work, file)
        if found.shelf in ("archive", "skipped"):
            raise Refusal("archived", f"{found.text_file.path} is archived.", "Work in its follow-up, or move it back.")
        named = steps.find(found.roadmap, found.text_file.path, step)
        return found, named, steps.change(found.stream, named, action, reason)

    with call.acts(dry_run=True) as acts:
        (found, first, wanted), limit = decide(acts.briefs), timeout or acts.policy["acceptanceTimeoutSeconds"]
    if isinstance(wanted, events.StepDropped):
        require_person("drop a deferred step", call.actor, confirm=confirm)
    if isinstance(wanted, events.StepDone):
        _run_checks(call, found, first, limit)
    with call.scopes() as briefs:
        found, named, payload = decide(briefs)
        if payload and (type(payload), named.title, named.checks) != (type(wanted), first.title, first.checks):
            raise Refusal("step-changed", f"Step {step} changed meanwhile.", "Run the command again.")
        if isinstance(payload, events.StepDone) and named.checks:
            payload = replace(payload, command=_commands(named), commit=git.head(call.checkout))
        briefs.work.text_files.apply(found.stream.name, [payload] if payload else [])
        after = load.load(briefs.work, file)
    state = steps.ACTIONS[action].STATE
    data = {
        "path": found.text_file.path,
        "step": named.ref,
        "title": named.title,
        "state": state,
        "changed": bool(payload),
    }
    told = f"{'Step' if payload else 'No-op: step'} {named.ref} is {state}: {one_line(named.title)}"
    return Reply(data | counts(after.roadmap.steps), told)


def _commands(step: Step) -> str | None:
    return "\n".join(line for line, _ in step.checks) or None


def _run_checks(call: Call, found: load.Loaded, step: Step, limit: float) -> None:
    log = f"{processes.LOGS}/{name_of(found.text_file.path)}.verify.log"
    for line, expected in step.checks:
        call.checkout.write(log, None)
        if (code := user_commands.run(call.caller, line, log, limit).code) != expected:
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
            found = (
                dashboard.listed(project.db, roadmap_folder(project)) if as_of else _listed(UnitOfWork(project).briefs)
            )
        return _progress(call, found, everything=everything)
    with call.briefs(dry_run=check) as briefs:
        found, path = _listed(briefs), dashboard_of(roadmap_folder(briefs.work.project))
        changed = (bool(found) or bool(call.checkout.stat(path))) and render.generate(briefs.work, path, check=check)
    if check and (done := [each["path"] for each in dashboard.finished(found)]):
        message = f"No step is open in {', '.join(done)}."
        raise Refusal("not-archived", message, command("roadmap:archive", "--all"), roadmaps=done)
    return _progress(call, found, everything=False, path=path, changed=changed)


def _listed(briefs: Briefs) -> list[Object]:
    briefs.work.text_files.record_all_edits("roadmap")
    with render.checkout_tables(briefs.work) as db:
        return dashboard.listed(db, roadmap_folder(briefs.work.project))


def _progress(call: Call, found: list[Object], *, everything: bool, **more: object) -> Reply:
    shown = [each for each in found if everything or each["shelf"] == "active"]
    strays = {each["path"]: each["outside_phases"] for each in shown if each["outside_phases"]}
    call.warnings += [warning for each in strays.items() for warning in load.uncounted(*each)]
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
        briefs = work.briefs
        choices = (
            [load.load(briefs.work, file)]
            if file
            else [each for each, _ in load.workable(load.everything(briefs.work))]
        )
    if not choices:
        return Reply({"path": None, "steps": []}, "No roadmap has a step to work on.")
    path, roadmap = choices[0].text_file.path, choices[0].roadmap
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
        found = load.load(briefs.work, file)
        payload = outcomes.decide(found.stream, found.roadmap, outcome.replace("halted", "halt"), **details)
        briefs.work.text_files.apply(found.stream.name, [payload])
    call.warnings += load.uncounted(found.text_file.path, [line + 1 for line in found.roadmap.strays])
    tally = counts(found.roadmap.steps)
    data = {
        "path": found.text_file.path,
        "outcome": payload.outcome,
        **tally,
        "open_steps": payload.open,
        "blockers": payload.blockers,
    }
    return Reply(
        data,
        f"Recorded {payload.outcome} for {found.text_file.path}: {', '.join(f'{n} {key}' for key, n in tally.items())}.",
    )
