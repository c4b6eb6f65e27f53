"""The JSON Schemas of the events, for programs that read the event files."""

from xledger.commands.services.service import service
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Payload
from xledger.ledger.store.kinds import KINDS, subject_of
from xledger.ledger.validation import Envelope, adapter


@service
def event_schemas(event_type: str | None = None) -> Object:
    """The schemas of the envelope and of every payload, or of one type's payload. This needs no project."""
    schemas = _payload_schemas()
    if not event_type:
        return {"envelope": Envelope.model_json_schema(), "events": schemas}
    if event_type not in schemas:
        raise BadUsage("bad-usage", f"There is no event type {event_type}.", f"Use one of {', '.join(schemas)}.")
    return schemas[event_type]


def _payload_schemas() -> dict[str, Object]:
    """By type. `x-kinds` lists the kinds of stream in which a type can occur."""
    schemas: dict[str, Object] = {}
    for kind in KINDS:
        for name, cls in subject_of(f"{kind}/").payloads.items():
            if name not in schemas:
                schemas[name] = _schema_of(name, cls)
            schemas[name]["x-kinds"].append(kind)
    return dict(sorted(schemas.items()))


def _schema_of(name: str, cls: type[Payload]) -> Object:
    fields = adapter(cls).json_schema() if cls.FIELDS else {"type": "object"}
    return fields | {"title": name, "additionalProperties": False, "x-schema": cls.SCHEMA, "x-kinds": []}
