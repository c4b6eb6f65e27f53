"""The schema that `xbrief:validate` checks a brief against. Unknown keys are allowed."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.xbrief import ENVELOPES, Brief

Status = Literal["draft", "proposed", "approved", "pending", "running", "completed", "blocked", "failed", "cancelled"]
Title = Annotated[str, Field(min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _Envelope(_Strict):
    version: Literal["0.6", "0.8"]


class _Item(_Strict):
    title: Title
    status: Literal[Status, "auto"]
    id: Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]+(\.[a-zA-Z0-9_-]+)*$")] = ""
    type: Literal["task", "group", "milestone", "epic"] = "task"
    effort: Literal["S", "M", "L", "XL"] = "M"
    narrative: dict[str, str] = {}
    items: list["_Item"] = []
    subItems: list["_Item"] = []


class _Plan(_Strict):
    title: Title
    status: Status
    items: list[_Item]
    narratives: dict[str, str] = {}


class _Document(_Strict):
    xBRIEFInfo: _Envelope | None = None
    vBRIEFInfo: _Envelope | None = None
    plan: _Plan


def faults(brief: Brief) -> list[str]:
    found = [] if brief.envelopes else [f"it needs an {' or '.join(ENVELOPES)} object"]
    try:
        _Document.model_validate(brief.data)
    except ValidationError as error:
        for each in error.errors():
            where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in each["loc"])
            is_old = where.endswith("Info.version") and each["input"] == "0.5"
            fix = ". To convert 0.5, run: xledger migrate:xbrief" * is_old
            found.append(exact_json.encodable(f"{where[1:]}: {each['msg']}{fix}"))
    return found
