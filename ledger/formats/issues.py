"""How briefs and people name issues and pull requests."""

import re
from typing import NamedTuple

from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.xbrief import Brief

REPO = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,38}/\.?[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}"

_URL = rf"https?://[^/]+/(?:api/v3/)?(?:repos/)?({REPO})/(?:issues|pulls?)/([0-9]{{1,15}})(?:[/#?].*)?"


class Ref(NamedTuple):
    """GitHub ignores case in a repository's name, so it is kept in lower case. Empty means the project's own."""

    repo: str
    number: int

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"

    def is_in(self, repo: str | None) -> bool:
        return not (repo and self.repo) or self.repo == repo


def ref_of(text: str) -> Ref | None:
    """Reads a URL, `owner/name#7`, `owner/name/7`, `#7` and `7`."""
    found = re.fullmatch(_URL, text.strip()) or re.fullmatch(rf"(?:({REPO})[#/]|#)?([0-9]{{1,15}})", text.strip())
    return Ref((found[1] or "").lower(), int(found[2])) if found and int(found[2]) else None


def origins(brief: Brief, kind: str = "issue") -> list[Ref]:
    """The issues, or with `pr` the pull requests, that a brief comes from."""
    references = (each for each in brief.references if text_of(each.get("type")).endswith(f"github-{kind}"))
    spellings = ((ref_of(str(each.get(key))) for key in ("uri", "url", "id")) for each in references)
    return list(dict.fromkeys(filter(None, (next(filter(None, each), None) for each in spellings))))
