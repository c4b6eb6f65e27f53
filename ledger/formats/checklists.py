"""Where spec-kit, OpenSpec and Kiro keep a feature's `tasks.md`."""

import re

PLACES = (
    "specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    "openspec/changes/archive/*/tasks.md",
    ".kiro/specs/*/tasks.md",
)

_NO_FEATURE = ("archive", "skipped", "later", "stubs", "roadmaps")


def feature_of(path: str) -> str | None:
    """Each is named after its folder, less the date that OpenSpec puts in front when it archives one."""
    found = re.search(r"(?:^|/)(?:archive/[0-9]{4}-[0-9]{2}-[0-9]{2}-)?([^/]+)/tasks\.md$", path)
    return found[1] if found and found[1] not in _NO_FEATURE else None
