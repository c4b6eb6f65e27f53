"""The description of a pull request. xledger writes the part between two marks, and leaves the rest to people."""

from collections.abc import Sequence

from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.pull.closing import disarmed
from xledger.ledger.scope.state import Scope

LIMIT = 60_000
"""GitHub takes 65,536 characters."""

_START, _END = "<!-- xledger:proof -->", "<!-- /xledger:proof -->"


def with_proofs(body: str, scopes: Sequence[Scope], proofs: Sequence[str], repo: str) -> str:
    """Words such as "fixes #7" in a title or a criterion close nothing."""
    text = disarmed("\n\n".join(proofs)).replace("<!--", "&lt;!--")
    if len(text) > LIMIT:
        text = text[:LIMIT].rpartition("\n")[0] + "\n\nThe rest is left out. `xledger scope:proof` shows it all."
    block = "\n\n".join(filter(None, [_START, text, _issues(scopes, repo), _END]))
    before, start, rest = body.partition(_START)
    _, end, after = rest.partition(_END)
    return f"{before}{block}{after}" if start and end else f"{body.strip()}\n\n{block}".lstrip()


def _issues(scopes: Sequence[Scope], repo: str) -> str:
    """Only completed work closes its issue. To close several takes a person's grant, so those are only named."""

    def named(issue: Ref) -> str:
        return f"#{issue.number}" if issue.is_in(repo) else str(issue)

    issues = list(dict.fromkeys(named(each) for scope in scopes for each in origins(scope.brief)))
    closes = len(issues) == 1 and issues[0].startswith("#") and all(each.status == "completed" for each in scopes)
    return f"{'Closes' if closes else 'Refs'} {', '.join(issues)}" if issues else ""
