"""A session's posture: what it says it is there to do. Only variables and named fields count, never a prompt."""

from collections.abc import Mapping

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import matches_any
from xledger.ledger.named_tuple import NamedTuple

ASSIST = ("assist", "research", "research-notes", "scratch", "ephemeral", "docs")
READ_ONLY = ("read-only", "readonly", "read_only")
SCRATCH = ("/.deft-scratch", "/temp")
SIGNS_OF_LIFE = ("/.deft-scratch/subagent-status", "/.deft-scratch/subagent-steer/*.ack.json*")
"""A worker's heartbeat and its answer to a steer. They matter most when it may write nothing else."""
PROPOSED = ("/xbrief/proposed", "/vbrief/proposed")

_REQUIREMENTS_PATHS = ("/docs", "/specs", "/README.md", *PROPOSED)
_INSTRUCTION_FILES = ("agents.md", "claude.md", "main.md", "skill.md", "contracts")
_EPHEMERAL_ROLES = {"ephemeral", "docs", "assist"}
_EXPLORING_ROLES = {
    *("explore", "plan", "claude-code-guide", "explorer", "code-review", "research"),
    *("codebase_investigator", "cli_help"),
}
"""As the hosts name their own subagents that only read."""
_IMPLEMENTING_VERBS = ("build", "ship", "ship-hotfix", "swarm", "implement")


class Stance(NamedTuple):
    """All that the environment and the host's call say about the session's posture."""

    read_only: bool
    assist: bool
    """Whether it is there to research or take notes, and so may write to the scratch folders."""
    declared: str
    """DEFT_SESSION_POSTURE, which outranks the posture of the lease."""
    slash_verb: str
    """The slash command that began the session, such as `/build`, if one did."""
    is_planning: bool = False
    """Whether the host is in its plan mode, in which subagents only read."""


def stance(environment: Mapping[str, str], call: Object) -> Stance:
    declared = environment.get("DEFT_SESSION_POSTURE", "").strip().lower()
    postures = {declared, *_markers(call, "posture", "session_posture")}
    capabilities = postures | _markers(call, "capability_mode", "default_capability_mode")
    roles = _markers(call, "worker_role", "subagent_type", "agent_type")
    read_only = environment.get("DEFT_HOOK_READ_ONLY") == "1" or not capabilities.isdisjoint(READ_ONLY)
    is_marked_assist = not postures.isdisjoint(ASSIST) or not roles.isdisjoint(_EPHEMERAL_ROLES)
    assist = environment.get("DEFT_HOOK_ASSIST") == "1" or is_marked_assist
    slash_verb = environment.get("DEFT_SESSION_SLASH_VERB", "").strip()
    return Stance(read_only, assist, declared, slash_verb, is_planning=call.get("permission_mode") == "plan")


def spawn_posture(tool_input: Object, parent: Stance) -> str:
    """A subagent's posture: `explore`, `ephemeral` or `implement`. The last is the default, and outranks the others."""
    roles = _markers(tool_input, "subagent_type", "worker_role", "agent_type", "agent_name")
    if "leaf-implementation" in roles or "merge-ready" in _markers(tool_input, "drive-to", "drive_to"):
        return "implement"
    if roles & _EXPLORING_ROLES or parent.is_planning:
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


def require_may_implement(current: Stance) -> None:
    require_not_read_only(current)
    require_within_ceiling(current)


def require_requirements_path(path: str | None) -> None:
    if path is None or not matches_any(path, _REQUIREMENTS_PATHS) or matches_any(path.lower(), _INSTRUCTION_FILES):
        message = (
            f"A requirements session writes only docs/, specs/, README.md and proposed briefs, not {path or 'that'}."
        )
        raise Refusal("requirements-only", message, command("session:start", "--posture=mutation"))


def _markers(source: Object, *keys: str) -> set[str]:
    """The text under each of these keys, in lower case."""
    return {source[key].strip().lower() for key in keys if isinstance(source.get(key), str)}
