"""The front matter of cohorte's `specs/ID.md`, and the three fields in it that a driver keeps current."""

import re
from collections.abc import Mapping

LOOP_FIELDS = ("status", "loop_pass", "loop_phase")

_FRONT = r"(?s)\A\ufeff?\s*---[ \t]*(\r\n|\r|\n)(.*?[\r\n])---"
_KEPT_BY_A_DRIVER = (
    r"(?<![^\r\n])(?:status: *(?:draft|frozen|in-progress|in-review|blocked|shipped)|loop_pass: *[0-9]*"
    r"|loop_phase: *(?:build|review|fix|done|))(?:[ \t]*[\r\n]|(?=[ \t]+#))"
)
"""Only the values that a driver writes. Any other text there, a comment too, is part of the spec."""


def is_path(path: str) -> bool:
    return bool(re.fullmatch(r"specs/[^_/][^/]*\.md", path)) and path != "specs/refactor-backlog.md"


def fields_of(text: str) -> dict[str, str]:
    """Empty unless it is a spec. cohorte does not read these as YAML, and a title may have a bare colon."""
    front = re.match(_FRONT, text)
    pairs = re.findall(r"(?m)^(\w+):(.*)$", front[2].replace("\r", "\n")) if front else ()
    fields = {key: re.sub(r"(?:^|\s)#.*", "", value).strip().strip("'\"") for key, value in pairs}
    return fields if "feature_id" in fields else {}


def with_fields(text: str, values: Mapping[str, object]) -> str:
    """All else stays as it is, comments and line ends too."""
    front = re.match(_FRONT, text)
    assert front
    lines = front[2]
    for key, value in values.items():
        lines, count = re.subn(rf"(?<![^\r\n]){key}:[^\r\n]*?(?=[ \t]+#|[ \t]*[\r\n])", f"{key}: {value}", lines)
        lines += f"{key}: {value}{front[1]}" * (not count)
    return text[: front.start(2)] + lines + text[front.end(2) :]


def without_loop_fields(content: bytes) -> bytes:
    """Those fields say how far the work has got, and are no part of it."""
    text = content.decode(errors="surrogateescape")
    if not (fields_of(text) and (front := re.match(_FRONT, text))):
        return content
    kept = re.sub(_KEPT_BY_A_DRIVER, "", front[2])
    return (text[: front.start(2)] + kept + text[front.end(2) :]).encode(errors="surrogateescape")
