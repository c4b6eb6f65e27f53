"""Reading an xBRIEF document (0.5, 0.6 or 0.8), however imperfect."""

from datetime import datetime
from functools import cached_property
from typing import Any, Self

from xledger.ledger.digest import digest
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable, list_of, object_of, text_of, texts_of
from xledger.ledger.formats.paths import split_name, stem_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import instant

MAX_SCOPE_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 64 << 20

ENVELOPES = ("xBRIEFInfo", "vBRIEFInfo")
PLAN_LINKS = ("x-xbrief/plan", "x-vbrief/plan")
CHILDREN = ("subItems", "items")


def plain_key(key: str) -> str:
    """A narrative's key as Directive compares it."""
    return "".join(key.lower().replace("_", " ").replace("-", " ").split())


def fingerprint(text: str) -> str:
    """A digest that is the same for texts that differ only in a BOM or line ends."""
    return digest(exact_json.normal(text).encode())


class Item(NamedTuple):
    position: str
    """Such as `2.1`."""
    fields: Object

    @property
    def id(self) -> str:
        value = self.fields.get("id")
        return str(value) if type(value) is int else text_of(value)

    @property
    def title(self) -> str:
        return text_of(self.fields.get("title"))

    @property
    def status(self) -> str:
        return text_of(self.fields.get("status"))

    @property
    def narrative(self) -> dict[str, str]:
        return {key: text_of(value) for key, value in object_of(self.fields.get("narrative")).items()}


class Link(NamedTuple):
    """A link from one brief to another. Its path is the string at `holder[key]`, where it can be updated."""

    kind: str
    holder: Object
    key: str

    @property
    def target(self) -> str:
        return stem_of(text_of(self.holder[self.key]))


class Wording:
    """What briefs that are worded alike share."""

    criteria: Any = None
    """Set by `scope/criteria.py`, when it first needs them."""


