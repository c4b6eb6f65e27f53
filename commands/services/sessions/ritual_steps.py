"""The steps of the session ritual. Each is a real check, and is timed."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, git, machine
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger.formats.paths import PROJECT_DEFINITION, places_of
from xledger.ledger.ritual.gate import Step
from xledger.ledger.times import exact, timestamp

if TYPE_CHECKING:
    from xledger.commands.services.results import Check

Outcome = tuple[bool | None, str]
"""Whether the step passed (None if it does not apply), and what to tell the agent."""


def run(project: Project, names: Iterable[str], deferred: Mapping[str, str] = {}) -> dict[str, Step]:
    """Run the named steps. One that has a reason in `deferred` does not run, and passes."""
    at = timestamp(exact(clock.now()))
    return {name: _deferred(at, deferred[name]) if name in deferred else _timed(project, name, at) for name in names}


def elapsed_ms(since: float) -> int:
    return round((time.perf_counter() - since) * 1000)


def _deferred(at: str, reason: str) -> Step:
    return Step(ok=True, ts=at, deferred_reason=reason, duration_ms=0, skipped=True)


def _timed(project: Project, name: str, at: str) -> Step:
    started = time.perf_counter()
    passed, message = _STEPS[name](project)
    if passed is None:
        return Step(ok=True, ts=at, message=message, duration_ms=0, skipped=True)
    return Step(ok=passed, ts=at, message=message, duration_ms=elapsed_ms(started))


def _alignment(project: Project) -> Outcome:
    """Name the instruction files that the agent must read. It fails if one is there but cannot be read."""
    checkout = project.checkout
    wanted = ["AGENTS.md", *(place.path for place in places_of(PROJECT_DEFINITION))]
    if user_file := machine.user_instructions(checkout):
        wanted.append(user_file)
    present = [path for path in wanted if checkout.stat(path)]
    if unreadable := [path for path in present if not _is_readable(checkout.full(path))]:
        return False, f"cannot read {', '.join(unreadable)}"
    return True, f"read {', '.join(present) or 'the project'}; USER.md resolved to {user_file or 'nothing'}"


def _is_readable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _branch_policy(project: Project) -> Outcome:
    values = policy(project)
    if project.checkout.repository is None:
        return None, "the project is not in git"
    branch = git.branch(project.checkout) or "a detached HEAD"
    direct = "allowed" if values["allowDirectCommitsToMaster"] else "not allowed"
    merging = "; a person must merge" if values["requireHumanMerge"] else ""
    return True, f"on {branch}; commits to the default branch are {direct}{merging}"


def _verify_tools(project: Project) -> Outcome:
    if version := machine.git_version(project.checkout):
        return True, version
    return project.checkout.repository is None, "git is not on PATH"


def _triage_welcome(project: Project) -> Outcome:
    from xledger.commands.adapters import issue_cache
    from xledger.projections.read import triage

    if not issue_cache.exists(project.checkout):
        return None, "there is no triage cache"
    from xledger.commands.services.triage.rules import Rules

    with issue_cache.opened(project.checkout) as cache:
        issues = cache.listed(None, [])
        count = triage.tally(project.db, issues, Rules(project, cache).steering(issues))["untriaged"]
    return True, f"{count} open issues are untriaged"


def _cache_fresh(project: Project) -> Outcome:
    from xledger.commands.adapters import issue_cache

    if not issue_cache.exists(project.checkout):
        return None, "there is no triage cache"
    with issue_cache.opened(project.checkout) as cache:
        cause = issue_cache.staleness(cache.finished_at(None), clock.now())
    if cause:
        return False, f"{cause} (fix: xledger cache:fetch-all)"
    return True, "the issue cache is fresh"


def _agent_hooks(project: Project) -> Outcome:
    """A hook that is broken fails the step. One that the host does not run only warns, since it then stops nothing."""
    from xledger.commands.services.hosts import hook_status

    checks, session = list(hook_status.checks(project, live=True)), hook_status.of_calling_session(project, "warning")
    if not checks and not (session and session.level == "ok"):
        return True, "no host has the hook, so nothing guards writes (xledger init --hooks)"
    if session is None:
        return _outcome_of(checks)
    if session.level == "ok":  # then the rest is about other hosts, or about trust that this session does without
        return _outcome_of([session, *(each for each in checks if each.level == "error")])
    project.warn(f"{session.message}. {session.fix}")
    return _outcome_of([session, *checks])


def _doctor(project: Project) -> Outcome:
    from xledger.commands.services import health

    return _outcome_of([*health.store(project, thorough=False), *health.checkout(project, thorough=False)])


def _outcome_of(checks: list["Check"]) -> Outcome:
    """The step passes unless a check found an error. The agent is told only of the most serious level."""
    errors = [check for check in checks if check.level == "error"]
    warnings = [check for check in checks if check.level == "warning"]
    return not errors, "; ".join(map(_described, errors or warnings or checks))


def _described(check: "Check") -> str:
    return f"{check.name}: {check.message}" + (f" (fix: {check.fix})" if check.fix else "")


_STEPS: dict[str, Callable[[Project], Outcome]] = {
    "alignment": _alignment,
    "branch_policy": _branch_policy,
    "verify_tools": _verify_tools,
    "triage_welcome": _triage_welcome,
    "agent_hooks": _agent_hooks,
    "doctor": _doctor,
    "cache_fresh": _cache_fresh,
}
