"""Validating the brief files as they are on disk. This needs no ledger."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import render
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work import scan
from xledger.commands.work.file_state import FileState
from xledger.commands.work.open import has_ledger
from xledger.commands.work.tracked.compare import all_places, read_copies
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats.conformance import bare_keys
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import DOCUMENTS, LAYOUTS, SPECIFICATION, is_safe, places_of, stem_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.file_state import Copy
from xledger.ledger.scope.late_work import present_name
from xledger.ledger.store.kinds import is_brief
from xledger.ledger.wording import counted
from xledger.projections.pages import roadmap_page
from xledger.projections.read import scopes
from xledger.projections.reports.validation import Problem, problems


class Validation(NamedTuple):
    ok: bool
    files: int
    errors: list[Problem]
    warnings: list[Problem]

    def as_json(self) -> Object:
        return {
            "ok": self.ok,
            "files": self.files,
            "errors": [each._asdict() for each in self.errors],
            "warnings": [each._asdict() for each in self.warnings],
        }


@service
def validate(
    caller: Caller,
    directory: str | None = None,
    *,
    strict_origin_types: bool = False,
    warnings_as_errors: bool = False,
) -> Validation:
    """Check the briefs in a lifecycle directory. For the project's own, also warn of generated pages that are stale."""
    checkout = caller.checkout
    if directory and not os.path.isdir(checkout.full(directory)):
        fix = "Give --vbrief-dir the folder that holds pending/, active/ and the rest, or leave it out."
        raise BadUsage("bad-usage", f"{directory} is not a folder.", fix)
    directories = [directory.rstrip("/\\")] if directory else LAYOUTS
    with preview(caller) if not directory and has_ledger(checkout) else nullcontext() as work:
        found, checkout = (_stale_pages(work), work.checkout) if work else ([], checkout)
        copies, unreadable = read_copies(checkout, all_places(checkout, directories))
        found += [Problem("error", "unreadable", state.path, state.detail or "") for state in unreadable]
        found += problems(copies, strict_origin_types=strict_origin_types, moved_to=partial(_moved_to, work))
    errors = [each for each in found if each.level == "error"]
    warnings = [each for each in found if each.level == "warning"]
    failed = errors or (warnings and warnings_as_errors)
    return Validation(not failed, len(copies) + len(unreadable), errors, warnings)


@service
def errors_near(caller: Caller, streams: Sequence[str]) -> list[Problem]:
    """The errors that `validate` would find in these streams' briefs, and in those that may link to them."""
    with preview(caller) as work:
        names = set(scan.with_those_unsettled(work, filter(is_brief, streams)))
        names.update([other for name in names for other in scopes.linking_to(work.db, name.removeprefix("document/"))])
        copies, unreadable = _copies_of(work, names)
        targets = {link.target for copy in copies for link in copy.brief.links()}
        documents = (name for name in DOCUMENTS if name.removeprefix("document/") in targets)
        linked, _ = _copies_of(work, {*filter(is_safe, targets), *documents} - names)
        paths = {copy.place.path for copy in copies}
        found = [Problem("error", "unreadable", state.path, state.detail or "") for state in unreadable]
        found += (e for e in problems([*copies, *linked], moved_to=partial(_moved_to, work)) if e.path in paths)
    return [each for each in found if each.level == "error"]


def _copies_of(work: UnitOfWork, names: Iterable[str]) -> tuple[list[Copy], list[FileState]]:
    return read_copies(work.checkout, (each for name in sorted(names) for each in places_of(name)))


@service
def check_conformance(caller: Caller) -> list[Check]:
    """An error for each key that xBRIEF does not know and that is in no namespace, and for each unreadable brief."""
    copies, unreadable = read_copies(caller.checkout, all_places(caller.checkout))
    errors = [Check(state.path, "error", state.detail or "") for state in unreadable]
    errors += [Check(copy.place.path, "error", f"{key} is bare") for copy in copies for key in bare_keys(copy.brief)]
    return errors or [Check("conformance", "ok", f"no bare key in {counted(len(copies), 'file')}")]


def _moved_to(work: UnitOfWork | None, link: str) -> str | None:
    if work is None or not is_safe(name := stem_of(link)):
        return None
    history = work.in_checkout(name)
    was_there = any((scope := history.at((event.id,))) and scope.place.link == link for event in history)
    present = work.in_checkout(present_name(name, work.in_checkout)).state
    return present.place.link if present and was_there else None


def _stale_pages(work: UnitOfWork) -> list[Problem]:
    stale = []
    for path in filter(work.checkout.stat, render.in_use(work)):
        render.record_edits_to_open_work(work)
        work.briefs.record_edits(SPECIFICATION)
        try:
            render.generate(work, path, check=True)
        except Refusal as refusal:
            code = "stale-roadmap" if path == roadmap_page.PATH else "stale-page"
            stale.append(Problem("warning", code, path, f"it is stale; refresh it with: {refusal.fix}"))
    return stale
