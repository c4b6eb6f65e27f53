"""What each policy field may hold. This is kept apart from the defaults, because pydantic is slow to import."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.models import cause_of
from xledger.ledger.formats.paths import is_safe
from xledger.ledger.policy import invariant_list, rule_schemas
from xledger.ledger.policy.defaults import DEFAULTS, FAIL_CLOSED

Seconds = Annotated[int, Field(gt=0, le=10**6)]


class _Block(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Hotfix(_Block):
    maxLines: Annotated[int, Field(ge=0, le=10**9)]
    maxFiles: Annotated[int, Field(ge=0, le=10**9)]
    forbiddenPathGlobs: list[str]


class _Scopes(_Block):
    edits: bool
    push: bool
    merge: bool


class _Authority(_Block):
    enabled: bool
    allowPaths: list[str]
    denyPaths: list[str]
    scopes: _Scopes


class _Drive(_Block):
    agent: str | None
    build: str | None
    review: str | None
    fix: str | None
    max: Annotated[int, Field(gt=0, le=1000)]
    timeoutSeconds: Seconds


_Price = Annotated[float, Field(ge=0, le=10**9)] | None


class _Prices(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt kind would otherwise go unpriced in silence

    input: _Price = None
    output: _Price = None
    cacheRead: _Price = None
    cacheWrite: _Price = None


def _folder(path: str) -> str:
    folder = path.removeprefix("./").rstrip("/")
    if not all(map(is_safe, folder.split("/"))):
        raise ValueError("it must be a folder in the project, with no hidden part")
    return folder


def _invariants(entries: list[Any]) -> list[Any]:
    invariant_list.parse(entries)
    return entries


_TYPES: dict[str, Any] = {
    **dict.fromkeys(FAIL_CLOSED, bool),
    "acceptanceTimeoutSeconds": Seconds,
    "drive": _Drive,
    "roadmapFolder": Annotated[str, AfterValidator(_folder)],
    "projectInvariants": Annotated[list[str | dict[str, Any]], AfterValidator(_invariants)],
    "wipCap": Annotated[int, Field(ge=0, lt=2**53)],
    "staleAfterDays": Annotated[int, Field(gt=0, le=10**6)],
    "sessionRitualStalenessHours": Annotated[int, Field(gt=0, lt=2**53)],
    **dict.fromkeys(("allowDirectCommitsToMaster", "autoDeployOnMerge", "eventFiles"), bool),
    **dict.fromkeys(("deliveryBranch", "hubProject", "allowedSigners", "swarmSubagentBackend"), str | None),
    "baseBranch": str | None,
    "syncMaxFiles": Annotated[int, Field(gt=0, le=10**9)] | None,
    "mergeMethod": Literal["squash", "merge", "rebase"],
    "runtimeAuthority": _Authority,
    "hostHooks": dict[str, bool],
    "tokenPrices": dict[str, _Prices],
    "freshnessSurfaces": dict[str, list[str]],
    **dict.fromkeys(("triageRankingLabels", "judgmentGatesDisabled"), list[str]),
    "triageHoldMarkers": list[rule_schemas.Name] | None,
    "hotfixCriteria": _Hotfix,
    "hostSlashCommands": dict[Literal["claude", "cursor", "codex", "grok"], bool],
    **dict.fromkeys(("valueFeedback", "operatorNotify", "stalenessTickler"), dict[str, Any] | bool),
    **rule_schemas.TYPES,
}


def checked(name: str, value: object) -> Any:
    """The value as plain JSON data, with a default for each part that it leaves out. Raises ValueError if invalid."""
    adapter = TypeAdapter(_TYPES[name])
    try:
        valid = adapter.validate_json(exact_json.dumps(_with_defaults(DEFAULTS[name], value)), strict=True)
    except ValidationError as error:
        raise ValueError(cause_of(error, name)) from None
    return adapter.dump_python(valid, mode="json", by_alias=True, exclude_unset=name in rule_schemas.TYPES)


def _with_defaults(default: object, value: object) -> object:
    if isinstance(default, dict) and isinstance(value, dict):
        return default | {key: _with_defaults(default.get(key), each) for key, each in value.items()}
    return value
