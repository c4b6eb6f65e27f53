"""An event is an envelope and a payload, each kept as the bytes that were hashed."""

import json
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from xledger.ledger import fast_json
from xledger.ledger.digest import digest
from xledger.ledger.named_tuple import NamedTuple

REDACTED = "ledger.redacted"
DISOWNED = "ledger.disowned"
_REQUIRED = object()
_TOO_LARGE_FOR_ORJSON = 4 << 20
"""It reserves about ten times the size of a text, and crashes the process if it cannot have that."""

Heads = tuple[str, ...]
"""Sorted ids of events, none an ancestor of another: one point in a stream's history."""


class Payload:
    """What happened. A subclass sets `TYPE` to its stored name, and uses `@payload` to declare its fields."""

    TYPE: ClassVar[str]
    SCHEMA: ClassVar[int] = 1
    FIELDS: ClassVar[dict[str, object]] = {}
    """In order, each with its default."""

    @classmethod
    def upcast(cls, schema: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Turn the fields of version `schema` into those of the next version."""
        return fields

    def validate(self, stream: str) -> None:
        """Raise ValueError for values that fit the fields' types, but that no release of xledger would write."""

    def redacted(self) -> "Payload | None":
        """This payload without its free text, to be folded in its place after a redaction. None forbids redaction."""
        return None

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        return type(self)(**vars(self) | changes)

    # `dataclass` would generate the next five methods for each subclass, and every command would pay for that at start.
    def __init__(self, /, *values: object, **named: object) -> None:
        fields = self.__dict__
        fields |= self.FIELDS
        fields |= named
        if values:
            fields.update(zip(self.FIELDS, values, strict=False))
        if not len(values) <= len(fields) == len(self.FIELDS) or _REQUIRED in fields.values():
            raise TypeError(f"{type(self).__name__} takes the fields {', '.join(self.FIELDS)}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to field {name!r} of a payload")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"cannot delete field {name!r} of a payload")

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


P = TypeVar("P", bound=Payload)


@dataclass_transform(frozen_default=True)
def payload(cls: type[P]) -> type[P]:
    """Declare the class's annotated names as fields, as `dataclass` would. Names in capitals are constants."""
    own = (name for name in cls.__annotations__ if not name.isupper())
    cls.FIELDS = cls.FIELDS | {name: getattr(cls, name, _REQUIRED) for name in own}
    return cls


class Author(NamedTuple):
    """Who acts, when, and in which command."""

    at: str
    actor: str | None
    session: str | None
    command: str
    authority: dict[str, str] | None = None
    """The lease that the session acted under, and the keys of `notes.py`."""


class Event(NamedTuple):
    """A stored event. Sorting events puts them in the order in which they are folded: by version, then by id."""

    version: int
    id: str
    stream: str
    type: str
    schema: int
    parents: Heads
    at: str
    actor: str | None
    session: str | None
    command: str
    envelope: bytes
    data: bytes | None
    """None once redacted."""

    @property
    def authority(self) -> dict[str, str] | None:
        return fast_json.loads(self.envelope).get("authority")  # type: ignore[no-any-return]


def seal(stream: str, payload: Payload, author: Author, parents: Heads, version: int) -> Event:
    """Make an event. Its envelope holds the hash of its payload, and its id is the hash of its envelope."""
    data = _written(vars(payload))
    fields = author._asdict() | {
        "stream": stream,
        "type": payload.TYPE,
        "schema": payload.SCHEMA,
        "parents": parents,
        "version": version,
        "payload": digest(data),
    }
    if author.authority is None:
        del fields["authority"]
    envelope = fast_json.dumps(fields, option=fast_json.OPT_SORT_KEYS)
    return unseal(digest(envelope), envelope, data)


def unseal(event_id: str, envelope: bytes, data: bytes | None) -> Event:
    """Read an event from its stored bytes. The hashes are not checked."""
    fields = fast_json.loads(envelope)
    # Replay spends much of its time here, and `tuple.__new__` is faster than the generated constructor.
    return tuple.__new__(
        Event,
        (fields["version"], event_id, fields["stream"], fields["type"], fields["schema"], tuple(fields["parents"]),
         fields["at"], fields["actor"], fields["session"], fields["command"], envelope, data),
    )  # fmt: skip


def parsed(data: bytes) -> Any:
    return fast_json.loads(data) if len(data) < _TOO_LARGE_FOR_ORJSON else json.loads(data)


def _written(fields: dict[str, Any]) -> bytes:
    """Both ways give the same bytes."""
    if not isinstance(text := fields.get("text"), str) or len(text) < _TOO_LARGE_FOR_ORJSON:
        return fast_json.dumps(fields, option=fast_json.OPT_SORT_KEYS)
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()


def decode(cls: type[P], schema: int, data: bytes) -> P:
    fields = parsed(data)
    while schema < cls.SCHEMA:
        fields, schema = cls.upcast(schema, fields), schema + 1
    ordered = cls.FIELDS | fields
    if not len(fields) == len(ordered) == len(cls.FIELDS):
        return cls(**fields)
    whole = object.__new__(cls)  # there is nothing to fill in or refuse, and replay spends much of its time here
    object.__setattr__(whole, "__dict__", ordered)
    return whole
