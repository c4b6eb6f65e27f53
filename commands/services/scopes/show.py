"""Listing scopes, and showing one."""

from collections.abc import Sequence
from typing import NamedTuple

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import require_choice, service
from xledger.commands.work import scan
from xledger.commands.work.open import read
from xledger.commands.work.report import report
from xledger.commands.work.tracked.compare import Comparison
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object, texts_of
from xledger.ledger.formats.paths import FOLDER_OF, FOLDERS
from xledger.ledger.scope.criteria import DISPOSITION
from xledger.ledger.scope.evidence_gate import Judgement, judgements
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.stream import Stream
from xledger.projections.read import scopes


class Shown(NamedTuple):
    scope: Scope
    stream: Stream[Scope]
    criteria: list[Judgement]
    signers: dict[str, str]
    """Who signed each waiver, by its criterion's key."""

    def relations(self) -> dict[str, list[str]]:
        brief = self.scope.brief
        return {
            "tags": texts_of(brief.plan.get("tags")),
            "parents": list(dict.fromkeys(link.target for link in brief.links() if link.kind == "parent")),
            "children": list(dict.fromkeys(link.target for link in brief.links() if link.kind == "child")),
            "depends_on": brief.dependencies,
        }

    def events(self) -> list[Object]:
        reasons = (getattr(self.stream.subject.payload(event), "reason", None) for event in self.stream)
        return [
            {"id": event.id, "type": event.type, "at": event.at, "actor": event.actor, "reason": reason}
            for event, reason in zip(self.stream, reasons, strict=True)
        ]

    def as_json(self) -> Object:
        scope = self.scope
        return {
            **summary(scope),
            **self.relations(),
            "gated": scope.gated,
            "holder": scope.holder._asdict() if scope.holder and scope.folder == "active" else None,
            "conflicts": [conflict.field for conflict in scope.conflicts],
            "items": [
                each.as_json(scope) | {"signed_by": self.signers.get(each.criterion.key)} for each in self.criteria
            ],
            "events": self.events(),
            "brief": scope.brief.data,
        }


@service
def list_scopes(
    caller: Caller,
    *,
    folders: Sequence[str] = (),
    statuses: Sequence[str] = (),
    tags: Sequence[str] = (),
    text: str | None = None,
    limit: int | None = None,
    as_of: str | None = None,
) -> list[scopes.Listed]:
    """The scopes in any of the folders and statuses that have all of the tags."""
    for folder in folders:
        require_choice(folder, "folder", FOLDERS)
    for status in statuses:
        require_choice(status, "status", FOLDER_OF)
    with report(caller, as_of) as project:
        return scopes.listed(project.db, folders=folders, statuses=statuses, tags=tags, text=text, limit=limit)


@service
def show(caller: Caller, reference: str, as_of: str | None = None) -> Shown:
    with read(caller) as project, project.steady():
        files = UnitOfWork(project).briefs.comparison(resolve(project, reference))
        scan.warn_of(project, [] if as_of else files.states())
        stream = files.stream.as_of(as_of)
        if (scope := stream.state) is None:
            raise _not_found(files)
        if DISPOSITION not in scope.brief.text:
            return Shown(scope, stream, judgements(scope), {})
        from xledger.commands.services import signatures

        signed = signatures.signed_waivers(project, stream, scope)
        return Shown(scope, stream, judgements(scope, signed), signatures.waiver_signers(project, stream, scope))


def _not_found(files: Comparison) -> Refusal:
    if files.unreadable:
        return files.unreadable[0].refusal()
    if files.stream.events:
        return Refusal("scope-not-found", f"{files.stream.name} did not exist then.", command("scope:list"))
    return Refusal("scope-not-found", f"{files.stream.name} is not recorded yet.", command("ledger:record"))
