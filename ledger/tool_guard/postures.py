"""What an agent has declared itself to be doing. Only structural markers count, never the words of a prompt."""

from collections.abc import Mapping
from typing import NamedTuple

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import matches_any

ASSIST = ("assist", "research", "research-notes", "scratch", "ephemeral", "docs")
READ_ONLY = ("read-only", "readonly", "read_only")
SCRATCH = ("/.deft-scratch", "/temp")
PROPOSED = ("/xbrief/proposed", "/vbrief/proposed")

_REQUIREMENTS = ("/docs", "/specs", "/README.md", *PROPOSED)
_INSTRUCTIONS = ("agents.md", "claude.md", "main.md", "skill.md", "contracts")
_EPHEMERAL_ROLES = {"ephemeral", "docs", "assist"}
_IMPLEMENTING_VERBS = ("build", "ship", "ship-hotfix", "swarm", "implement")


class Stance(NamedTuple):
    read_only: bool
    assist: bool
    declared: str
    """DEFT_SESSION_POSTURE, which outranks the posture of the lease."""
    slash_verb: str


def stance(environment: Mapping[str, str], call: Object) -> Stance:
    declared = environment.get("DEFT_SESSION_POSTURE", "").strip().lower()
    postures = {declared, *_markers(call, "posture", "session_posture")}
    capabilities = postures | _markers(call, "capability_mode", "default_capability_mode")
    roles = _markers(call, "worker_role", "subagent_type", "agent_type")
    return Stance(
        environment.get("DEFT_HOOK_READ_ONLY") == "1" or not capabilities.isdisjoint(READ_ONLY),
        environment.get("DEFT_HOOK_ASSIST") == "1" or not postures.isdisjoint(ASSIST) or bool(roles & _EPHEMERAL_ROLES),
        declared,
        environment.get("DEFT_SESSION_SLASH_VERB", "").strip(),
    )


def spawn_posture(given: Object, parent: Stance) -> str:
    """`explore`, `ephemeral` or `implement`. Unmarked means implement, and an implement marker always wins."""
    roles = _markers(given, "subagent_type", "worker_role")
    if "leaf-implementation" in roles or "merge-ready" in _markers(given, "drive-to", "drive_to"):
        return "implement"
    if roles & {"explore", "plan"}:
        return "explore"
    return "ephemeral" if roles & _EPHEMERAL_ROLES or parent.assist else "implement"


def require_not_read_only(current: Stance) -> None:
    if current.read_only:
        fix = "Keep to reading and to explore subagents, or ask the operator for a session that may write."
        raise Refusal("read-only", "This session is read-only.", fix)


def require_within_ceiling(current: Stance) -> None:
    """A session that a slash command began may do only what that command is for."""
    stem = current.slash_verb.lower().lstrip("/").partition(" ")[0].rpartition(":")[2]
    if stem and stem not in _IMPLEMENTING_VERBS:
        message = f"This session was begun by {current.slash_verb}, which does not authorise implementation."
        raise Refusal("intent-ceiling", message, "File what you found, and leave the change to a /build session.")


def require_requirements(path: str | None) -> None:
    if path is None or not matches_any(path, _REQUIREMENTS) or matches_any(path.lower(), _INSTRUCTIONS):
        message = (
            f"A requirements session writes only docs/, specs/, README.md and proposed briefs, not {path or 'that'}."
        )
        raise Refusal("requirements-only", message, command("session:start", "--posture=mutation"))


def _markers(source: Object, *keys: str) -> set[str]:
    return {source[key].strip().lower() for key in keys if isinstance(source.get(key), str)}
