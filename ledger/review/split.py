"""What may replace a scope that is split, and the brief of a new replacement."""

from collections.abc import Iterable

from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.scope.creation import new_brief
from xledger.ledger.scope.criteria import RECORD_KEYS
from xledger.ledger.scope.events import Created
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import timestamp

_INHERITED = ("narratives", "items", "tags", "planRef")
_INHERITED_METADATA = ("dependencies", "rank", "swarm")


def require_replacement(successor: Scope, scope: Scope, milestones: Iterable[Scope]) -> None:
    if progress(successor.status) == ENDED or successor.name in (each.name for each in (scope, *milestones)):
        message = f"{successor.name} has ended, or is the scope or its milestone."
        raise Refusal("bad-replacement", message, "Name other open work, or leave --replacement out.")


def replacement(scope: Scope, title: str, items: tuple[str, ...], at: str) -> Created:
    """A new scope with the old one's criteria, or with `items` if any are given. It starts with no evidence."""
    old, layout = scope.brief.draft(), scope.place.directory
    plan: Object = {"title": title, "status": "proposed", "items": []}
    plan |= {key: old.plan[key] for key in _INHERITED if key in old.plan}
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
