"""Which paths an agent may write, and whether it may push and merge."""

from collections.abc import Callable, Iterable

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import matches_any, overlap, touches_any
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.tool_guard.actions import ToolAction

UAT_EXEMPT = ("/xbrief/proposed", "/vbrief/proposed", "/evidence", "/uat-evidence", "/incidents")
"""Writing here needs no grant during user acceptance testing, since recording a defect is part of the testing."""

REPORTS = ("/specs/reports",)
"""Where verdicts are written. A new verdict is one way to get stopped work going again."""

CACHES: tuple[str, ...] = ("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules")
CACHES += (".coverage", "htmlcov", ".tox", "nohup.out", ".DS_Store", "/.git/**/*.lock", "/.git/*MSG")
"""These are no part of the work, even where git has not been told to ignore them."""
SETTINGS = ("/.claude", "/.codex", "/.cursor", "/.gemini", "/.deft", ".env*")
"""Git may ignore these, but they are no output, and some can turn a guard off."""

_LEDGER_FILES = (
    "/.xledger",
    ".git/xledger",
    "/.deft/authz",
    "/.deft/ledger.db*",
    "/.deft/occupancy.json",
    "/.deft/ritual-state.json",
)
_SHOW_AUTHORITY = "xledger policy:show --field=runtimeAuthority"


class Fence(NamedTuple):
    """Path patterns. An empty `allow` allows every path, and `deny` always wins."""

    allow: list[str]
    deny: list[str]

    def admits(self, path: str | None) -> bool:
        """An unknown path (None) is admitted only if there are no patterns at all."""
        if path is None:
            return not (self.allow or self.deny)
        # Some file systems ignore case, and a denial must hold on those too.
        denied = touches_any(path.lower(), map(str.lower, self.deny))
        return not denied and (not self.allow or matches_any(path, self.allow))

    def might_admit(self, write: ToolAction) -> bool:
        """A write whose path is not fully known passes, unless the folder that it is sure to be in is out of bounds."""
        if write.path is None or not write.is_pattern:
            return write.path is None or self.admits(write.path)
        folder = write.path.partition("*")[0].rpartition("/")[0]
        at_any_depth = (each if "/" in each.rstrip("/") or "*" not in each else f"**/{each}" for each in self.allow)
        is_allowed = self.admits(folder) or not self.allow or any(overlap(folder, each) for each in at_any_depth)
        return not folder or (is_allowed and not matches_any(folder, self.deny))


class Running(NamedTuple):
    """A scope that is being worked on."""

    name: str
    plan_id: str | None
    fence: Fence
    path: str
    """Where its brief is."""
    digest: str
    """The fingerprint of that file as it is now."""

    def ids(self) -> list[str]:
        """The names by which a grant may refer to it. Directive puts the issue's number after the date in a name."""
        return list(filter(None, [self.name, self.plan_id, self.name[11:].partition("-")[0]]))


def require_not_the_ledger(path: str | None) -> None:
    if path and touches_any(path.lower(), _LEDGER_FILES):
        raise Refusal("ledger-file", f"Only xledger writes {path}.", "Use the verb for what you want: xledger --help")


def require_scope(
    running: Iterable[Running],
    write: ToolAction | None,
    why_stopped: Callable[[Running], Refusal | None],
    held_elsewhere: Callable[[], list[str]],
) -> None:
    """Some running scope must admit the write by its file scope, and no verdict may have stopped work on that scope.

    A stop does not cover the scope's own brief or the reports, since a better brief or a new verdict is what lifts it.
    """
    path, names, first_stop = write and write.exact_path, [], None
    for scope in running:
        names.append(scope.name)
        is_admitted = write is None or scope.fence.might_admit(write)
        if path and (matches_any(path, REPORTS) or (path == scope.path and (is_admitted or why_stopped(scope)))):
            return
        if is_admitted:
            if (stop := why_stopped(scope)) is None:
                return
            first_stop = first_stop or stop
    if first_stop:
        raise first_stop
    refusal = _outside_file_scope(write.path, names) if write and names else _no_scope_running()
    if takeovers := [command("scope:activate", name) for name in held_elsewhere()]:
        refusal.fix = f"To go on here with work that your session began in another worktree: {' or '.join(takeovers)}"
    raise refusal


def _outside_file_scope(path: str | None, names: list[str]) -> Refusal:
    message = f"{path} is outside the file scope of {', '.join(names[:3])}."
    return Refusal(
        "outside-file-scope", message, "Keep to plan.metadata.swarm.file_scope, or ask for it to be widened."
    )


def _no_scope_running() -> Refusal:
    fix = (
        f"To implement, activate one: {command('scope:activate', 'SCOPE')}\n"
        "To take notes, use a folder outside the project, or .deft-scratch/ under assist posture."
    )
    return Refusal("scope-not-ready", "No scope is running in this worktree.", fix)


def require_path(authority: Object, path: str | None) -> None:
    """`authority` is the policy `runtimeAuthority`."""
    if not authority["enabled"]:
        return
    require_operation(authority, "edits")
    if not Fence(authority["allowPaths"], authority["denyPaths"]).admits(path):
        raise Refusal("outside-path-fence", f"{_named(path)} is outside the project's path fence.", _SHOW_AUTHORITY)


def require_operation(authority: Object, operation: str) -> None:
    if authority["enabled"] and not authority["scopes"].get(operation, True):
        raise Refusal(
            "runtime-authority", f"Policy runtimeAuthority.scopes.{operation} does not allow this.", _SHOW_AUTHORITY
        )


def _named(path: str | None) -> str:
    return path or "A path that only the shell can work out cannot be checked, so it"
