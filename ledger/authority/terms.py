"""The terms of a new grant: from what a person asks for to what is recorded, and back into words."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from xledger.ledger.authority.gate import DECOMPOSE, OPERATIONS, RELEASES, GrantScope
from xledger.ledger.authority.grants import Granted
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import duration, exact, instant, timestamp
from xledger.ledger.wording import one_line


class Template(NamedTuple):
    operations: tuple[str, ...]
    lasts: timedelta
    bypass: str
    """The environment variable that can stand in for the grant."""


TEMPLATES = {
    "finish-loop": Template(("edit", "push", "pr", "merge"), timedelta(hours=8), "DEFT_ALLOW_FINISH_LOOP"),
    "release-cut": Template(("release-cut",), timedelta(hours=4), "DEFT_ALLOW_RELEASE_CUT"),
    "release-publish": Template(("release-publish",), timedelta(hours=1), "DEFT_ALLOW_RELEASE_PUBLISH"),
    "release-rollback": Template(("release-rollback",), timedelta(hours=1), "DEFT_ALLOW_RELEASE_ROLLBACK"),
}

_MAX_DAYS = 100_000
"""A much longer duration would run past the end of the calendar."""
_MAX_ISSUE_LENGTH = 11


class Terms(NamedTuple):
    """What a person asks to allow. It needs `operations` or a `template`; the rest narrow it."""

    operations: Sequence[str] = ()
    template: str | None = None
    target: str | None = None
    """The version that a release template is for."""
    surfaces: Sequence[str] = ()
    cohort: str | None = None
    plan_ref: str | None = None
    repo: str | None = None
    branch: str | None = None
    worktree: str | None = None
    stories: Sequence[str] = ()
    issues: Sequence[str] = ()
    expires: str | None = None
    """An ISO time, or a duration such as `2h`."""
    single_use: bool = False
    content_digest: str | None = None
    draft_path: str | None = None
    """The file that `content_digest` was taken from. With `parent`, the grant allows a decomposition."""
    parent: str | None = None

    @property
    def is_for_decomposition(self) -> bool:
        return bool(self.parent and self.draft_path)


def bypass_variables(operation: str) -> list[str]:
    return [template.bypass for template in TEMPLATES.values() if operation in template.operations]


def grant(name: str, terms: Terms, now: datetime) -> Granted:
    """The event that makes a grant on these terms. It is not signed yet."""
    scope: Object = {
        "operations": _operations(terms),
        "surfaces": [*terms.surfaces, *_versions(terms)],
        "storyIds": list(terms.stories),
        "issueIds": _issue_numbers(terms.issues),
        "cohortId": terms.cohort,
        "planRef": terms.plan_ref,
        "repo": terms.repo,
        "branch": terms.branch,
        "worktree": terms.worktree,
        "contentDigest": terms.content_digest,
        "parentPath": terms.parent,
        "targetPath": terms.draft_path if terms.is_for_decomposition else None,
    }
    expiry = _expiry(terms, now)
    expires_at = timestamp(exact(expiry)) if expiry else None
    keys_set = {key: value for key, value in scope.items() if value}
    return Granted(name, keys_set, expires_at, terms.single_use, terms.template)


def in_words(scope: GrantScope, expires_at: str | None, *, single_use: bool) -> str:
    """Such as `push, pr branch=main until 2026-07-01T14:00:00Z once`."""
    parts = [", ".join(scope["operations"])]
    for key, value in scope.items():
        if value and key != "operations":
            shown = ",".join(map(str, value)) if isinstance(value, list) else value
            parts.append(f"{key}={shown}")
    parts.append(f"until {expires_at}" if expires_at else "with no end")
    if single_use:
        parts.append("once")
    return one_line(" ".join(parts))


def _operations(terms: Terms) -> list[str]:
    if terms.template and terms.template not in TEMPLATES:
        raise BadUsage("bad-usage", f"There is no template {terms.template}.", f"Use one of {', '.join(TEMPLATES)}.")
    operations = list(TEMPLATES[terms.template].operations) if terms.template else []
    operations += terms.operations
    if terms.is_for_decomposition:
        operations.append(DECOMPOSE)
    if not operations or not set(operations) <= set(OPERATIONS):
        message = f"Give --template, or --operations from: {', '.join(OPERATIONS)}."
        raise BadUsage("bad-usage", message, command("authz:grant", "--help"))
    return list(dict.fromkeys(operations))


def _versions(terms: Terms) -> list[str]:
    """The target with and without its `v`, since a check may spell it either way."""
    if terms.target:
        number = terms.target.removeprefix("v")
        return [number, f"v{number}"]
    if terms.template in RELEASES:
        message = f"The template {terms.template} needs --target."
        raise BadUsage("bad-usage", message, "Give the version, as in --target 1.4.0.")
    return []


def _issue_numbers(issues: Sequence[str]) -> list[int]:
    if not all(issue.lstrip("#").isdecimal() and len(issue) <= _MAX_ISSUE_LENGTH for issue in issues):
        raise BadUsage("bad-usage", "--issues takes numbers.", "List them as in --issues 412,415.")
    return [int(issue.lstrip("#")) for issue in issues]


def _expiry(terms: Terms, now: datetime) -> datetime | None:
    if terms.expires is None:
        return now + TEMPLATES[terms.template].lasts if terms.template else None
    span = duration(terms.expires)
    if span is not None and span.days < _MAX_DAYS:
        return now + span
    if moment := instant(terms.expires):
        return moment
    message = f"Invalid value for --expires: {terms.expires!r} is neither an ISO time nor a duration."
    raise BadUsage("bad-usage", message, "Give a time such as 2026-07-05T14:00:00Z, or a duration such as 2h.")
