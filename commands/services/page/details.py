"""The page of one scope, with its proof and its history, and that of any other stream, such as a roadmap's."""

from xledger.commands.services.page.views import Views
from xledger.commands.services.proof.show import proof_in
from xledger.commands.services.reports.history import history_in
from xledger.commands.services.scopes.listing import Listed
from xledger.commands.services.scopes.show import shown_in
from xledger.commands.services.work_digest import Work, landed_as_tested
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.proof.builders import Party
from xledger.ledger.scope.fields import description_key, fields_of
from xledger.projections.read import cards, roadmaps
from xledger.projections.reports import findings, proof_text, timeline

_RELATIONS = ("parent", "child", "dependency", "dependent")
_MAX_EVENTS = 500
"""Of a stream that is no scope's. A lease can have thousands of heartbeats."""


def of_scope(views: Views, listed: Listed, files: Work, *, ask_git: bool) -> Object:
    """`ask_git` whether the work landed as it was tested, which is too slow to do for every scope of a report."""
    project, as_of, name = views.project, views.as_of, listed.card.name
    stream = project.stream(name).as_of(as_of)
    if stream.state is None:  # it is here, and has been removed only elsewhere
        stream = stream.without(checkout_events.lacking(project, name))
    shown = shown_in(project, stream, listed.place, listed.landed, as_of)
    names, brief = [each.name for each in shown.streams], shown.scope.brief
    found = views.findings.of_streams(names)
    proof = proof_in(UnitOfWork(project), files, shown, found, as_of)
    if ask_git and listed.landed and listed.landed.commit and proof.tested:
        proof = proof._replace(as_tested=landed_as_tested(project, listed.landed.commit, proof.review, proof.tested))
    history, fields = history_in(project, names, found, as_of), fields_of(brief)
    return {
        "card": views.cards([listed])[0],
        **{key: fields.get(key) for key in ("description", "file_scope", "commands")},
        "narratives": [pair for pair in brief.narratives.items() if pair[0] != description_key(brief) and pair[1]],
        "conflicts": [each.field for each in shown.scope.conflicts],
        "related": {kind: _brief_cards(views, views.lister.relations.of(name, kind)) for kind in _RELATIONS},
        "verdict": proof_text.verdict(proof),
        "proof": proof.as_json() | {"findings": views.findings_as_json(found)},
        "review": shown.latest_review(),
        "comments": shown.comments,
        "history": list(map(_event, history.events)),
        "periods": history.periods,
    }


def of_stream(views: Views, name: str) -> Object:
    stream, found = views.project.stream(name).as_of(views.as_of), views.findings.of_streams([name])
    if not stream.events:
        raise Refusal(
            "scope-not-found", f"{name} has no history{' by then' * bool(views.as_of)}.", command("ledger:log")
        )
    roadmap = next((each for each in roadmaps.listed(views.project.db, "") if each["stream"] == name), None)
    events = [timeline.entry(each) for each in list(stream)[-_MAX_EVENTS:]]
    return {
        "stream": name,
        "title": roadmap["title"] if roadmap else findings.subject_of(name),
        "roadmap": roadmap,
        "findings": views.findings_as_json(found),
        "history": list(map(_event, timeline.with_findings(events, found))),
    }


def _brief_cards(views: Views, names: list[str]) -> list[Object]:
    found = cards.named(views.project.db, names)
    known = [{key: getattr(each, key) for key in ("name", "short_id", "title", "status")} for each in found.values()]
    return known + [{"name": name, "title": name, "status": "unknown"} for name in names if name not in found]


def _event(entry: Object) -> Object:
    by = str(Party(entry["actor"], entry["session"], entry["person"])) if entry["actor"] else None
    return {key: entry[key] for key in ("id", "at", "type", "summary", "findings")} | {"by": by}
