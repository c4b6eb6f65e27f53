"""The verbs that write project-wide files."""

import os

import click

from xledger.commands.cli.options import check_option
from xledger.commands.cli.output import Reply, rendered
from xledger.commands.old.call import Call, verb
from xledger.commands.services import render
from xledger.commands.work.tracked import folders
from xledger.ledger.formats.paths import PROJECT_DEFINITION, SPECIFICATION, split_name
from xledger.ledger.scope.edits import edit
from xledger.ledger.wording import counted
from xledger.projections.pages import roadmap_page
from xledger.projections.read import scopes


@verb("roadmap:render", "--check", acts=True)
@click.argument("out", metavar="[PATH]", default=roadmap_page.PATH)
@check_option
def render_roadmap(call: Call, out: str, check: bool) -> Reply:
    """Write ROADMAP.md, or PATH."""
    elsewhere = None if out == roadmap_page.PATH else os.path.normpath(call.checkout.full(out))
    parts = os.path.realpath(call.checkout.full(out)).removeprefix(call.checkout.root).lower().split(os.sep)
    if split_name(parts[-1]) or not {".git", ".xledger", ".deft"}.isdisjoint(parts):
        raise click.BadParameter(f"{out} is a brief, or belongs to git or the ledger.", param_hint="PATH")
    with call.briefs(dry_run=check) as briefs:
        unreadable = [state for state in render.record_edits_to_open_work(briefs.work) if state.state == "unreadable"]
        with render.checkout_tables(briefs.work) as db:
            content, totals = roadmap_page.render(db).encode(), scopes.folder_totals(db)
        if unreadable and not any(totals[folder] for folder in ("proposed", "pending", "active")):
            raise unreadable[0].refusal()  # the roadmap would claim that no work is open
        if check and not (any(totals.values()) or call.checkout.stat(out)):
            return rendered(out, False)
        return rendered(out, render.write(briefs.work, roadmap_page.PATH, content, check=check, elsewhere=elsewhere))


@verb("project:render", acts=True)
def render_project(call: Call) -> Reply:
    """Refresh the registry of scopes in PROJECT-DEFINITION."""
    from xledger.projections.pages import registry

    with call.briefs() as briefs:
        left = render.record_edits_to_open_work(briefs.work)
        with render.checkout_tables(briefs.work) as db:
            items = registry.entries(db, {state.path: state.detail for state in left if state.detail})
        place, current = folders.definition(briefs)
        unrecorded = None if briefs.find(PROJECT_DEFINITION) else current
        brief = registry.refreshed(current, items, briefs.work.author.at) or unrecorded
        briefs.apply(PROJECT_DEFINITION, [edit(place, "", brief, "project:render")] if brief else [])
    text = f"Rendered {place.path} with {counted(len(items), 'scope')}" if brief else f"{place.path} is up to date."
    return Reply({"path": place.path, "scopes": len(items), "changed": brief is not None}, text)


@verb("spec:render", "--include-scopes=current", acts=True)
@click.option("--include-scopes", type=click.Choice(["off", "current", "all"]), default="off", help="Add an outlook.")
@click.option(
    "--include-legacy-artifacts", type=click.Choice(["on", "off"]), default="off", help="Keep that narrative."
)
@click.option("--item-depth", type=click.IntRange(0, 100), default=3, metavar="N", help="Levels of items to show (3).")
@check_option
def render_specification(call: Call, check: bool, **options: object) -> Reply:
    """Write SPECIFICATION.md from the specification, which must be approved."""
    flags = " ".join(
        f"--{key.replace('_', '-')}={value}" for key, value in sorted(options.items()) if value not in ("off", 3)
    )
    return _from_the_specification(call, "SPECIFICATION.md", flags, check=check)


@verb("prd:render", "--check", acts=True)
@check_option
def render_requirements(call: Call, check: bool) -> Reply:
    """Write PRD.md, the specification's narratives for stakeholders."""
    return _from_the_specification(call, "PRD.md", "", check=check)


def _from_the_specification(call: Call, path: str, flags: str, *, check: bool) -> Reply:
    with call.briefs(dry_run=check) as briefs:
        briefs.find(SPECIFICATION)
        if "scopes" in flags:
            render.record_edits_to_open_work(briefs.work)
        return rendered(path, render.generate(briefs.work, path, flags, check=check))
