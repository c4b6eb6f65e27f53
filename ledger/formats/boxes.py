"""Checkboxes in Markdown, as people and other tools write them."""

import re

STATE_OF_MARK = {"": "open", "x": "done", "X": "done", "~": "deferred", "-": "cancelled"}
MARK_OF_STATE = {"open": " ", "done": "x", "deferred": "~", "cancelled": "-"}

_BULLET = r"(?:[-*+]|[0-9]{1,9}[.)])"
BOX = re.compile(rf"\ufeff?[\s>]*+(?:{_BULLET}\s++(?!\[))*+{_BULLET}\s*+\[(\s*+([xX~-]?)\s*+)\](?![(\[])(?:\*(?=\s))?")
"""Its groups are all between the brackets, and the mark. Kiro puts a star after the box of an optional task."""

# No quantifier here gives anything back, so a long rule of dashes is passed over at once.
_STARTS_LIKE_A_BOX = re.compile(
    r"(?:[\s>#*_\\•\u2013\u2014+-]|[0-9]{1,9}[.)])*+(?:\[\s*+([^\s\]]?)\s*+\\?\](?![(\[:])|([☐☑☒]))"
)
_AFTER_A_LABEL = re.compile(r"[\s>*+-]*+(?:\w{1,6}(?:\.\w{1,3})*[.):]?\s+\[\s\](?![(\[])|⬜|(?i:\[todo\])(?![(\[:]))")
_IN_A_TABLE = re.compile(r"\|\s*\[[ xX]\]")


def with_state(line: str, state: str) -> str:
    box = BOX.match(line)
    return f"{line[: box.start(1)]}{MARK_OF_STATE[state]}{line[box.end(1) :]}" if box else line


def looks_like_one(line: str) -> bool:
    """A numbered reference, such as `[1]`, does not."""
    found = _STARTS_LIKE_A_BOX.match(line)
    return bool((found and not (found[1] or "").isdecimal()) or _AFTER_A_LABEL.match(line) or _IN_A_TABLE.search(line))


def may_be_open(line: str) -> bool:
    """For a line that only looks like a box."""
    found = _STARTS_LIKE_A_BOX.match(line)
    is_unticked = found and (found[2] or found[1]) not in (*"xX✓✔☑☒", *"0123456789")
    return bool(is_unticked or _AFTER_A_LABEL.match(line))
