"""Reading the files that Directive keeps under `.deft/`, to adopt them. Unknown keys are kept."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from xledger.ledger.formats.exact_json import Object, Unreadable, normal
from xledger.ledger.formats.issues import REPO
from xledger.ledger.formats.models import Count, Text, cause_of
from xledger.ledger.times import instant


def _instant(value: str) -> str:
    if instant(value) is None:
        raise ValueError("it is not an ISO time")
    return value


Stamp = Annotated[str, AfterValidator(_instant)]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]


class _Extensible(BaseModel):
    """Keeps the keys that it does not know."""

    model_config = ConfigDict(extra="allow")


class _File(_Extensible):
    schemaVersion: Literal[1] = 1


class _Participant(_Extensible):
    """The keys that a lease's owner and its members have in common."""

    worktree_path: Text
    host: str = "none"
    address: str = "none"
    join_protocol: str = "none"


class _Membership(_Participant):
    owner_session_id: Text
    child_session_id: Text
    role: Text
    expires_at: Stamp


class _Lease(_File, _Participant):
    session_id: Text
    intent: str = "mutation"
    claimed_at: Stamp
    heartbeat_at: Stamp
    retain_capable: bool = False
    grants: list[_Membership] = []


class _Step(_Extensible):
    ok: bool
    ts: Stamp
    message: str = ""


class _Ritual(_File):
    contract: str = "diagnostic-only"
    session_id: Text
    git_head: Text
    worktree_path: Text
    started_at: Stamp
    quick_steps: dict[str, _Step] = {}
    gated_steps: dict[str, _Step] = {}


class _Generation(_File):
    generation: Count
    contentVersion: str
    surfaces: dict[str, str]


class _Bind(_File):
    boundGeneration: Count
    contentVersion: str
    surfaces: dict[str, str]
    sessionId: str | None = None


class _GrantScope(_Extensible):
    planRef: str | None = None
    repo: str | None = None
    branch: str | None = None
    worktree: str | None = None
    surfaces: list[str] = []
    operations: list[str] = []
    storyIds: list[str] = []
    issueIds: list[Count] = []
    cohortId: str | None = None
    contentDigest: str | None = None


class _Semantics(_Extensible):
    expiresAt: Stamp | None = None
    singleUse: bool = False
    usedAt: str | None = None
    revokedAt: str | None = None


class _Grant(_File):
    id: Id
    origin: dict[str, Any]
    scope: _GrantScope
    semantics: _Semantics = _Semantics()


class _Lock(_Extensible):
    active: bool
    campaignId: Text
    startedBy: dict[str, Any]


class _Uat(_File):
    uat: _Lock | None = None
    activeGrantIds: list[str] = []


class _Escalation(_File):
    id: Id
    agentId: str = Field("agent", validation_alias=AliasChoices("agentId", "agent_id"))
    type: Literal["cmd_approval", "design_decision", "approval", "resource", "question", "external"]
    title: Text
    body: str = ""
    contextRefs: list[str] = Field([], validation_alias=AliasChoices("contextRefs", "context_refs"))
    createdAt: Stamp = Field(validation_alias=AliasChoices("createdAt", "created_at"))
    slaHours: Count | float = Field(4, validation_alias=AliasChoices("slaHours", "sla_hours"))
    status: Literal["open", "resolved"] = "open"
    dangerous: bool = False
    resolution: dict[str, Any] | None = None


class _Entry(_Extensible):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Text
    kind: Literal["pr", "issue", "story", "task", "phase", "checklist", "review"]
    title: str | None = Field(None, exclude_if=lambda value: value is None)
    issue: Count | None = Field(None, exclude_if=lambda value: value is None)
    status: Literal["pending", "completed", "skipped"] = "pending"


class _Sequence(_Extensible):
    sequence_id: Text = "plan"
    sequence_kind: Literal["delivery", "review", "implementation", "swarm", "triage", "cohort", "checklist"] = (
        "delivery"
    )
    entries: Annotated[list[_Entry], Field(min_length=1)]
    current_index: Count = 0
    batching_allowed: bool = False
    continuation_past_final: bool = False
    exhausted: bool = False
    authorized_by: str = ""

    @model_validator(mode="after")
    def _within_the_entries(self) -> "_Sequence":
        if self.current_index >= len(self.entries):
            raise ValueError("current_index is past the last entry")
        return self


class _Candidate(_Extensible):
    decision_id: Text
    timestamp: Stamp
    repo: Annotated[str, Field(pattern=f"^{REPO}$")]
    issue_number: Annotated[int, Field(ge=1, lt=2**53)]
    decision: Literal["accept", "reject", "defer", "needs-ac", "mark-duplicate", "reset", "resume-eligible"]
    actor: str | None = None


_MODELS: dict[str, type[BaseModel]] = {
    "lease": _Lease,
    "ritual": _Ritual,
    "generation": _Generation,
    "bind": _Bind,
    "grant": _Grant,
    "uat": _Uat,
    "escalation": _Escalation,
    "sequence": _Sequence,
    "candidate": _Candidate,
}


def read(kind: str, text: str) -> Object:
    """The state in a file of this kind, with defaults for the keys that it leaves out."""
    try:
        return _MODELS[kind].model_validate_json(normal(text)).model_dump()
    except ValidationError as error:
        raise Unreadable(cause_of(error)) from None
