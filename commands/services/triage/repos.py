"""Working out which repository, and which issue, the user means."""

import re

from xledger.commands.adapters import environment, git, issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.issues import REPO, Ref, ref_of


def known(checkout: Checkout, given: str | None) -> str | None:
    """The first of: the given repository, DEFT_TRIAGE_REPO, the remote `origin`, and the only one in the cache."""
    if named := given or environment.variable("DEFT_TRIAGE_REPO"):
        if not re.fullmatch(REPO, named):
            raise BadUsage("bad-repo", f"{named[:80]!a} is not a repository.", "Write it as OWNER/NAME.")
        return named.lower()
    if checkout.repository and (origin := git.origin(checkout, hosted=True)):
        return origin.lower() if re.fullmatch(REPO, origin) else None
    with issue_cache.opened(checkout) as cache:
        cached = cache.repos()
    return cached[0] if len(cached) == 1 else None


def required(checkout: Checkout, given: str | None) -> str:
    if repo := known(checkout, given):
        return repo
    raise BadUsage("no-repo", "Nothing here says which repository this is.", "Pass --repo OWNER/NAME.")


def issue_named(checkout: Checkout, issue: str | None, repo: str | None) -> Ref:
    """`issue` is what the user typed. If that names a repository, `repo` is not used."""
    ref = ref_of(issue or "")
    if ref is None:
        message = "Name an issue, by its number, as OWNER/NAME#N or by its URL."
        raise BadUsage("bad-usage", message, "Write it like 412, or like octo/app#412.")
    return ref if ref.repo else Ref(required(checkout, repo), ref.number)
