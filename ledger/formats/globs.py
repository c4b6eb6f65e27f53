"""Path patterns, as in `.gitignore`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches_any(path: str, patterns: Iterable[str]) -> bool:
    return any(matches(path, pattern) for pattern in patterns)


def matches(path: str, pattern: str) -> bool:
    """A pattern also covers all that is under what it matches. One with no slash matches at any depth."""
    pattern = pattern.strip().replace("\\", "/").rstrip("/")
    wanted = [part for part in pattern.split("/") if part not in ("", ".")]
    parts = path.split("/")
    if not pattern or ".." in parts:
        return False
    reached = {0} if "/" in pattern else set(range(len(parts)))
    for want in wanted:
        if want == "**":
            reached = set(range(min(reached), len(parts) + 1)) if reached else reached
        else:
            # Frameworks put brackets in file names, so a name that is spelled out matches itself.
            reached = {at + 1 for at in reached if at < len(parts) and (parts[at] == want or _fits(parts[at], want))}
    return bool(reached)


def touches_any(path: str, patterns: Iterable[str]) -> bool:
    """Whether the path matches, or is a folder on the way to what a pattern spells out."""
    folder = "" if not path.strip("./") else f"{path}/"
    return any(
        matches(path, each) or each.strip().removeprefix("./").lstrip("/").startswith(folder) for each in patterns
    )


def overlap(one: str, other: str) -> bool:
    """Whether some path could match both. Where two wildcards meet, it errs towards yes."""
    ours, theirs = (_segments(each) for each in (one, other))
    for our, their in zip(ours, theirs, strict=False):
        if "**" in (our, their):
            return _could_meet(ours[-1], theirs[-1]) or not all("*." in each[-1] for each in (ours, theirs))
        if not _could_meet(our, their):
            return False
    return True


def _segments(pattern: str) -> list[str]:
    return [part for part in pattern.strip().replace("\\", "/").split("/") if part not in ("", ".")] or ["**"]


def _could_meet(one: str, other: str) -> bool:
    return one == other or _fits(one, other) or _fits(other, one)


def _fits(name: str, want: str) -> bool:
    return any(wildcard in want for wildcard in "*?[") and fnmatchcase(name, want)
