"""Validating the brief files."""

import os
from collections.abc import Iterator

import click

from commands import rendering
from commands.briefs import Briefs
from commands.call import Call
from commands.checkout import read_generated
from commands.opening import has_ledger
from commands.output import Reply, counted
from commands.survey import all_places, read_copies
from commands.verb import verb
from ledger.formats.places import LAYOUTS
from projections import roadmap
from projections.validation import Problem, problems


@verb("xbrief:validate", "--warnings-as-errors")
@click.option("--vbrief-dir", metavar="DIR", help="The lifecycle directory, if not the project's own.")
@click.option("--strict-origin-types", is_flag=True, help="Accept only the registered types of reference as an origin.")
@click.option("--warnings-as-errors", is_flag=True, help="Exit 1 on warnings too.")
def validate(call: Call, vbrief_dir: str | None, strict_origin_types: bool, warnings_as_errors: bool) -> Reply:
    """Check each brief's shape, name and folder, and the links between them. It needs no ledger."""
    if vbrief_dir and not os.path.isdir(call.checkout.full(vbrief_dir)):
        raise click.BadParameter(f"{vbrief_dir} is not a folder.", param_hint="--vbrief-dir")
    found = list(_stale_roadmap(call)) if not vbrief_dir and has_ledger(call.checkout) else []
    directories = [vbrief_dir.rstrip("/\\")] if vbrief_dir else LAYOUTS
    copies, unreadable = read_copies(call.checkout, all_places(call.checkout, directories))
    found += [Problem("error", "unreadable", state.path, state.detail or "") for state in unreadable]
    found += problems(copies, strict_origin_types=strict_origin_types)
    errors, warnings = ([each for each in found if each.level == level] for level in ("error", "warning"))
    failed = bool(errors or (warnings and warnings_as_errors))
    files = len(copies) + len(unreadable)
    data = {
        "ok": not failed,
        "files": files,
        "errors": [e._asdict() for e in errors],
        "warnings": [w._asdict() for w in warnings],
    }
    lines = [f"{each.level}: {each.path}: {each.message}" for each in warnings + errors]
    counts = ", ".join((counted(files, "file"), counted(len(errors), "error"), counted(len(warnings), "warning")))
    return Reply(data, "\n".join([*lines, f"{'FAIL' if failed else 'OK'}: {counts}"]), int(failed))


def _stale_roadmap(call: Call) -> Iterator[Problem]:
    with call.work(dry_run=True) as work:
        present = read_generated(call.checkout, roadmap.PATH)
        if present and roadmap.PATH in rendering.in_use(work):
            rendering.take_in_open_work(briefs := Briefs(work))
            if present != rendering.content_of(briefs, roadmap.PATH):
                message = "it is stale; refresh it with: xledger roadmap:render"
                yield Problem("warning", "stale-roadmap", roadmap.PATH, message)
