"""Reading the decision log, and writing its journal."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import render
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object, list_of, text_of, texts_of
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.formats.three_way import leaves
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections import tables
from xledger.projections.pages import decision_journal
from xledger.projections.read import decisions
from xledger.projections.search import fold_text


class Filter(NamedTuple):
    """What a decision must have to be listed. A field that is not set rules nothing out."""

    text: str | None = None
    """Anywhere in it, in any case."""
    scope: str | None = None
    issue: int | None = None
    in_force: bool = False


def known_decisions(work: UnitOfWork) -> list[Object]:
    """Every decision, oldest first. Those that were added or edited by hand are recorded first."""
    work.text_files.record_all_edits("decision")
    with tables.viewing(work.db, work.changed_streams()):
        return decisions.listed(work.db)


@service
def list_decisions(caller: Caller, wanted: Filter, limit: int | None = None, as_of: str | None = None) -> list[Object]:
    """Newest first."""
    with report(caller, as_of) as project:
        known = decisions.listed(project.db) if as_of else known_decisions(UnitOfWork(project))
        if wanted.scope:
            wanted = wanted._replace(scope=resolve(project, wanted.scope, loosely=True))
    return [record for record in reversed(known) if _matches(record, wanted)][:limit]


@service
def write_journal(caller: Caller, *, check: bool = False) -> render.Rendered:
    with write(caller, "decision:journal", dry_run=check) as work:
        work.text_files.record_all_edits("decision")
        return render.Rendered(decision_journal.PATH, render.generate(work, decision_journal.PATH, check=check))


def _matches(record: Object, wanted: Filter) -> bool:
    if wanted.in_force and record["supersededBy"]:
        return False
    if wanted.issue is not None and wanted.issue not in list_of(record.get("relatedIssues")):
        return False
    if wanted.scope is not None and wanted.scope not in map(stem_of, texts_of(record.get("activeScopeRefs"))):
        return False
    text = fold_text(wanted.text or "")
    return any(text in fold_text(text_of(value)) for _, value in leaves(record))
