"""Writing new briefs."""

from collections.abc import Sequence

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.events import Created
from xledger.ledger.scope.fields import Fields, set_fields
from xledger.ledger.scope.item_edits import NewItem
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import timestamp


def new_brief(layout: str, plan: Object) -> Brief:
    """A brief in the version that goes with the project's layout."""
    key, version = ("xBRIEFInfo", "0.8") if layout == "xbrief" else ("vBRIEFInfo", "0.6")
    return Brief(data={key: {"version": version}, "plan": plan})


def create(
    layout: str,
    at: str,
    fields: Fields,
    items: Sequence[NewItem] = (),
    parent: Scope | None = None,
    depends_on: Sequence[str] = (),
    reason: str | None = None,
) -> Created:
    """`fields` must have the title."""
    optional = {
        "tags": list(dict.fromkeys(fields.get("tags", ()))),
        "planRef": parent and parent.place.link,
        "metadata": depends_on and {"dependencies": list(dict.fromkeys(depends_on))},
    }
    plan: Object = {
        "title": fields["title"],
        "status": "proposed",
        "narratives": {},
        "items": [each.as_json() for each in items],
        **{key: value for key, value in optional.items() if value},
    }
    brief = new_brief(layout, plan)
    set_fields(brief, fields | {"tags": plan.get("tags", [])})
    plan.update(created=timestamp(at), updated=timestamp(at))
    return Created(brief.text, layout, layout, "proposed", reason)
