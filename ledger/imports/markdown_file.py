"""A Markdown file with YAML front matter and sections, as Backlog.md and cohorte keep an item in."""

import re
from collections.abc import Iterator

import yaml
from markdown_it import MarkdownIt

from xledger.ledger.formats.boxes import BOX
from xledger.ledger.formats.exact_json import Object, Unreadable, normal
from xledger.ledger.named_tuple import NamedTuple

_FRONT = r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$"
_MARKER = r"(?m)^<!-- ([A-Z_:]+):(BEGIN|END) -->[ \t]*\n?"


class Parts(NamedTuple):
    front: str
    body: str


def split(text: str) -> Parts:
    found = re.match(_FRONT, text := _plain(text), re.DOTALL | re.MULTILINE)
    return Parts(found[1], text[found.end() :]) if found else Parts("", text)


def fields_in(front: str) -> Object:
    # People, and early versions of Backlog.md, leave the @ of an assignee unquoted.
    quoted = re.sub(r"(?m)^((?:assignee|reporter): *\[?| *- +)(@[\w.-]+)", r'\1"\2"', front)
    try:
        fields = yaml.load(quoted, yaml.BaseLoader)  # every value stays text
    except (yaml.YAMLError, RecursionError, OverflowError, ValueError) as error:
        raise Unreadable(f"its front matter is not YAML: {' '.join(str(error).split())[:200]}") from None
    return fields if isinstance(fields, dict) else {}


def sections(body: str) -> dict[str, str]:
    """The text under each `##` heading. One that lies between a pair of Backlog.md's markers is part of the text."""
    body = _plain(body)
    lines, tokens = body.split("\n"), MarkdownIt().disable("inline").parse(body)
    headings = {
        e.map[0]: tokens[at + 1].content
        for at, e in enumerate(tokens)
        if e.type == "heading_open" and e.tag == "h2" and e.markup == "##" and e.map
    }
    found, name, is_marked = dict[str, list[str]](), "", False
    for number, line in enumerate(lines):
        if marker := re.match(_MARKER, line):
            is_marked = marker[2] == "BEGIN"
        elif number in headings and not is_marked:
            name = headings[number]
        else:
            found.setdefault(name, []).append(line)
    return {name: text for name, kept in found.items() if (text := "\n".join(kept).strip())}


def criteria_in(text: str, *, only_boxes: bool = False) -> Iterator[tuple[str, bool]]:
    """Each item of a list and each paragraph, and whether it is ticked. Headings and lead-ins are left out."""
    for piece in re.split(r"(?m)^(?=[ \t]*(?:[-*+]|[0-9]{1,9}[.)])\s|#+ )|\n[ \t]*\n(?=\S)", text):
        box, bullet = BOX.match(piece), re.match(r"\s*(?:[-*+]|[0-9]+[.)])\s", piece)
        start = box or bullet
        title = re.sub(r"^#[0-9]+ ", "", " ".join(piece[start.end() if start else 0 :].split()))
        is_lead_in = not start and (title.endswith(":") or re.fullmatch(r"#+ [^\n]*\s*", piece))
        if title and not is_lead_in and (box or not only_boxes):
            yield title, bool(box and box[2] in ("x", "X"))


def _plain(text: str) -> str:
    """With one kind of line end, and of space. Text that is pasted from a web page has another."""
    return normal(text).replace("\r", "\n").replace("\xa0", " ")
