"""Commenting on a scope, and what there is to tell whoever picks it up."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import required_text, service
from xledger.commands.work.project import Project
from xledger.commands.work.write import write
from xledger.ledger import comment as rules
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof.builders import party_of
from xledger.ledger.scope.departures import not_found
from xledger.ledger.scope.events import BLANK, Requeued
from xledger.ledger.scope.same_name import history
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.undone import undone
from xledger.ledger.store.event import Event


class Commented(NamedTuple):
    scope: str
    event: Event
    text: str

    def as_json(self) -> Object:
        return {"name": self.scope, "changed": True, "event": self.event.id, "comment": _entry(self.event, self.text)}


@service
def comment(caller: Caller, reference: str, text: str) -> Commented:
    """It builds on the comments that are here, so it brings no other event along. A conflict is no obstacle to it."""
    payload = rules.comment(required_text(text, "comment"))
    with write(caller, "scope:comment") as work:
        name = work.briefs.name_here(resolve(work.project, reference))
        if (scope := work.briefs.peek(name) or work.briefs.in_file(name)) is None:
            raise not_found(work.stream(name))
        stream = rules.stream_of(scope.first_name)
        with work.noting((work.briefs.in_file(name) or scope).note):
            event = work.add(stream, payload, work.author, work.in_checkout(stream).heads)
        return Commented(name, event, payload.text)


def comments_on(project: Project, scope: Scope, as_of: str | None = None) -> list[Object]:
    """Oldest first, from every branch. The reason for a requeue is among them, being for the next holder."""
    found = [_entry(*each) for each in project.stream(rules.stream_of(scope.first_name)).as_of(as_of).state or ()]
    for stream in (each.as_of(as_of) for each in history(scope, project.stream, project.stream(scope.name))):
        for event in stream:
            if event.type == Requeued.TYPE and event.id not in undone(stream):
                reason = getattr(stream.subject.payload(event), "reason", BLANK)
                found.append(_entry(event, reason or "") | {"kind": "requeue"})
    return sorted(found, key=lambda each: each["at"])


def _entry(event: Event, text: str) -> Object:
    return {"id": event.id, "kind": "comment", "at": event.at, "by": str(party_of(event)), "text": text}
