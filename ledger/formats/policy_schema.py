"""What each policy field may hold. It is apart from the defaults because pydantic is slow to import."""

from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter

from ledger.formats import exact_json


class _Block(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Capacity(_Block):
    defaultBucket: str | None = None


_TYPES: dict[str, Any] = {"wipCap": NonNegativeInt, "capacityAllocation": _Capacity}


def checked(name: str, value: object) -> Any:
    """The value as plain JSON data, with the defaults of its parts filled in. Raises ValueError."""
    adapter = TypeAdapter(_TYPES[name])
    return adapter.dump_python(adapter.validate_json(exact_json.dumps(value), strict=True), mode="json")
