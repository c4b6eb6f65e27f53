"""Writing new briefs."""

from collections.abc import Sequence
from itertools import zip_longest

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.criteria import CHECK
from xledger.ledger.scope.events import Created
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import timestamp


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
    checks: Sequence[str | None] = (),
) -> Created:
    """`checks` has the planned check of each item that has one, in the same order."""
    optional = {
        "tags": list(dict.fromkeys(tags)),
        "planRef": parent and parent.place.link,
        "metadata": depends_on and {"dependencies": list(dict.fromkeys(each.name for each in depends_on))},
    }
    plan = {
        "title": title,
        "status": "proposed",
        "narratives": {},
        "items": [
            {"title": text, "status": "pending"} | ({CHECK: check} if check else {})
            for text, check in zip_longest(items, checks)
        ],
        **{key: value for key, value in optional.items() if value},
        "created": timestamp(at),
        "updated": timestamp(at),
    }
    return Created(new_brief(layout, plan).text, layout, layout, "proposed", reason)
