"""Whether a change is small and safe enough to be proposed as a hotfix. Only a person makes it one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import touched
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.wording import first_few

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import HotfixCriteria

LABEL, TAGS = "hotfix-candidate", ("hotfix", "hotfix-candidate")
FORBIDDEN = (
    "Dockerfile",
    "fly.toml",
    ".env",
    ".env.*",
    "**/.github/workflows",
    "migrations",
    "auth",
    "*secret*",
    "*billing*",
)

_MANIFESTS = (
    *(
        "package.json",
        "pyproject.toml",
        "requirements*.txt",
        "setup.py",
        "setup.cfg",
        "pipfile",
        "go.mod",
        "cargo.toml",
    ),
    *("gemfile", "pom.xml", "build.gradle*", "composer.json", "*.csproj", "*.lock", "*-lock.json", "*-lock.yaml"),
)
_SCHEMAS = ("*.sql", "*.prisma", "*.proto", "*.graphql", "schema.*", "*.schema.json", "migrate", "alembic")
_CHANGES_A_TABLE = r"(?i)\b(create|alter|drop)\s+(table|index|column)\b"
_EXPORTS = (
    r"^(?:async )?(?:def|class) ([A-Za-z]\w*)"
    r"|^export (?:(?:default|async|const|let|var|function|class|type|interface|enum)\*? )*(\w+|\{.*)"
    r"|^func (?:\([^)]*\) )?([A-Z]\w*)"
    r"|^\s*pub (?:async )?(?:fn|struct|enum|trait|const) (\w+)"
    r"|^\s*public [^=(]*?(\w+)\s*[({]"
)
"""A line for each of Python, JavaScript, Go, Rust, and Java with C#."""
_ROUTES = (
    r"(?i)\b(?:app|router|api|server|mux|bp|blueprint)\.(?:get|post|put|patch|delete|route|use|handle\w*)\(|@\w*Mapping\b"
    r"|\bHandleFunc\(|^\s*(?:re_)?path\([\"']"
)
_LONGEST_LINE = 2000


class Changed(NamedTuple):
    """One file."""

    path: str
    before: bytes | None
    after: bytes | None
    lines: int | None
    """Added plus removed. None if it is not text."""


class Verdict(NamedTuple):
    denials: dict[str, str]
    """The reason for each code."""
    shortcut: str | None
    lines: int
    paths: list[str]
    criteria: Object

    def as_json(self) -> Object:
        return {
            "eligible": not self.denials,
            "proposedLabel": None if self.denials else LABEL,
            "reasons": list(self.denials.values()) or [self.shortcut or "it is small, and adds no surface"],
            "denyCodes": list(self.denials),
            "criteria": self.criteria,
            "linesChanged": self.lines,
            "filesChanged": len(self.paths),
            "paths": self.paths,
        }


def classify(
    files: Sequence[Changed], criteria: "HotfixCriteria", *, is_revert: bool, is_refactor: bool, restores_green: bool
) -> Verdict:
    """A forbidden path never qualifies, not even in a revert."""
    paths, lines = [each.path for each in files], sum(each.lines or 0 for each in files)
    forbidden = criteria["forbiddenPathGlobs"] or list(FORBIDDEN)
    shortcut = (
        "it is a pure revert"
        if is_revert
        else "it changes one character"
        if restores_green and _is_one_character(files)
        else None
    )
    denials = (
        {} if shortcut else dict(_denials(files, criteria, is_refactor=is_refactor, restores_green=restores_green))
    )
    if hit := touched(paths, forbidden):
        denials["forbidden-path"] = f"it touches {', '.join(first_few(hit, 5))}"
    return Verdict(denials, shortcut, lines, paths, {**criteria, "forbiddenPathGlobs": forbidden})


def _denials(
    files: Sequence[Changed], criteria: "HotfixCriteria", *, is_refactor: bool, restores_green: bool
) -> Iterator[tuple[str, str]]:
    paths, lines = [each.path for each in files], sum(each.lines or 0 for each in files)
    gone = {each.before for each in files if each.after is None}
    if is_refactor or any(each.before is None and each.after in gone for each in files):
        yield "refactor", "it is a refactor, or moves a file"
    if hit := [each.path for each in files if _found(_EXPORTS, each.after) != _found(_EXPORTS, each.before)]:
        yield "new-export", f"it changes what {hit[0]} exports"
    if hit := touched(paths, _MANIFESTS):
        yield "new-dependency", f"it changes {hit[0]}, which lists dependencies"
    if hit := touched(paths, _SCHEMAS) or _gaining(_CHANGES_A_TABLE, files):
        yield "schema-migration", f"it changes a schema in {hit[0]}"
    if hit := _gaining(_ROUTES, files):
        yield "new-handler-route", f"it adds a route in {hit[0]}"
    if hit := [each.path for each in files if each.lines is None]:
        yield "too-many-lines", f"{hit[0]} is not text, so the size of its change is unknown"
    elif lines > criteria["maxLines"]:
        yield "too-many-lines", f"it changes {lines} lines, and the limit is {criteria['maxLines']}"
    if len(files) > criteria["maxFiles"]:
        yield "too-many-files", f"it changes {len(files)} files, and the limit is {criteria['maxFiles']}"
    if not restores_green:
        yield "not-restoring-green", "it does not make failing checks pass"


def _found(pattern: str, content: bytes | None) -> Counter[object]:
    lines = (content or b"").decode(errors="replace").splitlines()
    return Counter(each for line in lines for each in re.findall(pattern, line[:_LONGEST_LINE]))


def _gaining(pattern: str, files: Sequence[Changed]) -> list[str]:
    return [each.path for each in files if _found(pattern, each.after) - _found(pattern, each.before)]


def _is_one_character(files: Sequence[Changed]) -> bool:
    if len(files) != 1 or files[0].lines is None or files[0].before is None or files[0].after is None:
        return False
    shorter, longer = sorted((each.decode(errors="replace") for each in (files[0].before, files[0].after)), key=len)
    same = next((at for at, pair in enumerate(zip(shorter, longer, strict=False)) if pair[0] != pair[1]), len(shorter))
    return longer[same + 1 :] in (shorter[same:], shorter[same + 1 :]) and shorter != longer
