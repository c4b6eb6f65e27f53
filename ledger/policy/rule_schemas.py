"""What the policy's rules about issues, changes and capacity may hold. They stay as they were written."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from xledger.ledger.times import duration

Name = Annotated[str, Field(pattern=r"\S")]
Names = Annotated[list[Name], Field(min_length=1)]
_Count = Annotated[int, Field(ge=0, le=10**6)]


class _Rule(BaseModel):
    """A misspelt key would make a rule match more than was meant, so none is allowed."""

    model_config = ConfigDict(extra="forbid", alias_generator=lambda name: name.strip("_").replace("_", "-"))


class _Noted(_Rule):
    model_config = ConfigDict(extra="allow")


def _require_one(rule: BaseModel, *keys: str) -> None:
    if sum(bool(getattr(rule, key)) for key in keys) != 1:
        raise ValueError(f"it needs exactly one of {', '.join(key.replace('_', '-') for key in keys)}")


def require_unique(ids: Iterable[str]) -> None:
    if twice := [name for name, count in Counter(ids).items() if count > 1]:
        raise ValueError(f"the id {twice[0]} is there twice")


class _AnyOf(_Rule):
    any_of: Names


class _Labels(_Rule):
    any_of: Names | None = None
    all_of: Names | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        _require_one(self, "any_of", "all_of")
        return self


class _Age(_Rule):
    gt: _Count


class _Match(_Rule):
    labels: _Labels | None = None
    body_text: _AnyOf | None = None
    state: Literal["open", "closed"] | None = None
    age_days: _Age | None = None

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not any(vars(self).values()):
            raise ValueError("it needs something to match")
        return self


class _MatchOfChange(_Match):
    paths: _AnyOf | None = None


class JudgmentGate(_Noted):
    id: Name
    class_: Literal["mechanical", "declared"]
    tier: Literal["auto", "review", "block"]
    reason: Name
    match: _MatchOfChange
    requiredHumanReviewers: _Count = 1


class Classification(_Noted):
    rule: Annotated[str, AfterValidator(lambda name: _not_built_in(name))] | None = None
    match: _Match
    action: Literal["accept", "defer", "archive", "escalate"]
    reason: Name
    resume_on: Name | None = None


def _not_built_in(name: str) -> str:
    if name.startswith("universal:"):
        raise ValueError("only a built-in rule's name starts with universal:")
    return name


class _Watched(_Noted):
    n: Annotated[int, Field(gt=0)]


class Subscription(_Noted):
    rule: Literal[
        "all-open",
        "labels",
        "milestone",
        "opened-since",
        "updated-since",
        "referenced-by-vbrief",
        "sliced-from",
        "explicit-watch",
    ]
    any_of: Names | None = None
    all_of: Names | None = None
    name: Name | None = None
    is_open: bool = False
    duration: str = ""
    scope: Literal["any", "active", "any-umbrella-in-cache"] = "any"
    issues: list[_Watched] = []

    @model_validator(mode="after")
    def _has_its_keys(self) -> Self:
        if self.rule == "labels":
            _require_one(self, "any_of", "all_of")
        elif self.rule == "milestone":
            _require_one(self, "name", "any_of", "is_open")
        elif self.rule == "explicit-watch":
            _require_one(self, "issues")
        elif self.rule.endswith("-since") and duration(self.duration) is None:
            raise ValueError("it needs a duration, such as 30d")
        return self


class Ignore(_Noted):
    label: Name | None = None
    milestone: Name | None = None
    rule: Literal["author"] | None = None
    any_of: Names | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        _require_one(self, "label", "milestone", "any_of" if self.rule else "rule")
        return self


class _BucketMatch(_Rule):
    labels: _AnyOf


class _Bucket(_Noted):
    id: Name
    target: Annotated[float, Field(ge=0, le=1)]
    match: _BucketMatch | None = None


class Capacity(_Noted):
    """With no buckets it sets no targets, and only names the bucket that completed work is stamped with."""

    defaultBucket: str | None
    window: Annotated[int, Field(gt=0, le=10**5)] | None
    buckets: list[_Bucket]
    unit: Literal["vbrief-count", "cost"]
    enforcement: Literal["advise", "enforce"]
    minSampleSize: _Count
    defaultEpicEstimate: Annotated[float, Field(ge=0, le=10**6)]
    epicStalenessDays: _Count

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        ids = [each.id for each in self.buckets]
        require_unique(ids)
        if bool(ids) != bool(self.window):
            raise ValueError("it needs both window and buckets")
        if ids and abs(sum(each.target for each in self.buckets) - 1) > 1e-6:
            raise ValueError("the targets must add up to 1")
        if ids and self.defaultBucket not in (None, *ids):
            raise ValueError(f"defaultBucket must be one of {', '.join(ids)}")
        return self


def _gates_differ(gates: list[JudgmentGate]) -> list[JudgmentGate]:
    require_unique(each.id for each in gates)
    return gates


TYPES: dict[str, Any] = {
    "judgmentGates": Annotated[list[JudgmentGate], AfterValidator(_gates_differ)],
    "capacityAllocation": Capacity,
    "triageScope": list[Subscription],
    "triageScopeIgnores": list[Ignore],
    "triageAutoClassify": list[Classification],
}
