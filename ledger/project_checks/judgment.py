"""Judgment gates: the kinds of change that need a person's sign-off, and whether a change is of one."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import touched
from xledger.ledger.issue_rules.predicates import all_hold, among
from xledger.ledger.named_tuple import NamedTuple

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy

_BUILT_IN = {
    "secrets-and-credentials": (
        "It touches secrets or credentials.",
        "secrets .env .env.* *.pem *.key *.p12 *.pfx *.jks *.keystore id_rsa id_ed25519"
        " credentials credentials.json .npmrc .pypirc",
    ),
    "production-infrastructure": (
        "It touches how the product is built or deployed.",
        "*.tf *.tfvars infra Dockerfile Dockerfile.* *.Dockerfile docker-compose*.y*ml compose.y*ml"
        " k8s kubernetes helm **/.github/workflows",
    ),
    "agents-md-and-skills": ("It changes what agents are told.", "AGENTS.md skills"),
    "installer-and-bootstrap": ("It touches an installer.", "install.sh install.ps1 installer bootstrap bootstrap.*"),
}


class JudgmentGate(NamedTuple):
    id: str
    kind: str
    """Directive's `class`: `mechanical` or `declared`."""
    tier: str
    source: str
    reason: str
    match: Object
    reviewers: int


class Match(NamedTuple):
    gate: JudgmentGate
    paths: list[str]
    labels: list[str]
    scope: str
    """A digest of what matched. It leaves out what the files hold."""


def gates_of(policy: "Policy") -> list[JudgmentGate]:
    """A gate of the project's replaces a built-in one of the same id."""
    found = {
        name: JudgmentGate(name, "mechanical", "block", "universal", reason, {"paths": {"any-of": paths.split()}}, 1)
        for name, (reason, paths) in _BUILT_IN.items()
    }
    for each in policy["judgmentGates"]:
        stated = each["class"], each["tier"], "consumer", each["reason"], each["match"]
        found[each["id"]] = JudgmentGate(each["id"], *stated, max(1, each.get("requiredHumanReviewers", 1)))
    return [each for each in found.values() if each.id not in policy["judgmentGatesDisabled"]]


def matching(gates: Sequence[JudgmentGate], paths: Sequence[str], issue: Object, now: datetime) -> Iterator[Match]:
    """`issue` has the labels, the body, the state and the last update of what the change is for."""
    for gate in gates:
        wanted, labels = gate.match.get("paths"), gate.match.get("labels") or {}
        hit = sorted(touched(paths, wanted["any-of"])) if wanted else []
        if (hit or not wanted) and all_hold(gate.match, issue, now):
            named = sorted(among(issue["labels"], labels.get("any-of") or labels.get("all-of") or ()))
            told = {
                "paths": hit,
                "labels": named,
                "body-text": issue["body"],
                "state": issue["state"],
                "age-days": issue["updated_at"],
            }
            yield Match(gate, hit, named, digest_of({key: told[key] for key in gate.match if gate.match[key]}))


def digest_of(value: object) -> str:
    """It is the same for the same data, whatever the order of its keys."""
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
