"""The keywords with which a commit message or a pull request's description closes an issue."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator

from xledger.ledger.formats.issues import REPO, URL, Ref, host_of
from xledger.ledger.named_tuple import NamedTuple

INTENT = "intent"
MODES = ("fp", INTENT, "both")

_KEYWORD = r"(?<![a-z0-9])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)"
# A colon, emphasis or a link round the reference does not stop a forge from obeying it.
_BETWEEN = r"[*_]{0,3}[:\s][:\s*_]{0,200}[\[<]?"
_ISSUE = rf"(?:{URL}|({REPO})?#([0-9]{{1,15}})|gh-([0-9]{{1,15}}))(?![a-z0-9])"
_HIT = re.compile(f"{_KEYWORD}{_BETWEEN}{_ISSUE}", re.IGNORECASE)

_NEGATION = re.compile(r"(?i:\b(?:not|never|cannot)\b|n['\u2019]t\b)|\b(?:WITHOUT|EXCEPT)\b")
_EXAMPLE = re.compile(r"\b(?:e\.g\.|i\.e\.|(?:for example|such as|like)\b)", re.IGNORECASE)
_QUOTES = set("\"'`\u2018\u2019\u201c\u201d")
_WORDS_BEFORE, _QUOTE_WITHIN = 20, 3


class Hit(NamedTuple):
    issue: Ref
    words: str
    kind: str
    """`intent` if it reads as meant. Any other names why it does not, though the forge closes the issue anyway."""
    source: str = ""

    def __str__(self) -> str:
        return f"{self.source}: `{' '.join(self.words.split())}` ({self.kind})"


def hits(text: str, source: str = "") -> Iterator[Hit]:
    fences = [each.start() for each in re.finditer(r"^[ \t]*(?:```|~~~)", text, re.MULTILINE)]
    for found in _HIT.finditer(text):
        host, repo_in_url, number_in_url, repo, number, gh_number = found.groups("")
        issue = Ref((repo_in_url or repo).lower(), int(number_in_url or number or gh_number), host_of(host))
        is_fenced = bisect_left(fences, found.start()) % 2 == 1
        yield Hit(issue, found[0], "code-block" if is_fenced else _kind(text, *found.span()), source)


def disarmed(text: str) -> str:
    """The text as it reads, but closing nothing. A space with no width splits each keyword."""
    return _HIT.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)


def faults(found: Iterable[Hit], mode: str, allowed: Collection[int] | None, known: Collection[int]) -> list[Hit]:
    """`allowed` are the issues that may be closed, or None if any may. `known` may be named by mistake.

    A number allows only an issue of the project's own, which has no repository here.
    """

    def is_fault(hit: Hit) -> bool:
        number = None if hit.issue.repo else hit.issue.number
        if hit.kind == INTENT:
            return mode != "fp" and allowed is not None and number not in allowed
        return mode != INTENT and number not in known

    return list(filter(is_fault, found))


def _kind(text: str, start: int, end: int) -> str:
    before = re.split(r"\n\s*\n", text[max(0, start - _WORDS_BEFORE) : start])[-1]  # within its own paragraph
    line_start = text.rfind("\n", 0, start) + 1
    if text[line_start : line_start + 4].lstrip().startswith(">"):
        return "blockquote"
    if _NEGATION.search(before):
        return "negation"
    if _QUOTES & set(before[-_QUOTE_WITHIN:]) and _QUOTES & set(text[end : end + _QUOTE_WITHIN]):
        return "quotation"
    return "example" if _EXAMPLE.search(before) else INTENT