class Brief:
    """A document as text and as data, each made from the other only when needed. Use `parse` for text from outside."""

    def __init__(self, text: str | None = None, data: Object | None = None) -> None:
        self._text = text
        self._data = data
        self.wording = None if text is None else Wording()
        """None for a draft, whose wording may still change."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a brief that may be malformed. It is refused only if the ledger could not write its fields into it."""
        data = exact_json.loads(text)
        if not isinstance(data, dict) or not isinstance(data.get("plan"), dict):
            raise Unreadable("it has no `plan` object")
        if not isinstance(data["plan"].get("metadata"), dict | None):
            raise Unreadable("plan.metadata is not an object")
        _require_items(data["plan"], "plan")
        return cls(text, data)

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = exact_json.dumps(self._data)
        return self._text

    @property
    def data(self) -> Object:
        if self._data is None:
            self._data = exact_json.reloads(self.text)
        return self._data

    def means(self, other: "Brief") -> bool:
        """Whether the two say the same, whatever their layout, line ends or BOM."""
        if exact_json.normal(self.text) == exact_json.normal(other.text):
            return True
        # To Python, true is equal to 1. In JSON it is not.
        return self.data == other.data and exact_json.dumps(self.data) == exact_json.dumps(other.data)

    def has_text_of(self, other: "Brief") -> bool:
        """Comparing the data first spares writing out a brief that differs."""
        is_written = self._text is not None and other._text is not None
        return self is other or ((is_written or self.data == other.data) and self.text == other.text)

    def draft(self) -> Self:
        """A copy whose data can be changed. Make all changes before reading its `text`, which is worked out once."""
        return type(self)(data=exact_json.copy(self.data))

    def for_stamps(self) -> Self:
        """As `draft`, for changes that leave the wording alone, such as a status or evidence.

        The copy shares all that lies below the members of `data` and `plan`, so a long history costs little. Replace
        such a member, and never change it in place. An item is changed through `own_item`.
        """
        data = (self._data or self.data).copy()
        copy = type(self)(None, data)
        copy.plan = data["plan"] = self.plan.copy()
        copy.wording = self.wording or Wording()
        return copy

    def own_item(self, position: str) -> Object:
        """The fields of the item at this position, which are from now on shared with no other brief."""
        holder, (first, second) = self.plan, CHILDREN
        for number in position.split("."):
            key, index = second, int(number) - 1
            if earlier := holder.get(first):
                key, index = (first, index) if index < len(earlier) else (key, index - len(earlier))
            siblings = holder[key] = holder[key].copy()
            holder = siblings[index] = siblings[index].copy()
        return holder

    @cached_property
    def plan(self) -> Object:
        return object_of(self.data["plan"])

    @property
    def metadata(self) -> Object:
        metadata = self.plan.get("metadata")
        return metadata if isinstance(metadata, dict) else {}

    @property
    def envelopes(self) -> list[Object]:
        return [each for each in map(self.data.get, ENVELOPES) if isinstance(each, dict)]

    @property
    def title(self) -> str:
        return text_of(self.plan.get("title"))

    @property
    def status(self) -> str:
        return text_of(self.plan.get("status"))

    @property
    def updated(self) -> datetime | None:
        return instant(self.plan.get("updated"))

    @property
    def narratives(self) -> dict[str, str]:
        return {key: text_of(value) for key, value in object_of(self.plan.get("narratives")).items()}

    @property
    def references(self) -> list[Object]:
        return [each for each in list_of(self.plan.get("references")) if isinstance(each, dict)]

    @property
    def dependencies(self) -> list[str]:
        metadata = self.metadata
        of_story = object_of(metadata.get("swarm")).get("depends_on")
        return list(dict.fromkeys(texts_of(metadata.get("dependencies")) + texts_of(of_story)))

    @property
    def acceptance_commands(self) -> list[str]:
        """From `plan.acceptance.commands`, or else from a story's `swarm.verify_commands`.

        An entry of the first is a string, or an object that has one under `command`.
        """
        stated = list_of(object_of(self.plan.get("acceptance")).get("commands"))
        found = texts_of([each.get("command") if isinstance(each, dict) else each for each in stated])
        found = found or texts_of(object_of(self.metadata.get("swarm")).get("verify_commands"))
        return [each for each in found if each.strip()]

    @property
    def fence(self) -> tuple[list[str], list[str]]:
        """The paths that the work may touch, and those that it may not. `writeScope` is the older spelling."""
        swarm = object_of(self.metadata.get("swarm"))
        older = object_of(swarm.get("writeScope") or self.metadata.get("writeScope"))
        return texts_of(swarm.get("file_scope")) or texts_of(older.get("allow")), texts_of(older.get("deny"))

    @property
    def rank(self) -> int | None:
        rank = self.metadata.get("rank")
        if isinstance(rank, str) and rank.strip().removeprefix("-").isdecimal() and len(rank) <= 18:
            return int(rank)
        return rank if type(rank) is int else None

    def items(self) -> list[Item]:
        """Every item, depth first."""
        return _walk(self.plan, "", [])

    def links(self) -> list[Link]:
        """The parents and children that this brief names by path."""
        plan = self.plan
        holders = [plan, *list_of(plan.get("items"))]
        links = [Link("parent", holder, "planRef") for holder in holders if "planRef" in holder]
        links += [Link("child", each, "uri") for each in self.references if each.get("type") in PLAN_LINKS]
        return [link for link in links if _is_path(text_of(link.holder.get(link.key)))]

    def stamps(self) -> list[str]:
        """The timestamps that Directive dates a brief by, in its order of preference."""
        values = [self.metadata.get("completedAt"), self.plan.get("updated")]
        return texts_of(values + [envelope.get("updated") for envelope in self.envelopes])

    def stamped_at(self) -> datetime | None:
        return max(filter(None, map(instant, self.stamps())), default=None)

    def created_at(self) -> datetime | None:
        created = (instant(each.get("created")) for each in [self.plan, *self.envelopes])
        return min(filter(None, created), default=None)


def children(holder: Object) -> list[Object]:
    return [*list_of(holder.get("subItems")), *list_of(holder.get("items"))]


def _walk(holder: Object, prefix: str, found: list[Item]) -> list[Item]:
    for number, fields in enumerate(children(holder), 1):
        found.append(Item(f"{prefix}{number}", fields))
        if not fields.keys().isdisjoint(CHILDREN):
            _walk(fields, f"{prefix}{number}.", found)
    return found


def _require_items(holder: Object, where: str) -> None:
    for key in CHILDREN:
        if not isinstance(holder.get(key), list | None):
            raise Unreadable(f"{where}.{key} is not an array")
        for index, child in enumerate(holder.get(key) or ()):
            if not isinstance(child, dict):
                raise Unreadable(f"{where}.{key}[{index}] is not an object")
            _require_items(child, f"{where}.{key}[{index}]")


def _is_path(value: str) -> bool:
    return split_name(value) is not None and not value.lower().startswith(("http://", "https://", "#"))
