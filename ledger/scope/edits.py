"""The edits that verbs make to a brief's text."""

from collections.abc import Sequence

from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import object_of
from xledger.ledger.formats.paths import Place
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.events import DocumentEdited, Edited
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


def list_child(parent: Scope, child: Scope) -> list[Payload]:
    return list_children(parent, [child])


def list_children(parent: Scope, children: Sequence[Scope]) -> list[Payload]:
    brief = parent.brief.draft()
    references = brief.plan["references"] = brief.plan.get("references") or []
    if not isinstance(references, list):
        message = f"Cannot add a child to {parent.name}: its plan.references is not an array."
        raise Refusal("references-invalid", message, f"Correct {parent.place.path}.")
    references += ({"uri": each.place.link, "type": f"x-{parent.place.directory}/plan"} for each in children)
    listed = f"child {children[0].name}" if len(children) == 1 else f"{len(children)} children"
    return [edit(parent.place, parent.status, brief, f"lists its {listed}")]


def name_parent(child: Scope, parent: Scope) -> list[Payload]:
    if child.brief.plan.get("planRef"):
        return []
    brief = child.brief.draft()
    brief.plan["planRef"] = parent.place.link
    return [edit(child.place, child.status, brief, f"names its parent {parent.name}")]


def set_parent(child: Scope, parent: Scope | None) -> list[Payload]:
    """Unlike `name_parent`, this replaces any other `planRef`, even one that leads nowhere."""
    brief = child.brief.draft()
    if parent is None:
        brief.plan.pop("planRef", None)
    elif not any(link.kind == "parent" and link.target == parent.name for link in brief.links()):
        brief.plan["planRef"] = parent.place.link
    reason = f"names its parent {parent.name}" if parent else "has no parent"
    return [] if brief.data == child.brief.data else [edit(child.place, child.status, brief, reason)]


def leave_parent(child: Scope, parent: Scope) -> list[Payload]:
    brief = child.brief.draft()
    for link in brief.links():
        if link.kind == "parent" and link.target in (parent.name, *parent.former_names):
            del link.holder[link.key]
    is_changed = brief.data != child.brief.data
    return [edit(child.place, child.status, brief, f"leaves its parent {parent.name}")] if is_changed else []


def note_decision(scope: Scope, path: str, decision: str) -> list[Payload]:
    line, earlier = f"- {path} — {' '.join(decision.split())}", scope.brief.narratives.get("Decisions", "")
    if line in earlier:
        return []
    brief = scope.brief.draft()
    brief.plan["narratives"] = object_of(brief.plan.get("narratives")) | {"Decisions": f"{earlier}\n{line}".lstrip()}
    return [edit(scope.place, scope.status, brief, "notes a decision")]


def edit(place: Place, status: str, brief: Brief, reason: str | None = None) -> Edited:
    return (Edited if place.folder else DocumentEdited)(brief.text, place.directory, place.suffix, status, reason)
