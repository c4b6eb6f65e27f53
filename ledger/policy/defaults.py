"""The value of each policy field that a project does not set."""

from xledger.ledger.formats.exact_json import Object

DEFAULTS: Object = {
    "wipCap": 20,
    "allowDirectCommitsToMaster": False,
    "deliveryBranch": None,
    "baseBranch": None,
    "syncMaxFiles": None,
    "mergeMethod": "squash",
    "eventFiles": True,
    "hubProject": None,
    "allowedSigners": None,
    "sessionRitualStalenessHours": 8,
    "staleAfterDays": 7,
    "requireHumanMerge": False,
    "autoDeployOnMerge": False,
    "requireReview": False,
    "requireObservedEvidence": False,
    "requireAcceptanceRun": False,
    "requireCriteria": False,
    "requireIndependentReview": False,
    "requirePersonToWeakenCriteria": False,
    "requirePersonToWeakenPolicy": False,
    "requirePersonToWaive": False,
    "remediationBreaker": False,
    "requireMilestoneAuthorization": False,
    "acceptanceTimeoutSeconds": 600,
    "drive": {"agent": None, "build": None, "review": None, "fix": None, "max": 5, "timeoutSeconds": 3600},
    "projectInvariants": [],
    "judgmentGates": [],
    "judgmentGatesDisabled": [],
    "hotfixCriteria": {"maxLines": 10, "maxFiles": 2, "forbiddenPathGlobs": []},
    "enforceProjectGates": False,
    "requireProjectMemory": False,
    "roadmapFolder": "agents/roadmaps",
    "runtimeAuthority": {
        "enabled": False,
        "allowPaths": [],
        "denyPaths": [],
        "scopes": {"edits": True, "push": False, "merge": False},
    },
    "hostHooks": {"claude": True, "cursor": True, "codex": True, "grok": True, "copilot": True, "gemini": True},
    "tokenPrices": {},
    "freshnessSurfaces": {
        "payload": ["AGENTS.md", "CLAUDE.md", ".deft/core"],
        "skills": ["skills", ".agents/skills", ".claude/skills", ".cursor/rules"],
        "templates": ["templates"],
        "docs": ["docs"],
    },
    "capacityAllocation": {
        "defaultBucket": None,
        "window": None,
        "buckets": [],
        "unit": "vbrief-count",
        "enforcement": "advise",
        "minSampleSize": 20,
        "defaultEpicEstimate": 3,
        "epicStalenessDays": 30,
    },
    "triageScope": [{"rule": "all-open"}],
    "triageScopeIgnores": [],
    "triageRankingLabels": [],
    "triageAutoClassify": [],
    "triageHoldMarkers": None,
    "hostSlashCommands": {"claude": True, "cursor": True, "codex": True, "grok": True},
    "stalenessTickler": {"enabled": False},
    "valueFeedback": {"enabled": False},
    "operatorNotify": {"enabled": False},
    "swarmSubagentBackend": None,
}
ASKING_FOR_REVIEW = ("requireReview", "requireIndependentReview")
"""With either of these fields on, a completion needs a review."""
STRICT = (
    *("requireObservedEvidence", "requireAcceptanceRun", "requireCriteria", "requireReview"),
    *("requireIndependentReview", "requirePersonToWeakenCriteria", "requirePersonToWeakenPolicy"),
    "requirePersonToWaive",
)
"""The fields that the preset `strict` turns on."""
FAIL_CLOSED = (
    *(*STRICT, "remediationBreaker", "requireMilestoneAuthorization", "requireHumanMerge"),
    *("enforceProjectGates", "requireProjectMemory"),
)
"""The fields that turn a gate on. An invalid value in one counts as `true`, so that a typing error opens no gate."""
NO_EFFECT = {
    "hostSlashCommands": "xledger installs no slash commands, since Directive's only point to its own prose",
    "stalenessTickler": "xledger never offers to upgrade itself",
    "valueFeedback": "value:show needs no opt-in, and nothing leaves this machine",
    "operatorNotify": "xledger sends no notifications; attention and serve show what needs a person",
}
"""Directive's fields that are kept and not acted on, each with the reason."""
