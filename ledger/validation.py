"""Checking an event that comes from another ledger. This loads pydantic, so import it only when there is one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Annotated, Any

import orjson
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import require_few_parts
from xledger.ledger.formats.models import cause_of
from xledger.ledger.formats.paths import is_safe
from xledger.ledger.redaction import is_superseded
from xledger.ledger.store.event import Event, Payload, decode, parsed, unseal
from xledger.ledger.store.event_files import Sealed
from xledger.ledger.store.kinds import kind_of, subject_of
from xledger.ledger.store.stream import Redacted, Stream
from xledger.ledger.times import exact, instant

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Word = Annotated[str, Field(pattern="^[a-z0-9_.-]{1,100}$")]
Count = Annotated[int, Field(ge=1, lt=2**53)]

_MAX_ENVELOPE_BYTES = 4 << 20
_CHANGING_CLASSES = Lock()


def _adapter(cls: type[Payload]) -> TypeAdapter[Payload]:
    """pydantic needs a dataclass. Making one is slow, so a payload's class becomes one only here."""
    with _CHANGING_CLASSES:
        for each in reversed(cls.__mro__[:-2]):
            if "FIELDS" in vars(each) and "__dataclass_fields__" not in vars(each):
                each.__doc__ = each.__doc__ or " "  # or `dataclass` would write one, which the schema would show
                dataclass(init=False, eq=False, repr=False, match_args=False)(each)
        return TypeAdapter(cls)


adapter: Callable[..., TypeAdapter[Payload]] = cache(_adapter)


class Envelope(BaseModel):
    """Everything about an event but its payload. The event's id is the SHA-256 of this."""

    model_config = ConfigDict(strict=True)

    stream: str
    type: Word
    schema_: Count = Field(alias="schema")
    parents: list[Hash]
    version: Count
    at: str
    actor: str | None
    session: str | None
    command: Word
    payload: Hash
    authority: dict[str, str] | None = None


def validated(sealed: Sealed) -> Event:
    """The event, if it is sound in itself. Otherwise this raises ValueError with the cause.

    Checks that need other events, such as whether its parents exist, are left to the caller.
    """
    event_id, envelope, data = sealed
    if len(envelope) > _MAX_ENVELOPE_BYTES:
        raise ValueError(f"an envelope is over the limit of {_MAX_ENVELOPE_BYTES >> 20} MiB")
    if digest(envelope) != event_id:
        raise ValueError("an envelope does not hash to its id")
    try:
        fields = Envelope.model_validate_json(envelope)
        event = unseal(event_id, envelope, data)
        if data is not None and digest(data) != fields.payload:
            raise ValueError("its payload does not match the hash in its envelope")
        _validate_envelope(event)
        if data is not None:
            _validate_payload(event, data)
    except ValidationError as error:
        raise ValueError(f"event {event_id[:12]}: {cause_of(error)}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"event {event_id[:12]}: {error}") from None
    return event


def _validate_envelope(event: Event) -> None:
    parts = event.stream.split("/")
    if not all(map(is_safe, parts)) or len(parts) > 5 or (kind_of(event.stream) == "scope" and len(parts) > 1):
        raise ValueError(f"its stream {event.stream[:80]!a} is not a safe name")
    moment = instant(event.at)
    if moment is None or exact(moment) != event.at:
        raise ValueError("its time is not UTC to the microsecond")
    if list(event.parents) != sorted(set(event.parents)):
        raise ValueError("its parents are not sorted and distinct")
    if any(b"\r" in part or b"\n" in part for part in (event.envelope, event.data or b"")):
        raise ValueError("it is not on one line")
    if b',"data":' in event.envelope:
        raise ValueError("its envelope has a key named data")


def _validate_payload(event: Event, data: bytes) -> None:
    subject = subject_of(event.stream)
    require_few_parts(data)
    if not data.lstrip().startswith(b"{"):
        raise ValueError("its payload is not an object")
    if not subject.knows(event):
        parsed(data)
    else:
        cls = subject.payloads[event.type]
        payload = decode(cls, event.schema, data)
        if vars(payload):
            adapter(cls).validate_json(data if event.schema == cls.SCHEMA else orjson.dumps(vars(payload)), strict=True)
        payload.validate(event.stream)


def validate_redaction(stream: Stream[Any], redaction: Event) -> None:
    """A redaction from elsewhere destroys data here, so it must be one that the rule would have allowed."""
    payload = stream.subject.payload(redaction)
    if not isinstance(payload, Redacted) or payload.event not in stream.ancestry(redaction.parents):
        raise ValueError("it redacts an event that its author had not seen")
    target = stream.events[payload.event]
    if stream.subject.knows(target):
        cls, original = stream.subject.payloads[target.type], stream.subject.payload(target)
        remains = decode(cls, cls.SCHEMA, data := orjson.dumps(payload.remains))
        _validate_payload(target._replace(schema=cls.SCHEMA), data)
        if remains != (original or remains).redacted() or not is_superseded(stream, target, redaction.parents):
            raise ValueError("it redacts an event that is not superseded, or changes more than its text")
