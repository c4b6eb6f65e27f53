"""How briefs and people name issues and pull requests."""

import re
from typing import NamedTuple

from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.formats.xbrief import Brief

REPO = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,38}/\.?[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}"

_URL = rf"https?://[^/]+/(?:api/v3/)?(?:repos/)?({REPO})/(?:issues|pulls?)/([0-9]{{1,15}})(?:[/#?].*)?"


class Ref(NamedTuple):
    """An issue or a pull request."""

    repo: str
    """In lower case, because GitHub ignores case in these names. An empty one means the project's own repository."""
    number: int

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"

    @property
    def key(self) -> str:
        """How Directive's cache names the issue: `owner/name/7`."""
        return f"{self.repo}/{self.number}"

    def is_in(self, repo: str | None) -> bool:
        """False only if both repositories are known, and they differ."""
        return not (repo and self.repo) or self.repo == repo


def ref_of(text: str) -> Ref | None:
    """Reads a URL, `owner/name#7`, `owner/name/7`, `#7` and `7`."""
    found = re.fullmatch(_URL, text.strip()) or re.fullmatch(rf"(?:({REPO})[#/]|#)?([0-9]{{1,15}})", text.strip())
    return Ref((found[1] or "").lower(), int(found[2])) if found and int(found[2]) else None


def origins(brief: Brief, kind: str = "issue") -> list[Ref]:
    """The issues that a brief comes from or, if `kind` is `pr`, the pull requests."""
    references = (each for each in brief.references if text_of(each.get("type")).endswith(f"github-{kind}"))
    return list(dict.fromkeys(ref for each in references if (ref := _target_of(each))))


def _target_of(reference: Object) -> Ref | None:
    for key in ("uri", "url", "id"):
        if ref := ref_of(str(reference.get(key))):
            return ref
    return None
