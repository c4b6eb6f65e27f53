"""The patches of Codex's `apply_patch`."""

_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def paths_in(*values: object) -> list[str]:
    """The files that the patches in any of these values would write or remove."""
    lines = (line.strip() for value in values if isinstance(value, str) for line in value.split("\n"))
    return [line.partition(":")[2].strip() for line in lines if line.startswith(_HEADERS)]
