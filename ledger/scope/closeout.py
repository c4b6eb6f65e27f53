"""Rules that keep a scope in step with its origins, which are the issues and pull requests that it comes from."""

from collections.abc import Iterable, Sequence

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple


class Origin(NamedTuple):
    scope: str
    ref: Ref
    state: str
    """`open`, `closed`, `merged`, `unmerged` for a pull request that was closed, or `unresolved` if nobody can say."""
    detail: str = ""
    """Why it was closed, or why it is unresolved."""
    fix: str = ""
    """If it is unresolved, what to do about that."""


def closed_scopes(origins: Sequence[Origin]) -> list[Origin]:
    """One closed issue for each scope that has any, unless another origin of that scope is open or unresolved."""
    maybe_open = {each.scope for each in origins if each.state in ("open", "unresolved")}
    closed = {each.scope: each for each in origins if each.state == "closed" and each.scope not in maybe_open}
    return list(closed.values())


def require_open(origins: Iterable[Origin], searched: str) -> None:
    """Refuse unless every origin is known to be open. `searched` says, for the message, which scopes were checked."""
    orphans = [each for each in origins if each.state != "open"]
    if not orphans:
        return
    message = "\n  ".join([f"In {searched}:", *map(_orphan_line, orphans)])
    fixes = dict.fromkeys(each.fix or _way_out(each) for each in orphans)
    listed = [{"scope": each.scope, "ref": str(each.ref), "state": each.state} for each in orphans]
    raise Refusal("orphan-active", message, "\n".join(fixes), orphans=listed)


def require_attested(pull_request: int, refusals: Sequence[Refusal]) -> None:
    """`refusals` are those of the evidence gate, for the scopes whose issues the pull request would close."""
    if refusals:
        heading = f"Merging {pull_request} would close an issue whose work is not attested."
        message = "\n".join([heading, *(each.message for each in refusals)])
        unmet = [criterion for each in refusals for criterion in each.details["unmet"]]
        raise Refusal("unattested", message, "\n".join(each.fix for each in refusals), unmet=unmet)


def _way_out(origin: Origin) -> str:
    if origin.state == "unmerged":
        return f"Refer to its new pull request, or end it: {command('scope:cancel', origin.scope)}"
    return command("scope:complete", origin.scope)


def _orphan_line(origin: Origin) -> str:
    line = f"{origin.scope}: {origin.ref} is {'closed, ' * (origin.state == 'unmerged')}{origin.state}"
    return f"{line} ({origin.detail})" if origin.detail else line
