"""Which paths an agent may write, and whether it may push and merge."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import matches_any, touches_any

UAT_EXEMPT = ("/xbrief/proposed", "/vbrief/proposed", "/evidence", "/uat-evidence", "/incidents")
"""Capturing a defect is part of UAT."""

REPORTS = ("/specs/reports",)
"""Where verdicts are written. A new verdict is one way to get stopped work going again."""

_LEDGERS_OWN = (
    "/.xledger",
    ".git/xledger",
    "/.deft/authz",
    "/.deft/ledger.db*",
    "/.deft/occupancy.json",
    "/.deft/ritual-state.json",
)
_SHOW = command("policy:show", "--field=runtimeAuthority")


class Fence(NamedTuple):
    """An empty `allow` allows all. `deny` always wins."""

    allow: list[str]
    deny: list[str]

    def admits(self, path: str | None) -> bool:
        """A path that is not known passes only where there is no fence at all."""
        if path is None:
            return not (self.allow or self.deny)
        # Some file systems ignore case, and a denial must hold on those too.
        denied = touches_any(path.lower(), map(str.lower, self.deny))
        return not denied and (not self.allow or matches_any(path, self.allow))


class Running(NamedTuple):
    """A scope that is being worked on."""

    name: str
    plan_id: str | None
    fence: Fence
    path: str
    digest: str
    """Of the brief as its file has it now."""

    def ids(self) -> list[str]:
        """What a grant may call it. Directive puts the issue's number after the date."""
        return list(filter(None, [self.name, self.plan_id, self.name[11:].partition("-")[0]]))


def require_not_the_ledger(path: str | None) -> None:
    if path and touches_any(path.lower(), _LEDGERS_OWN):
        raise Refusal("ledger-file", f"Only xledger writes {path}.", "Use the verb for what you want: xledger --help")


def require_scope(
    running: Iterable[Running],
    path: str | None,
    why_stopped: Callable[[Running], Refusal | None],
    *,
    fenced: bool = True,
) -> None:
    """Some running scope must admit the path by its file scope, and no verdict may have stopped work on that scope.

    A stopped scope's own brief can still be written, since closing the gaps in it is what lifts a NOT-READY.
    """
    names, stopped = [], None
    for scope in running:
        if not fenced or scope.fence.admits(path):
            mends_it = path is not None and (path == scope.path or matches_any(path, REPORTS))
            if mends_it or (refusal := why_stopped(scope)) is None:
                return
            stopped = stopped or refusal
        names.append(scope.name)
    if stopped:
        raise stopped
    if names:
        message = f"{_named(path)} is outside the file scope of {', '.join(names[:3])}."
        raise Refusal(
            "outside-file-scope", message, "Keep to plan.metadata.swarm.file_scope, or ask for it to be widened."
        )
    fix = (
        f"To implement, activate one: {command('scope:activate', 'SCOPE')}\n"
        "To take notes, use an ephemeral subagent, the shell, or .deft-scratch/ under assist posture."
    )
    raise Refusal("scope-not-ready", "No scope is running in this worktree.", fix)


def require_path(authority: Object, path: str | None) -> None:
    if not authority["enabled"]:
        return
    require_operation(authority, "edits")
    if not Fence(authority["allowPaths"], authority["denyPaths"]).admits(path):
        raise Refusal("outside-path-fence", f"{_named(path)} is outside the project's path fence.", _SHOW)


def require_operation(authority: Object, operation: str) -> None:
    if authority["enabled"] and not authority["scopes"].get(operation, True):
        raise Refusal("runtime-authority", f"Policy runtimeAuthority.scopes.{operation} does not allow this.", _SHOW)


def require_bot_merge(policy: Object, *, overridden: bool) -> None:
    if policy["requireHumanMerge"] and not overridden:
        raise Refusal(
            "human-merge", "Policy requires a person to merge.", "Leave the pull request for a person to merge."
        )


def _named(path: str | None) -> str:
    return path or "A path that depends on a glob, a variable or a `cd` cannot be checked, so it"
