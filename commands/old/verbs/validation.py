"""Validating the brief files."""

import os
from collections.abc import Iterator

import click

from xledger.commands.cli.output import Reply, verdict
from xledger.commands.old.call import Call, verb
from xledger.commands.services import render
from xledger.commands.services.results import Check
from xledger.commands.work.open import has_ledger
from xledger.commands.work.tracked.compare import all_places, read_copies
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.conformance import bare_keys
from xledger.ledger.formats.paths import LAYOUTS, SPECIFICATION
from xledger.ledger.wording import counted
from xledger.projections.pages import roadmap_page
from xledger.projections.reports.validation import Problem, problems


@verb("xbrief:validate")
@click.option("--vbrief-dir", metavar="DIR", help="The lifecycle directory, if not the project's own.")
@click.option("--strict-origin-types", is_flag=True, help="Accept only the registered types of reference as an origin.")
@click.option("--warnings-as-errors", is_flag=True, help="Exit 1 on warnings too.")
def validate(call: Call, vbrief_dir: str | None, strict_origin_types: bool, warnings_as_errors: bool) -> Reply:
    """Check each brief's shape, name and folder, and the links between them. It needs no ledger."""
    if vbrief_dir and not os.path.isdir(call.checkout.full(vbrief_dir)):
        raise click.BadParameter(f"{vbrief_dir} is not a folder.", param_hint="--vbrief-dir")
    found = list(_stale_pages(call)) if not vbrief_dir and has_ledger(call.checkout) else []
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


@verb("verify:vbrief-conformance")
@click.option("--all", is_flag=True, expose_value=False, help="Accepted; every brief is checked.")
def conformance(call: Call) -> Reply:
    """Fail on a key that xBRIEF does not know, unless it is in a namespace such as x-team/. It needs no ledger."""
    copies, unreadable = read_copies(call.checkout, all_places(call.checkout))
    found = [Check(state.path, "error", state.detail or "") for state in unreadable]
    found += [Check(each.place.path, "error", f"{key} is bare") for each in copies for key in bare_keys(each.brief)]
    return verdict(found or [Check("conformance", "ok", f"no bare key in {counted(len(copies), 'file')}")])


def _stale_pages(call: Call) -> Iterator[Problem]:
    with call.work(dry_run=True) as work:
        briefs = work.briefs
        for path in filter(call.checkout.stat, render.in_use(work)):
            render.record_edits_to_open_work(briefs.work)
            briefs.record_edits(SPECIFICATION)
            try:
                render.generate(briefs.work, path, check=True)
            except Refusal as refusal:
                code = "stale-roadmap" if path == roadmap_page.PATH else "stale-page"
                yield Problem("warning", code, path, f"it is stale; refresh it with: {refusal.fix}")
