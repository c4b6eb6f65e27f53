"""Listing scopes, and showing one."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.facts import criteria_of
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import require_choice, service
from xledger.commands.work import scan
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.commands.work.report import report
from xledger.commands.work.standing.places import Places, Whereabouts
from xledger.commands.work.tracked.compare import Comparison
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object, texts_of
from xledger.ledger.formats.paths import ENDED, FOLDER_OF, FOLDERS, progress
from xledger.ledger.scope import departures
from xledger.ledger.scope.criteria import DISPOSITION
from xledger.ledger.scope.evidence_gate import Judgement, is_unproven, judgements
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.stream import Stream
from xledger.projections import tables
from xledger.projections.read import scopes

if TYPE_CHECKING:
    from xledger.commands.services.landed import Landed


class ListedScope(NamedTuple):
    scope: scopes.Listed
    place: Whereabouts | None
    """Where its latest work is, if not here."""
    landed: "Landed | None"

    def as_json(self) -> Object:
        return self.scope._asdict() | _place_and_landing(self.place, self.landed)


class Shown(NamedTuple):
    scope: Scope
    streams: list[Stream[Scope]]
    """Its history under each name that it has had."""
    criteria: list[Judgement]
    signers: dict[str, str]
    """Who signed each waiver, by its criterion's key."""
    place: Whereabouts | None
    landed: "Landed | None"

    def relations(self) -> dict[str, list[str]]:
        brief = self.scope.brief
        return {
            "tags": texts_of(brief.plan.get("tags")),
            "parents": list(dict.fromkeys(link.target for link in brief.links() if link.kind == "parent")),
            "children": list(dict.fromkeys(link.target for link in brief.links() if link.kind == "child")),
            "depends_on": brief.dependencies,
        }

    def events(self) -> list[Object]:
        return [
            {"id": event.id, "type": event.type, "at": event.at, "actor": event.actor}
            | {"reason": getattr(stream.subject.payload(event), "reason", None)}
            for stream in self.streams
            for event in stream
        ]

    def as_json(self) -> Object:
        scope = self.scope
        return {
            **summary(scope),
            **self.relations(),
            **_place_and_landing(self.place, self.landed),
            "former_names": scope.former_names,
            "gated": scope.gated and not is_unproven(scope, needs_review=False),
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
    here: bool = False,
) -> list[ListedScope]:
    """The scopes in any of the folders and statuses that have all of the tags."""
    for folder in folders:
        require_choice(folder, "folder", FOLDERS)
    for status in statuses:
        require_choice(status, "status", FOLDER_OF)
    with report(caller, as_of, here=here) as project:
        found = scopes.listed(project.db, folders=folders, statuses=statuses, tags=tags, text=text, limit=limit)
        places = {} if here else Places(project).of_streams([each.name for each in found])
        landed = _landings(project, [each.name for each in found if progress(each.status) == ENDED], as_of)
    return [ListedScope(each, places.get(each.name), landed.get(each.name)) for each in found]


@service
def show(caller: Caller, reference: str, as_of: str | None = None) -> Shown:
    with read(caller) as project, project.steady():
        files = UnitOfWork(project).briefs.comparison(resolve(project, reference, or_removed=True))
        scan.warn_of(project, [] if as_of else files.states())
        if files.renamed and not files.stream.events:
            files = files._replace(stream=project.stream(files.renamed[0]))
        stream = files.stream.as_of(as_of)
        if stream.state is None and as_of is None and files.at_base:  # it is here, and has gone only elsewhere
            stream = stream.up_to(files.base)
        if (scope := stream.state) is None:
            raise _not_found(files)
        streams = [*(project.stream(name).as_of(as_of) for name in scope.former_names), stream]
        with tables.viewing(project.db, [stream]) if as_of else nullcontext():
            landed = _landings(project, [scope.name] * (progress(scope.status) == ENDED), as_of).get(scope.name)
        shown = Shown(scope, streams, judgements(scope), {}, Places(project).of_stream(scope.name), landed)
        # Only the checkout that has the work can say whether a run is still current.
        is_in_hand = scope.folder == "active" and not (as_of or shown.place)
        if is_in_hand:
            shown = shown._replace(criteria=criteria_of(UnitOfWork(project), scope))
        if DISPOSITION not in scope.brief.text:
            return shown
        from xledger.commands.services import signatures

        signers = signatures.allowed_signers(project)
        signed = signatures.signed_waivers(signers, project.stream, scope)
        shown = shown._replace(signers=signatures.waiver_signers(signers, project.stream, scope))
        return shown if is_in_hand else shown._replace(criteria=judgements(scope, signed))


def _landings(project: Project, ended: list[str], as_of: str | None) -> "dict[str, Landed]":
    if not (ended and project.checkout.repository):
        return {}
    from xledger.commands.services.landed import landings

    return landings(project, ended, as_of=as_of)


def _place_and_landing(place: Whereabouts | None, landed: "Landed | None") -> Object:
    return {"place": place._asdict() if place else None, "landed": landed._asdict() if landed else None}


def _not_found(files: Comparison) -> Refusal:
    if files.unreadable:
        return files.unreadable[0].refusal()
    if departures.removal(files.stream):
        return departures.not_found(files.stream)
    if files.stream.events:
        return Refusal("scope-not-found", f"{files.stream.name} did not exist then.", command("scope:list"))
    return Refusal("scope-not-found", f"{files.stream.name} is not recorded yet.", command("ledger:record"))
