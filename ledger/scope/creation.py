"""Writing new briefs."""

from collections.abc import Sequence

from ledger.errors import Refusal
from ledger.formats.exact_json import Object
from ledger.formats.places import Place
from ledger.formats.xbrief import Brief, object_of
from ledger.instants import timestamp
from ledger.scope.events import Created, DocumentEdited, Edited
from ledger.scope.state import Scope
from ledger.store.event import Payload


def new_brief(layout: str, plan: Object) -> Brief:
    """A brief in the version that goes with the project's layout."""
    key, version = ("xBRIEFInfo", "0.8") if layout == "xbrief" else ("vBRIEFInfo", "0.6")
    return Brief(data={key: {"version": version}, "plan": plan})


def create(
    layout: str,
    at: str,
    title: str,
    items: Sequence[str] = (),
    tags: Sequence[str] = (),
    parent: Scope | None = None,
    depends_on: Sequence[Scope] = (),
    reason: str | None = None,
) -> Created:
    optional = {
        "tags": list(dict.fromkeys(tags)),
        "planRef": parent and parent.place.link,
        "metadata": depends_on and {"dependencies": list(dict.fromkeys(each.name for each in depends_on))},
    }
    plan = {
        "title": title,
        "status": "proposed",
        "narratives": {},
        "items": [{"title": text, "status": "pending"} for text in items],
        **{key: value for key, value in optional.items() if value},
        "created": timestamp(at),
        "updated": timestamp(at),
    }
    return Created(new_brief(layout, plan).text, layout, layout, "proposed", reason)


def list_child(parent: Scope, child: Scope) -> list[Payload]:
    brief = parent.brief.draft()
    references = brief.plan["references"] = brief.plan.get("references") or []
    if not isinstance(references, list):
        message = f"Cannot add a child to {parent.name}: its plan.references is not an array."
        raise Refusal("references-invalid", message, f"Correct {parent.place.path}.")
    references.append({"uri": child.place.link, "type": f"x-{parent.place.directory}/plan"})
    return [edit(parent.place, parent.status, brief, f"lists its child {child.name}")]


def name_parent(child: Scope, parent: Scope) -> list[Payload]:
    if child.brief.plan.get("planRef"):
        return []
    brief = child.brief.draft()
    brief.plan["planRef"] = parent.place.link
    return [edit(child.place, child.status, brief, f"names its parent {parent.name}")]


def note_decision(scope: Scope, path: str, decision: str) -> list[Payload]:
    line, earlier = f"- {path} — {' '.join(decision.split())}", scope.brief.narratives.get("Decisions", "")
    if line in earlier:
        return []
    brief = scope.brief.draft()
    brief.plan["narratives"] = object_of(brief.plan.get("narratives")) | {"Decisions": f"{earlier}\n{line}".lstrip()}
    return [edit(scope.place, scope.status, brief, "notes a decision")]


def edit(place: Place, status: str, brief: Brief, reason: str | None = None) -> Edited:
    return (Edited if place.folder else DocumentEdited)(brief.text, place.directory, place.suffix, status, reason)
