"""Putting users' text into Markdown so that it stays text.

Code spans, emphasis and lists are left to work. HTML, links, headings, fences and tables are not.
"""

import re
from collections import defaultdict, deque


def inline(text: str) -> str:
    """The text on one line."""
    line = " ".join(text.split())
    if not line.isprintable():
        line = re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", line)
    if "`" not in line:
        return _escaped(line)
    parts = re.split(r"(`+)", line)
    runs: dict[str, deque[int]] = defaultdict(deque)
    for index in range(1, len(parts), 2):
        runs[parts[index]].append(index)
    written, index = [], 0
    while index < len(parts):
        later = runs[parts[index]] if index % 2 else deque()
        while later and later[0] <= index:
            later.popleft()
        end = later[0] if later else index
        written.append("".join(parts[index : end + 1]) if later else _escaped(parts[index]))
        index = end + 1
    return "".join(written)


def quiet(text: str) -> str:
    """As `inline`, for a comment on GitHub, where a name after an @ would notify someone."""
    return inline(text).replace("@", "@\u200b")


def block(text: str) -> str:
    """The text as paragraphs."""
    lines = []
    for source in text.strip().splitlines():
        line = inline(source)
        structural = line.startswith(("#", ">")) or (line and not line.strip("-=|:*_ "))
        indent = " " * min(len(source) - len(source.lstrip()), 3) if line else ""
        lines.append(indent + "\\" * bool(structural) + line)
    return "\n".join(lines)


def _escaped(text: str) -> str:
    for active, inert in (
        ("\\", "\\\\"),
        ("`", "\\`"),
        ("<", "&lt;"),
        ("](", "]\\("),
        ("]:", "]\\:"),
        ("~~~", "\\~~\\~"),
    ):
        text = text.replace(active, inert)
    return text
