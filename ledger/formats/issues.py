"""How briefs and people name issues and pull requests."""

import re
from functools import lru_cache

from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple

REPO = r"[A-Za-z0-9_][A-Za-z0-9_-]{0,38}/\.?[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}"

PUBLIC_HOST = "github.com"

URL = rf"https?://([^/\s]+)/(?:[^/\s#?]+/)*?({REPO})/(?:-/)?(?:issues|pulls?)/([0-9]{{1,15}})"
"""Its groups are the host, the repository and the number. A forge may be served under a path, as its API is."""
_WHOLE_URL, _SHORT = rf"{URL}(?:[/#?].*)?", rf"()(?:({REPO})[#/]|#)?([0-9]{{1,15}})"
_SAME_HOSTS = {
    **dict.fromkeys(("www.github.com", "api.github.com", "ssh.github.com"), PUBLIC_HOST),
    **dict.fromkeys(("127.0.0.1", "[::1]"), "localhost"),
}


class Repo(NamedTuple):
    name: str
    """`owner/name`, in lower case."""
    host: str = ""
    """Empty if nothing says, and then it is on the forge in use."""

    def ref(self, number: int) -> "Ref":
        return Ref(self.name, number, self.host)


class Ref(NamedTuple):
    """An issue or a pull request."""

    repo: str
    """In lower case, because GitHub ignores case in these names. An empty one means the project's own repository."""
    number: int
    host: str = ""

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"

    @property
    def key(self) -> str:
        """How Directive's cache names the issue: `owner/name/7`."""
        return f"{self.repo}/{self.number}"

    @property
    def home(self) -> Repo:
        return Repo(self.repo, self.host)

    def within(self, own: Repo | None) -> "Ref":
        """The reference in full. One that names no repository is to the project's own."""
        return self if self.repo or own is None else own.ref(self.number)

    def is_on(self, host: str) -> bool:
        """False only if both hosts are known, and they differ."""
        return not (host and self.host) or self.host == host

    def is_in(self, repo: str | None) -> bool:
        """False only if both repositories are known, and they differ."""
        return not (repo and self.repo) or self.repo == repo


@lru_cache
def host_of(address: str) -> str:
    """The host in a URL, in git's `user@host:path`, or by itself. The port is left out, since SSH has another."""
    authority = address.strip().lower().split("://", 1)[-1].partition("/")[0].rpartition("@")[2]
    host = authority[: authority.find("]") + 1] or authority.partition(":")[0]
    return _SAME_HOSTS.get(host, host)


def ref_of(text: str) -> Ref | None:
    """Reads a URL, `owner/name#7`, `owner/name/7`, `#7` and `7`."""
    text = text.strip()
    found = re.fullmatch(_WHOLE_URL if text.startswith("http") and "://" in text else _SHORT, text)
    return Ref((found[2] or "").lower(), int(found[3]), host_of(found[1])) if found and int(found[3]) else None


def repo_of(text: str) -> Repo | None:
    """Reads `owner/name`, `host/owner/name` and a repository's URL."""
    found = re.fullmatch(rf"(?:(?:https?://)?([^/\s]+)/)?({REPO})", text.strip().rstrip("/").removesuffix(".git"))
    return Repo(found[2].lower(), host_of(found[1] or "")) if found else None


def origins(brief: Brief, kind: str = "issue") -> list[Ref]:
    """The issues that a brief comes from or, if `kind` is `pr`, the pull requests."""
    return among(brief.references, kind)


def among(references: list[Object], kind: str) -> list[Ref]:
    ending, found = f"github-{kind}", dict[str, Ref]()
    for each in references:
        if text_of(each.get("type")).endswith(ending) and (ref := _target_of(each)):
            found.setdefault(str(ref), ref)
    return list(found.values())


def _target_of(reference: Object) -> Ref | None:
    for key in ("uri", "url", "id"):
        if key in reference and (ref := ref_of(str(reference[key]))):
            return ref
    return None
