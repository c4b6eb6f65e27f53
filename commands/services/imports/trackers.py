"""Importing from beads and from Backlog.md."""

import os
from collections.abc import Iterator

from xledger.commands.adapters import git_delivery
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services import signatures
from xledger.commands.services.imports.adopt import Imported, adopt
from xledger.commands.services.imports.identity import with_lasting_ids
from xledger.commands.services.service import asking_a_person, service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import finding, lifecycle
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.paths import FOLDER_OF
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES
from xledger.ledger.imports import backlog_md, beads
from xledger.ledger.imports.item import LATE, Item
from xledger.ledger.store.event_files import FOLDER
from xledger.projections.read import scopes

SOURCES = (beads.SOURCE, backlog_md.SOURCE)

_MAX_EXPORT_BYTES = 64 << 20


@service
def bring(
    caller: Caller, source: str, path: str, key: str | None = None, *, as_proposed: bool = False, dry_run: bool = False
) -> Imported:
    """Work that is past `proposed` has met no gate. Once the ledger is in use, a person must vouch for it."""
    found = list(_beads(path) if source == beads.SOURCE else _backlog(path))
    items = [each for each in found if isinstance(each, Item)]
    if not items:
        said = f" {found[0]}." if found else ""
        raise BadUsage(
            "nothing-to-import", f"{path} has no item.{said}", "Give the output of bd export, or the folder backlog."
        )

    def attempt(caller: Caller) -> Imported:
        with write(caller, "import", dry_run=dry_run) as work:
            is_in_use = any(scopes.folder_totals(work.db).values()) or git_delivery.exists_at(
                work.checkout, "HEAD", FOLDER
            )
            identified = with_lasting_ids(work, items) if source == backlog_md.SOURCE else items
            done = adopt(work, source, identified, as_proposed=as_proposed)
            if is_in_use and not dry_run and any(FOLDER_OF[item.status] != "proposed" for item, _ in done.adopted):
                _vouch(work, done, key)
        return done

    try:
        done = asking_a_person(caller, f"adopt the started and ended work in {path}, which has met no gate", attempt)
    except BadUsage as error:
        error.fix += " Or add --as-proposed, to bring only unfinished items." * (error.code == "person-required")
        raise
    left_out = [each for each in found if isinstance(each, str)]
    return done._replace(not_carried=done.not_carried | ({"an entry that is no item": left_out} if left_out else {}))


def _vouch(work: UnitOfWork, done: Imported, key: str | None) -> None:
    """This is what lets the completed items through the write guard."""
    lifecycle.require_caller(lifecycle.IMPORT_PAST_GATES, work.caller, lambda: None, work.now)
    for event in (event for item, event in done.adopted if item.status == "completed"):
        stream = finding.stream_of(finding.finding_id(LATE, event))
        accepted = finding.Acknowledged(LATE, event.stream, f"imported from {done.source}")
        work.record(stream, [signatures.signed(work.project, stream, accepted, work.caller.actor, key)])


def _text_at(path: str, limit: int) -> str:
    folder, name = os.path.split(os.path.realpath(path))
    if (content := Checkout(folder, "", "", None).read(name, limit)) is None:
        raise Unreadable("there is no such file", path)
    return exact_json.decode(content)


def _beads(path: str) -> Iterator[Item | str]:
    try:
        yield from beads.read(_text_at(path, _MAX_EXPORT_BYTES))
    except Unreadable as cause:
        raise BadUsage("unreadable", f"Cannot read {path}: {cause}.", "bd export > issues.jsonl") from None


def _backlog(path: str) -> Iterator[Item | str]:
    """`path` is the folder `backlog`, or the one above it."""
    top = next(filter(os.path.isdir, (os.path.join(path, each) for each in ("backlog", ".backlog"))), path)
    config, files = os.path.join(top, "config.yml"), Checkout(os.path.realpath(top), "", "", None)
    statuses = backlog_md.statuses_in(_text_at(config, MAX_SCOPE_BYTES)) if os.path.isfile(config) else []
    for folder in backlog_md.FOLDERS:
        for file in sorted(each for each in files.walk(folder) if each.lower().endswith(".md")):
            try:
                yield backlog_md.read(_text_at(files.full(file), MAX_SCOPE_BYTES), folder, statuses)
            except Unreadable as cause:
                yield f"{file}: {cause}"
    for folder in ("docs", "decisions", "milestones"):
        yield from (f"{each}: it is no task, and stays where it is" for each in sorted(files.walk(folder)))
