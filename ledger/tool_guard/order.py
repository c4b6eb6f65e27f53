"""Which gates a tool call's actions meet, and in which order. `postures.py` and `fence.py` say what each checks."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import matches_any, touches_any
from xledger.ledger.lease import gate
from xledger.ledger.ritual.gate import Lapse
from xledger.ledger.tool_guard import fence, postures
from xledger.ledger.tool_guard.actions import ToolAction

if TYPE_CHECKING:  # making a protocol class takes time that every tool call would pay
    from xledger.ledger.policy.fields import Policy

    class Facts(Protocol):
        """All that the gates ask about. A method loads its fact only when a gate asks for it."""

        session: str
        now: datetime
        stance: postures.Stance
        lease: gate.Lease | None
        bot_merge_override: bool
        """Whether DEFT_ALLOW_BOT_MERGE lets an agent merge, whatever the policy says."""

        @property
        def policy(self) -> Policy: ...

        def runtime_authority(self) -> Object:
            """That field of the policy. It refuses if the field is mistyped, since its default allows everything."""

        def ritual_lapse(self) -> Lapse | None: ...
        def running_scopes(self) -> Iterable[fence.Running]: ...
        def why_stopped(self, scope: fence.Running) -> Refusal | None: ...
        def is_ignored_by_git(self, path: str) -> bool: ...

        def held_elsewhere(self) -> list[str]:
            """The running scopes that the session could take over from another worktree."""


def decide(actions: Iterable[ToolAction], tool_input: Object, facts: "Facts") -> list[ToolAction]:
    """Raise the first refusal, or return the actions that would also need a grant during user acceptance testing.

    Grants are left to the caller, to be asked last, so that a call which is denied anyway spends none.
    """
    need_grants = []
    for action in actions:
        if action.kind == "write":
            need_grants += _decide_write(action, facts)
        elif action.kind in ("spawn", "dispatch"):
            _require_spawn(postures.spawn_posture(tool_input, facts.stance), facts, works_here=action.kind == "spawn")
        else:
            by_a_person_only = facts.policy["requireHumanMerge"] and not facts.bot_merge_override
            require_operation(action.kind, facts.stance, facts.runtime_authority(), by_a_person_only=by_a_person_only)
            need_grants.append(action)
    return need_grants


def _decide_write(write: ToolAction, facts: "Facts") -> list[ToolAction]:
    path = write.exact_path
    postures.require_not_read_only(facts.stance)
    fence.require_not_the_ledger(write.path)
    if _is_in(path, postures.SIGNS_OF_LIFE):
        return []
    gate.require_admitted(facts.lease, facts.session, facts.now)
    if facts.stance.assist and _is_in(path, postures.SCRATCH):
        return []
    try:
        _require_work(write, facts)
    except Refusal:
        if not _is_byproduct(write, facts):  # asked last, since it may run git
            raise
    fence.require_path(facts.runtime_authority(), path)
    return [] if _is_in(path, fence.UAT_EXEMPT) else [ToolAction("edit", path)]


def _require_work(write: ToolAction, facts: "Facts") -> None:
    """The write must be part of the work that the session is there to do."""
    if _is_requirements_session(facts):
        postures.require_requirements_path(write.exact_path)
        return
    _require_ritual(facts)
    if not _is_in(write.exact_path, postures.PROPOSED):
        postures.require_within_ceiling(facts.stance)
        fence.require_scope(facts.running_scopes(), write, facts.why_stopped, facts.held_elsewhere)


def _is_byproduct(write: ToolAction, facts: "Facts") -> bool:
    """Build output, logs and caches, which a shell command makes or clears, never become part of a change."""
    if not (write.by_shell and write.path) or _is_in(write.path.lower(), fence.SETTINGS):
        return False
    if any(touches_any(write.path, scope.fence.deny) for scope in facts.running_scopes()):
        return False
    return _is_in(write.path, fence.CACHES) or facts.is_ignored_by_git(write.path)


def _require_spawn(posture: str, facts: "Facts", *, works_here: bool) -> None:
    if posture != "explore":
        postures.require_not_read_only(facts.stance)
    if posture == "implement":
        gate.require_admitted(facts.lease if works_here else None, facts.session, facts.now)
        _require_ritual(facts)
        postures.require_within_ceiling(facts.stance)
        fence.require_scope(facts.running_scopes(), None, facts.why_stopped, facts.held_elsewhere)


def require_operation(operation: str, stance: postures.Stance, authority: Object, *, by_a_person_only: bool) -> None:
    """The gates on a push, a pull request or a merge. The verbs that do those ask here too."""
    postures.require_may_implement(stance)
    fence.require_operation(authority, operation)
    if operation == "merge" and by_a_person_only:
        fix = "Leave the pull request for a person to merge."
        raise Refusal("human-merge", "Policy requires a person to merge.", fix)


def _require_ritual(facts: "Facts") -> None:
    if lapse := facts.ritual_lapse():
        raise lapse.refusal()


def _is_requirements_session(facts: "Facts") -> bool:
    """That posture skips the ritual, so it counts only under a live lease."""
    lease = gate.live(facts.lease, facts.now)
    return lease is not None and (facts.stance.declared or lease.get("posture")) == "requirements"


def _is_in(path: str | None, folders: Iterable[str]) -> bool:
    return path is not None and matches_any(path, folders)
