"""Correcting the project's links to roadmaps that have moved. `moves` maps each old path to the new one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from xledger.commands.adapters import git_file_text
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable, text_of
from xledger.ledger.formats.paths import place_at
from xledger.ledger.roadmap.links import relinked
from xledger.ledger.scope.edits import edit
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.text_file import MAX_BYTES, TextFile
from xledger.projections.pages.catalog import pages

_REASON = "links"


def relink(work: UnitOfWork, folder: str, moves: Mapping[str, str]) -> None:
    """A file that the ledger tracks is changed by an event, and any other directly. Generated pages are left alone."""
    skipped = {*moves, *pages(folder)}
    for name in work.text_files.names():
        if text_file := work.text_files.record_edits(name):
            skipped.add(text_file.path)
            _relink_text_file(work, name, text_file, moves)
    for path in _files_that_may_link(work.checkout, moves):
        if path in skipped:
            continue
        if place := place_at(path):
            work.briefs.relink(place.stream, partial(_relinked_brief, moves=moves))
        else:
            _relink_other_file(work, path, moves)


def _relink_text_file(work: UnitOfWork, name: str, in_checkout: TextFile, moves: Mapping[str, str]) -> None:
    # `load` refuses a file that cannot be read, which must stop the archiving only if that file has such a link.
    has_link = relinked(in_checkout.path, in_checkout.text, moves) != in_checkout.text
    if has_link and (latest := work.text_files.load(name)):
        text = relinked(latest.path, latest.text, moves)
        work.text_files.write(kind_of(name), latest.path, text, _REASON, name=name)


def _relinked_brief(scope: Scope, moves: Mapping[str, str]) -> list[Payload]:
    """Only its references change. To change the text of a criterion would make its evidence stale."""
    brief = scope.brief.draft()
    for reference in brief.references:
        if text_of(reference.get("uri")):
            reference["uri"] = relinked("", reference["uri"], moves)
    changed = brief.data != scope.brief.data
    return [edit(scope.place, scope.status, brief, _REASON)] if changed else []


def _relink_other_file(work: UnitOfWork, path: str, moves: Mapping[str, str]) -> None:
    with suppress(Unreadable):
        before = work.checkout.read(path, MAX_BYTES) or b""
        after = relinked(path, exact_json.decode(before), moves).encode()
        if after != before:
            work.write(path, after, before)


def _files_that_may_link(checkout: Checkout, moves: Mapping[str, str]) -> Iterator[str]:
    """In git, the project's own files that mention one of the file names. Outside git, all of its own files."""
    if checkout.repository is None:
        return (path.removeprefix("./") for path in checkout.walk(".") if "node_modules" not in path)
    names = [path.rpartition("/")[2] for path in moves]
    found = git_file_text.files_containing(checkout, [*names, *map(quote, names)])
    return (path for path in found if not path.startswith((".xledger/", ".deft")))
