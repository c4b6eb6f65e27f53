"""Path patterns, as in `.gitignore`."""

from collections.abc import Iterable


def matches_any(path: str, patterns: Iterable[str]) -> bool:
    return any(matches(path, pattern) for pattern in patterns)


def touched(paths: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """The paths that match, in any case. A project in a subfolder still answers for a workflow above it."""
    lowered = [each.lower() for each in patterns]
    return [each for each in paths if matches_any(each.lower().replace("../", ""), lowered)]


def matches(path: str, pattern: str) -> bool:
    """A pattern that matches a folder covers everything in it. A pattern with no slash matches at any depth."""
    pattern = pattern.strip().replace("\\", "/").rstrip("/")
    names = path.split("/")
    if not pattern or ".." in names:
        return False
    # The positions in `names` at which the rest of the pattern could start to match.
    positions = {0} if "/" in pattern else set(range(len(names)))
    for segment in pattern.split("/"):
        if segment == "**" and positions:
            positions = set(range(min(positions), len(names) + 1))
        elif segment not in ("", "."):
            positions = {at + 1 for at in positions if at < len(names) and _name_matches(names[at], segment)}
    return bool(positions)


def touches_any(path: str, patterns: Iterable[str]) -> bool:
    """Whether the path matches a pattern, or is a folder that holds what one names, as `src` does for `src/secret`."""
    folder = "" if not path.strip("./") else f"{path}/"
    return any(
        matches(path, each) or each.strip().removeprefix("./").lstrip("/").startswith(folder) for each in patterns
    )


def overlap(one: str, other: str) -> bool:
    """Whether some path could match both. Where both have wildcards, it may say yes wrongly."""
    ours, theirs = (_segments(each) for each in (one, other))
    for our, their in zip(ours, theirs, strict=False):
        if "**" in (our, their):
            # From here only the file extensions can tell the patterns apart, as in `**/*.py` and `**/*.md`.
            both_name_extensions = "*." in ours[-1] and "*." in theirs[-1]
            return _could_meet(ours[-1], theirs[-1]) or not both_name_extensions
        if not _could_meet(our, their):
            return False
    return True


def _segments(pattern: str) -> list[str]:
    return [part for part in pattern.strip().replace("\\", "/").split("/") if part not in ("", ".")] or ["**"]


def _could_meet(one: str, other: str) -> bool:
    return _name_matches(one, other) or _name_matches(other, one)


def _name_matches(name: str, segment: str) -> bool:
    if name == segment:  # frameworks put brackets in file names, and such a name must match itself
        return True
    if not any(wildcard in segment for wildcard in "*?["):
        return False
    from fnmatch import fnmatchcase  # most of the hook's calls never get this far

    return fnmatchcase(name, segment)
