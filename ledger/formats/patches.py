"""The files that a patch names: one for Codex's `apply_patch`, or a unified diff."""

_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def paths_in_diff(text: str) -> list[str]:
    """Only those that have git's prefixes, since for others it depends on a flag where they start."""
    headers = (line for line in text.split("\n") if line.startswith(("--- a/", "+++ b/")))
    return [line[6:].partition("\t")[0].strip() for line in headers]


def paths_in(*values: object) -> list[str]:
    """The files that the patches in any of these values would write or remove."""
    lines = (line.strip() for value in values if isinstance(value, str) for line in value.split("\n"))
    return [line.partition(":")[2].strip() for line in lines if line.startswith(_HEADERS)]
