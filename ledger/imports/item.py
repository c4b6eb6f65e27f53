"""An item of another tracker, and the brief that it becomes."""

from collections.abc import Mapping, Sequence

from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.formats.paths import FOLDER_OF, Place, slug_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.creation import new_brief
from xledger.ledger.scope.fields import set_fields
from xledger.ledger.times import EPOCH, exact, instant, timestamp

KEY = "x-xledger/imported"
"""In `plan.metadata`, where the scope came from."""
LATE = "adopted-late"
"""The kind of finding by which a person accepts completed work that met no gate, after the ledger was started."""


class Remark(NamedTuple):
    author: str
    at: str
    text: str


class Item(NamedTuple):
    id: str
    title: str
    status: str
    """One of ours."""
    created: str = ""
    updated: str = ""
    narratives: Mapping[str, str] = {}
    criteria: Sequence[tuple[str, bool]] = ()
    """Each one's text, and whether it was ticked."""
    tags: Sequence[str] = ()
    priority: str | None = None
    assignee: str | None = None
    due: str | None = None
    parent: str | None = None
    dependencies: Sequence[str] = ()
    comments: Sequence[Remark] = ()
    path: str | None = None
    """Its file, if that goes on being used."""
    lost: Sequence[str] = ()
    """What it says that a brief has no place for."""

    @property
    def name(self) -> str:
        """The id is part of it, so that every clone gives an item the same name, and no two items one."""
        own, title = slug_of(self.id), slug_of(self.title, 40)
        # A slug cannot tell `a-1.1` from `a-1` with a title that starts with 1.
        mark = "" if own == self.id.lower() else f"-{digest(self.id.encode(errors='replace'))[:4]}"
        return f"{exact(instant(self.created) or EPOCH)[:10]}-{own}" + f"-{title}" * (title != own) + mark

    @property
    def mark(self) -> str:
        """It changes with what the item says. Comments are left out, since new ones are brought."""
        return digest(repr(self._replace(comments=(), updated="", lost=())).encode(errors="replace"))[:16]

    def place(self, layout: str) -> Place:
        return Place(layout, FOLDER_OF[self.status], self.name, layout)


class Links(NamedTuple):
    parent: Place | None
    children: Sequence[tuple[Place, str]]
    """Each with its title."""
    dependencies: Sequence[str]


def source_of(brief: Brief) -> Object:
    return object_of(brief.metadata.get(KEY))


def brief_of(item: Item, source: str, mark: str, layout: str, links: Links) -> Brief:
    """A tick counts only in completed work. In any other, the criterion still needs its evidence."""
    created, updated = (
        timestamp(exact(instant(e) or instant(item.created) or EPOCH)) for e in (item.created, item.updated)
    )
    is_completed = item.status == "completed"
    metadata: Object = {
        KEY: {"from": source, "id": item.id, "created": item.created, "title": item.title, "mark": mark}
        | ({"path": item.path} if item.path else {})
    }
    metadata |= {"dependencies": list(links.dependencies)} if links.dependencies else {}
    metadata |= {"completedAt": updated} if is_completed else {}
    optional = {
        "tags": list(dict.fromkeys(item.tags)),
        "planRef": links.parent and links.parent.link,
        "references": [
            {"uri": place.link, "type": f"x-{layout}/plan", "title": title} for place, title in links.children
        ],
    }
    plan: Object = {
        "id": item.id,
        "title": item.title,
        "status": item.status,
        "narratives": {key: text.strip() for key, text in item.narratives.items() if text.strip()},
        "items": [
            {"title": text, "status": "completed" if is_completed and ticked else "pending"}
            for text, ticked in item.criteria
        ],
        **{key: value for key, value in optional.items() if value},
        "metadata": metadata,
    }
    brief = new_brief(layout, plan)
    set_fields(brief, {"priority": item.priority, "assignee": item.assignee, "due": item.due})
    plan.update(created=created, updated=updated)
    return brief
