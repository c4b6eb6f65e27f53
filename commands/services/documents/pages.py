"""Writing ROADMAP.md, SPECIFICATION.md and PRD.md. With `check`, each service only refuses a page that is stale."""

import os

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services import render
from xledger.commands.services.render import Rendered
from xledger.commands.services.service import service
from xledger.commands.work.write import preview, write
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.paths import SPECIFICATION, split_name
from xledger.projections.pages import roadmap_page, specification
from xledger.projections.read import scopes

_RESERVED_FOLDERS = {".git", ".xledger", ".deft"}


@service
def render_roadmap(caller: Caller, path: str = roadmap_page.PATH, *, check: bool = False) -> Rendered:
    """Write the roadmap of the scopes. The path may lie outside the project."""
    checkout = caller.checkout
    _require_replaceable(checkout, path)
    elsewhere = None if path == roadmap_page.PATH else os.path.normpath(checkout.full(path))
    with write(caller, "roadmap:render", dry_run=check) as work:
        unreadable = [state for state in render.record_edits_to_open_work(work) if state.state == "unreadable"]
        with render.checkout_tables(work) as db:
            content, totals = roadmap_page.render(db).encode(), scopes.folder_totals(db)
        if unreadable and not any(totals[folder] for folder in render.OPEN_FOLDERS):
            raise unreadable[0].refusal()  # the roadmap would claim that no work is open
        if check and not (any(totals.values()) or checkout.stat(path)):
            return Rendered(path, changed=False)  # a project with no scopes need not have a roadmap yet
        return Rendered(path, render.write(work, roadmap_page.PATH, content, check=check, elsewhere=elsewhere))


@service
def render_specification(caller: Caller, options: specification.Options, *, check: bool = False) -> Rendered:
    path = "SPECIFICATION.md"
    with write(caller, "spec:render", dry_run=check) as work:
        work.briefs.find(SPECIFICATION)  # records any edit to it
        if options.include_scopes != "off":
            render.record_edits_to_open_work(work)
        return Rendered(path, render.generate(work, path, options.as_flags(), check=check))


@service
def specification_text(caller: Caller, options: specification.Options) -> str:
    with preview(caller) as work:
        work.briefs.find(SPECIFICATION)  # so that an edit to it counts
        render.record_edits_to_open_work(work)
        return render.content_of(work, "SPECIFICATION.md", options.as_flags()).decode()


@service
def render_requirements(caller: Caller, *, check: bool = False) -> Rendered:
    path = "PRD.md"
    with write(caller, "prd:render", dry_run=check) as work:
        work.briefs.find(SPECIFICATION)  # records any edit to it
        return Rendered(path, render.generate(work, path, "", check=check))


def _require_replaceable(checkout: Checkout, path: str) -> None:
    parts = os.path.realpath(checkout.full(path)).removeprefix(checkout.root).lower().split(os.sep)
    if split_name(parts[-1]) or _RESERVED_FOLDERS.intersection(parts):
        message = f"{path} is a brief, or belongs to git or the ledger."
        raise BadUsage("bad-usage", message, f"Give another PATH, or leave it out to write {roadmap_page.PATH}.")
