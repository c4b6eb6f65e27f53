"""Putting users' text into Markdown so that it cannot change the structure of the page.

Code spans, emphasis and lists still work. HTML, links, headings, fences and tables are escaped.
"""

import re
from collections import defaultdict, deque
from collections.abc import Sequence

_ESCAPES = (("\\", "\\\\"), ("`", "\\`"), ("<", "&lt;"), ("](", "]\\("), ("]:", "]\\:"), ("~~~", "\\~~\\~"))


def inline(text: str) -> str:
    """The text on one line."""
    line = " ".join(text.split())
    if not line.isprintable():
        line = re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", line)
    return _escaped_outside_code(line) if "`" in line else _escaped(line)


def cell(text: str) -> str:
    return inline(text).replace("|", "\\|")


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Users' text in it must have been through `cell`."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def quiet(text: str) -> str:
    """As `inline`, for a comment on GitHub, where a name after an @ would notify someone."""
    return inline(text).replace("@", "@\u200b")


def block(text: str) -> str:
    """The text with its line breaks kept."""
    lines = []
    for source in text.strip().splitlines():
        line = inline(source)
        if not line:
            lines.append("")
            continue
        # Unescaped, such a line would be a heading, a quote, a rule, or the divider of a table.
        if line.startswith(("#", ">")) or not line.strip("-=|:*_ "):
            line = "\\" + line
        indent = min(len(source) - len(source.lstrip()), 3)  # four spaces would start a block of code
        lines.append(" " * indent + line)
    return "\n".join(lines)


def _escaped_outside_code(line: str) -> str:
    """A code span goes from one run of backticks to the next run of the same length. A run with no match is escaped."""
    parts = re.split(r"(`+)", line)  # the runs are at the odd indexes
    indexes_of: dict[str, deque[int]] = defaultdict(deque)
    for index in range(1, len(parts), 2):
        indexes_of[parts[index]].append(index)
    written, index = [], 0
    while index < len(parts):
        matching = indexes_of[parts[index]] if index % 2 else deque()
        while matching and matching[0] <= index:
            matching.popleft()
        if matching:
            written += parts[index : matching[0] + 1]
            index = matching[0] + 1
        else:
            written.append(_escaped(parts[index]))
            index += 1
    return "".join(written)


def _escaped(text: str) -> str:
    for markup, escaped in _ESCAPES:
        text = text.replace(markup, escaped)
    return text
