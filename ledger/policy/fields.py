"""The type of each policy field, under the name that it has in the project definition.

`defaults.py` has the values, and `schema.py` checks what users write. Only type checking imports this module.
"""

from typing import Any, TypedDict


class DrivePolicy(TypedDict):
    agent: str | None
    build: str | None
    review: str | None
    fix: str | None
    max: int
    timeoutSeconds: int


class RuntimeAuthority(TypedDict):
    enabled: bool
    allowPaths: list[str]
    denyPaths: list[str]
    scopes: dict[str, bool]


class CapacityAllocation(TypedDict):
    defaultBucket: str | None
    window: int | None
    buckets: list[dict[str, Any]]
    unit: str
    enforcement: str
    minSampleSize: int
    defaultEpicEstimate: float
    epicStalenessDays: int


class HotfixCriteria(TypedDict):
    maxLines: int
    maxFiles: int
    forbiddenPathGlobs: list[str]


class Policy(TypedDict):
    wipCap: int
    allowDirectCommitsToMaster: bool
    deliveryBranch: str | None
    baseBranch: str | None
    syncMaxFiles: int | None
    mergeMethod: str
    eventFiles: bool
    hubProject: str | None
    allowedSigners: str | None
    sessionRitualStalenessHours: int
    staleAfterDays: int
    requireHumanMerge: bool
    autoDeployOnMerge: bool
    requireReview: bool
    requireObservedEvidence: bool
    requireAcceptanceRun: bool
    requireCriteria: bool
    requireIndependentReview: bool
    requirePersonToWeakenCriteria: bool
    requirePersonToWeakenPolicy: bool
    requirePersonToWaive: bool
    remediationBreaker: bool
    requireMilestoneAuthorization: bool
    acceptanceTimeoutSeconds: int
    drive: DrivePolicy
    projectInvariants: list[str | dict[str, Any]]
    judgmentGates: list[dict[str, Any]]
    judgmentGatesDisabled: list[str]
    hotfixCriteria: HotfixCriteria
    enforceProjectGates: bool
    requireProjectMemory: bool
    roadmapFolder: str
    runtimeAuthority: RuntimeAuthority
    hostHooks: dict[str, bool]
    tokenPrices: dict[str, dict[str, float | None]]
    freshnessSurfaces: dict[str, list[str]]
    capacityAllocation: CapacityAllocation
    triageScope: list[Any]
    triageScopeIgnores: list[Any]
    triageRankingLabels: list[str]
    triageAutoClassify: list[Any]
    triageHoldMarkers: list[str] | None
    hostSlashCommands: dict[str, bool]
    stalenessTickler: dict[str, Any] | bool
    valueFeedback: dict[str, Any] | bool
    operatorNotify: dict[str, Any] | bool
    swarmSubagentBackend: str | None
