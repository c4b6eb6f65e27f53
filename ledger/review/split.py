"""The brief that replaces a scope which was split."""

from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.scope.creation import new_brief
from xledger.ledger.scope.criteria import RECORD_KEYS
from xledger.ledger.scope.events import Created
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import timestamp

_INHERITED = ("narratives", "items", "tags", "planRef")
_INHERITED_METADATA = ("dependencies", "rank", "swarm")


def replacement(scope: Scope, title: str, items: tuple[str, ...], at: str) -> Created:
    """It asks for the same, unless `items` are given, and starts with no evidence."""
    old, layout = scope.brief.draft(), scope.place.directory
    plan: Object = {"title": title, "status": "proposed", "items": []} | {
        k: old.plan[k] for k in _INHERITED if k in old.plan
    }
    plan["metadata"] = {key: old.metadata[key] for key in _INHERITED_METADATA if key in old.metadata}
    plan["metadata"]["replaces"] = scope.name
    if items:
        plan["items"] = [{"title": text, "status": "pending"} for text in items]
    if commands := object_of(old.plan.get("acceptance")).get("commands"):
        plan["acceptance"] = {"commands": commands}
    brief = new_brief(layout, plan | dict.fromkeys(("created", "updated"), timestamp(at)))
    for item in brief.items():
        item.fields["status"] = "pending"
        for key in RECORD_KEYS:
            item.fields.pop(key, None)
    return Created(brief.text, layout, layout, "proposed", f"replaces {scope.name}")
