"""Correcting the links to roadmaps that have moved."""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

# In both, group 1 is what comes before the address, and group 2 is a relative address of a Markdown file.
_BARE_LINK = r"(\]\(|\]: )([^\s()<#:/][^\s()#:]{0,500}\.md)(?=[\s)#]|\Z)"
_QUOTED_LINK = r'(\]\(<|\]: <|href=")([^\n<>"#:/][^\n<>"#:]{0,500}\.md)(?=[>"#])'


def relinked(path: str, text: str, moves: Mapping[str, str]) -> str:
    """The text of the file at `path`, pointing to where the roadmaps are now. `moves` maps old paths to new.

    Paths from the project's root are corrected in any file, and relative links in Markdown.
    """
    folder = posixpath.dirname(path)

    def corrected(link: re.Match[str]) -> str:
        opening, address = link.groups()
        target = moves.get(posixpath.normpath(posixpath.join(folder, unquote(address))))
        if not target:
            return link[0]
        relative = posixpath.relpath(f"/{target}", f"/{folder}")
        return opening + (quote(relative) if "%" in address else relative)

    if path.endswith(".md"):
        text = re.sub(_BARE_LINK, corrected, text)
        text = re.sub(_QUOTED_LINK, corrected, text)
    full_path = rf"(?<![\w-])({'|'.join(map(re.escape, moves))})(?![\w-]|\.\w)"
    return re.sub(full_path, lambda found: moves[found[1]], text)
