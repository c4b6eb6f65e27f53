"""The steps of the session ritual. Each is a real check, and is timed."""

import os
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, git
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger.formats.paths import PROJECT_DEFINITION, places_of
from xledger.ledger.ritual.gate import Step
from xledger.ledger.times import timestamp

if TYPE_CHECKING:
    from xledger.commands.services.results import Check

Outcome = tuple[bool | None, str]
"""Whether the step passed, or None if it does not apply, and what to tell the agent."""


def run(project: Project, names: Iterable[str], at: str, deferred: dict[str, str]) -> dict[str, Step]:
    return {name: _deferred(at, deferred[name]) if name in deferred else _timed(project, name, at) for name in names}


def elapsed_ms(since: float) -> int:
    return round((time.perf_counter() - since) * 1000)


def as_line(name: str, step: Step) -> str:
    verdict = (
        "deferred"
        if "deferred_reason" in step
        else "skipped"
        if step.get("skipped")
        else "ok"
        if step["ok"]
        else "FAILED"
    )
    return f"[deft {name}] {verdict}: {step.get('deferred_reason') or step.get('message', '')}"


def _deferred(at: str, reason: str) -> Step:
    return Step(ok=True, ts=timestamp(at), deferred_reason=reason, duration_ms=0, skipped=True)


def _timed(project: Project, name: str, at: str) -> Step:
    started = time.perf_counter()
    passed, message = _STEPS[name](project)
    if passed is None:
        return Step(ok=True, ts=timestamp(at), message=message, duration_ms=0, skipped=True)
    return Step(ok=passed, ts=timestamp(at), message=message, duration_ms=elapsed_ms(started))


def _alignment(project: Project) -> Outcome:
    checkout = project.checkout
    config = os.environ.get("APPDATA", "") if os.name == "nt" else os.path.expanduser("~/.config")
    users = [
        os.environ.get("DEFT_USER_PATH", ""),
        checkout.full(".deft/USER.md"),
        os.path.join(config, "deft", "USER.md"),
    ]
    user = next(filter(os.path.isfile, users), None)
    wanted = ["AGENTS.md", *(place.path for place in places_of(PROJECT_DEFINITION)), *([user] if user else [])]
    present = [path for path in wanted if checkout.stat(path)]
    if closed := [
        path
        for path in present
        if not (os.path.isfile(checkout.full(path)) and os.access(checkout.full(path), os.R_OK))
    ]:
        return False, f"cannot read {', '.join(closed)}"
    return (
        True,
        f"read {', '.join(present) or 'the project'}; USER.md resolved {f'to {user}' if user else 'to nothing'}",
    )


def _branch_policy(project: Project) -> Outcome:
    values, repository = policy(project), project.checkout.repository
    if repository is None:
        return None, "the project is not in git"
    direct = "allowed" if values["allowDirectCommitsToMaster"] else "not allowed, so work on a branch"
    merging = "; a person must merge" if values["requireHumanMerge"] else ""
    return (
        True,
        f"on {git.branch(project.checkout) or 'a detached HEAD'}; commits to the default branch are {direct}{merging}",
    )


def _verify_tools(project: Project) -> Outcome:
    version = git.line(project.checkout, "--version")
    return bool(version) or project.checkout.repository is None, version or "git is not on PATH"


def _triage_welcome(project: Project) -> Outcome:
    from xledger.commands.adapters import issue_cache
    from xledger.projections.read import triage

    if not issue_cache.exists(project.checkout):
        return None, "there is no triage cache"
    with issue_cache.opened(project.checkout) as cache:
        return True, f"{triage.tally(project.db, cache.listed(None, []))['untriaged']} open issues are untriaged"


def _cache_fresh(project: Project) -> Outcome:
    from xledger.commands.adapters import issue_cache

    if not issue_cache.exists(project.checkout):
        return None, "there is no triage cache"
    with issue_cache.opened(project.checkout) as cache:
        cause = issue_cache.staleness(cache.finished_at(None), clock.now())
    return not cause, f"{cause} (fix: xledger cache:fetch-all)" if cause else "the issue cache is fresh"


def _agent_hooks(project: Project) -> Outcome:
    from xledger.commands.services import hook_install

    return _summary(
        hook_install.checks(project, live=True),
        "no host has the hook, so nothing guards writes (xledger hooks:install)",
    )


def _doctor(project: Project) -> Outcome:
    from xledger.commands.services import health

    return _summary([*health.store(project, thorough=False), *health.checkout(project, thorough=False)], "")


def _summary(found: Iterable["Check"], otherwise: str) -> Outcome:
    found = list(found)
    errors, warnings = ([each for each in found if each.level == level] for level in ("error", "warning"))
    told = (
        f"{each.name}: {each.message}" + (f" (fix: {each.fix})" if each.fix else "")
        for each in errors or warnings or found
    )
    return not errors, "; ".join(told) or otherwise


_STEPS: dict[str, Callable[[Project], Outcome]] = {
    "alignment": _alignment,
    "branch_policy": _branch_policy,
    "verify_tools": _verify_tools,
    "triage_welcome": _triage_welcome,
    "agent_hooks": _agent_hooks,
    "doctor": _doctor,
    "cache_fresh": _cache_fresh,
}
