"""The format of Directive's decision record. xledger adds one key, `supersedes`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.deft_files import Stamp
from xledger.ledger.formats.exact_json import Object, Unreadable

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Closed(BaseModel):
    """A model that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid")


class _Rule(_Closed):
    description: Text
    path: Text | None = None
    rfc2119: Literal["MUST", "MUST NOT", "MUST_NOT", "SHOULD", "SHOULD NOT", "SHOULD_NOT", "MAY"] | None = None


class _Alternative(_Closed):
    option: Text
    whyNot: Text | None = None


class _Decision(_Closed):
    schemaVersion: Literal["deft.decision.v1"] = "deft.decision.v1"
    id: Annotated[str, Field(pattern="^[a-z0-9]+(-[a-z0-9]+)*$", max_length=64)]
    decision: Text
    governingRule: _Rule
    alternativesConsidered: Annotated[list[_Alternative], Field(min_length=1)]
    whyWinner: Text
    confidence: Literal["low", "medium", "high"]
    activeScopeRefs: list[Text] = []
    timestamp: Stamp
    revisitTrigger: Text
    tags: list[Text] = []
    relatedIssues: list[Annotated[int, Field(ge=1, lt=2**53)]] = []
    supersedes: list[Text] = []


def checked(fields: Object) -> Object:
    """The record with its keys in order and its empty values left out. Raises `Unreadable` if it is not valid."""
    try:
        record = _Decision.model_validate_json(exact_json.dumps(_in_full(fields)))
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise Unreadable("; ".join(causes)) from None
    return {key: value for key, value in record.model_dump(exclude_none=True).items() if value}


def _in_full(fields: Object) -> Object:
    """The rule and each alternative may be given as a plain string, which stands for an object with one key."""
    full = dict(fields)
    if isinstance(rule := fields.get("governingRule"), str):
        full["governingRule"] = {"description": rule}
    if isinstance(options := fields.get("alternativesConsidered"), list):
        full["alternativesConsidered"] = [{"option": each} if isinstance(each, str) else each for each in options]
    return full
