"""The policy block of the project definition."""

import json
from typing import Any, NamedTuple

from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.formats.xbrief import Brief

KEY = "x-directive/policy"
LEGACY_KEY = "policy"
CHANGE_LOG = "meta/policy-changes.log"

DEFAULTS: Object = {
    "wipCap": 20,
    "allowDirectCommitsToMaster": False,
    "deliveryBranch": None,
    "eventFiles": True,
    "hubProject": None,
    "allowedSigners": None,
    "sessionRitualStalenessHours": 8,
    "requireHumanMerge": False,
    "autoDeployOnMerge": False,
    "requireReview": False,
    "remediationBreaker": False,
    "requireMilestoneAuthorization": False,
    "acceptanceTimeoutSeconds": 600,
    "drive": {"build": None, "review": None, "fix": None, "max": 5, "timeoutSeconds": 3600},
    "projectInvariants": [],
    "roadmapFolder": "agents/roadmaps",
    "runtimeAuthority": {
        "enabled": False,
        "allowPaths": [],
        "denyPaths": [],
        "scopes": {"edits": True, "push": False, "merge": False},
    },
    "hostHooks": {"claude": True, "cursor": True, "codex": True, "grok": True},
    "freshnessSurfaces": {
        "payload": ["AGENTS.md", "CLAUDE.md", ".deft/core"],
        "skills": ["skills", ".agents/skills", ".claude/skills", ".cursor/rules"],
        "templates": ["templates"],
        "docs": ["docs"],
    },
    "capacityAllocation": {"defaultBucket": None},
    "triageScope": [{"rule": "all-open"}],
    "triageScopeIgnores": [],
    "triageRankingLabels": [],
    "triageAutoClassify": [],
    "valueFeedback": {"enabled": False},
    "operatorNotify": {"enabled": False},
    "swarmSubagentBackend": None,
}
GATES = ("requireReview", "remediationBreaker", "requireMilestoneAuthorization", "requireHumanMerge")
"""A typing error in one of these must not open it."""


class Setting(NamedTuple):
    current: Any
    source: str
    """`typed`, `legacy`, `default` or `default-on-error`."""
    problem: str | None = None


def settings(definition: Brief | None) -> dict[str, Setting]:
    """The bare `plan.policy` counts only where the namespaced block is absent. They are never merged."""
    plan = definition.plan if definition else {}
    block, source = (object_of(plan[KEY]), "typed") if KEY in plan else (object_of(plan.get(LEGACY_KEY)), "legacy")
    found = {name: Setting(default, "default") for name, default in DEFAULTS.items()}
    for name in DEFAULTS.keys() & block.keys():
        from xledger.ledger.policy.schema import checked

        try:
            found[name] = Setting(checked(name, block[name]), source)
        except ValueError as error:
            value, told = (True, "It counts as") if name in GATES else (DEFAULTS[name], "Its default applies")
            problem = f"In PROJECT-DEFINITION, policy {error}. {told}: {json.dumps(value)}"
            found[name] = Setting(value, "default-on-error", problem)
    if found["requireHumanMerge"].source == "default":
        found["requireHumanMerge"] = found["requireHumanMerge"]._replace(current=found["autoDeployOnMerge"].current)
    return found
