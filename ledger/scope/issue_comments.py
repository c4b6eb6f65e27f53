"""The comments that xledger writes on an issue. Each ends with a hidden mark, by which a later run knows it."""

from collections.abc import Iterable

from xledger.ledger.digest import digest
from xledger.ledger.formats import markdown
from xledger.ledger.scope.evidence_gate import Judgement
from xledger.ledger.scope.state import Scope

_REJECTION_MARK = "<!-- xledger:rejected -->"
_DIGEST_LENGTH = 16
_MARK_END = " -->"


def rejection(reason: str | None) -> str:
    text = f"Rejected in triage: {markdown.quiet(reason)}" if reason else "Rejected in triage."
    return f"{text}\n\n{_REJECTION_MARK}"


def has_rejection(comments: Iterable[str]) -> bool:
    return any(_REJECTION_MARK in each for each in comments)


def scope_status(scope: Scope, criteria: Iterable[Judgement]) -> str:
    """The scope's status and its criteria. The mark holds a digest of the scope's name and a digest of the text."""
    heading = f"Scope {markdown.quiet(scope.brief.title)} is **{scope.status}**."
    boxes = [f"- [{'x' if each.met else ' '}] {markdown.quiet(each.criterion.item.title)}" for each in criteria]
    text = "\n".join([heading, "", *boxes]).strip()
    return f"{text}\n\n{_mark_start(scope)}{digest(text.encode())[:_DIGEST_LENGTH]}{_MARK_END}"


def is_up_to_date(comments: Iterable[str], scope: Scope, status: str) -> bool:
    """Whether the last comment about this scope has the same digest as `status`, which `scope_status` wrote."""
    start = _mark_start(scope)
    about_scope = [each for each in comments if start in each]
    ending = status[-(_DIGEST_LENGTH + len(_MARK_END)) :]
    return bool(about_scope) and about_scope[-1].strip().endswith(ending)


def _mark_start(scope: Scope) -> str:
    return f"<!-- xledger:sync {digest(scope.name.encode())[:12]} "
