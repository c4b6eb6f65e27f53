"""Showing one scope."""

from contextlib import nullcontext
from typing import TYPE_CHECKING

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.facts import criteria_of
from xledger.commands.services.scopes.listing import landings_of, place_and_landing
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.scopes.picking_up import comments_for
from xledger.commands.services.service import service
from xledger.commands.work import scan
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.commands.work.standing.places import Places, Whereabouts
from xledger.commands.work.tracked.compare import Comparison
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object, texts_of
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import departures
from xledger.ledger.scope.criteria import DISPOSITION
from xledger.ledger.scope.evidence_gate import Judgement, is_unproven, judgements
from xledger.ledger.scope.fields import fields_of
from xledger.ledger.scope.planning import short_id
from xledger.ledger.scope.same_name import history
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.stream import Stream
from xledger.projections import tables

if TYPE_CHECKING:
    from xledger.commands.services.landed import Landed
    from xledger.ledger.review.events import Review


class Shown(NamedTuple):
    scope: Scope
    streams: list[Stream[Scope]]
    """Its history under each name that it has had."""
    criteria: list[Judgement]
    signers: dict[str, str]
    """Who signed each waiver, by its criterion's key."""
    place: Whereabouts | None
    landed: "Landed | None"
    review: "Review | None"
    comments: list[Object]

    def latest_review(self) -> Object | None:
        if not (self.review and (latest := self.review.latest) and (event := self.review.reviewed)):
            return None
        from xledger.ledger.proof.builders import party_of

        found = {"outcome": latest.outcome, "findings": list(latest.blocking_items), "fault": latest.fault}
        return found | {"at": event.at, "by": str(party_of(event)), "event": event.id}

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
            **place_and_landing(self.place, self.landed),
            "short_id": short_id(scope.first_name),
            **{key: value for key, value in fields_of(scope.brief).items() if key not in ("title", "tags")},
            "review": self.latest_review(),
            "comments": self.comments,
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
def show(caller: Caller, reference: str, as_of: str | None = None) -> Shown:
    with read(caller) as project, project.steady():
        files = UnitOfWork(project).briefs.comparison(resolve(project, reference, or_removed=True, loosely=True))
        scan.warn_of(project, [] if as_of else files.states())
        if files.renamed and not files.stream.events:
            files = files._replace(stream=project.stream(files.renamed[0]))
        stream = files.stream.as_of(as_of)
        if stream.state is None and as_of and files.stream.state:  # it may have had another name then
            earlier = (project.stream(name).as_of(as_of) for name in files.stream.state.former_names)
            stream = next((each for each in earlier if each.state), stream)
        if stream.state is None and as_of is None and files.at_base:  # it is here, and has gone only elsewhere
            stream = stream.up_to(files.base)
        if (scope := stream.state) is None:
            raise _not_found(files)
        with tables.viewing(project.db, [stream]) if as_of else nullcontext():
            landed = landings_of(project, [scope.name] * (progress(scope.status) == ENDED), as_of).get(scope.name)
        return shown_in(project, stream, Places(project).of_stream(scope.name), landed, as_of)


def shown_in(
    project: Project, stream: Stream[Scope], place: Whereabouts | None, landed: "Landed | None", as_of: str | None
) -> Shown:
    """`stream` is the scope's, as of that time."""
    scope, work = stream.state, UnitOfWork(project)
    assert scope is not None
    streams = history(scope, lambda name: project.stream(name).as_of(as_of), stream)
    reviews = f"review/{scope.first_name}"
    review = work.stream(reviews).as_of(as_of).state if work.has_events(reviews) else None
    shown = Shown(scope, streams, judgements(scope), {}, place, landed, review, comments_for(work, scope, as_of))
    # Only the checkout that has the work can say whether a run is still current.
    is_in_hand = scope.folder == "active" and not (as_of or place)
    if is_in_hand:
        shown = shown._replace(criteria=criteria_of(work, scope))
    if DISPOSITION not in scope.brief.text:
        return shown
    from xledger.commands.services import signatures

    signers = signatures.allowed_signers(project)
    signed = signatures.signed_waivers(signers, project.stream, scope)
    shown = shown._replace(signers=signatures.waiver_signers(signers, project.stream, scope))
    return shown if is_in_hand else shown._replace(criteria=judgements(scope, signed))


def _not_found(files: Comparison) -> Refusal:
    if files.unreadable:
        return files.unreadable[0].refusal()
    if departures.removal(files.stream):
        return departures.not_found(files.stream)
    if files.stream.events:
        return Refusal("scope-not-found", f"{files.stream.name} did not exist then.", command("scope:list"))
    return Refusal("scope-not-found", f"{files.stream.name} is not recorded yet.", command("ledger:record"))
