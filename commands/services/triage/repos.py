"""Working out which repository, and which issue, the user means."""

from xledger.commands.adapters import environment, git_remote, issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.issues import Ref, Repo, ref_of, repo_of


def known(checkout: Checkout, given: str | None) -> Repo | None:
    """The first of: the given repository, DEFT_TRIAGE_REPO, the remote `origin`, and the only one in the cache."""
    if named := given or environment.variable("DEFT_TRIAGE_REPO"):
        if not (repo := repo_of(named)):
            raise BadUsage("bad-repo", f"{named[:80]!a} is not a repository.", "Write it as OWNER/NAME.")
        return repo
    if origin := git_remote.origin(checkout):
        return origin
    with issue_cache.opened(checkout) as cache:
        cached = cache.repos()
    return Repo(cached[0]) if len(cached) == 1 else None


def required(checkout: Checkout, given: str | None) -> Repo:
    if repo := known(checkout, given):
        return repo
    raise BadUsage("no-repo", "Nothing here says which repository this is.", "Pass --repo OWNER/NAME.")


def of_pulls(checkout: Checkout, given: str | None) -> Repo:
    """The repository of the code. DEFT_TRIAGE_REPO comes last here, since the issues may be kept in another."""
    named = given or environment.variable("GH_REPO") or environment.variable("GITHUB_REPOSITORY")
    return (None if named else git_remote.origin(checkout)) or required(checkout, named)


def issue_named(checkout: Checkout, issue: str | None, repo: str | None) -> Ref:
    """`issue` is what the user typed. If that names a repository, `repo` is not used."""
    ref = ref_of(issue or "")
    if ref is None:
        message = "Name an issue, by its number, as OWNER/NAME#N or by its URL."
        raise BadUsage("bad-usage", message, "Write it like 412, or like octo/app#412.")
    if not ref.repo:
        return required(checkout, repo).ref(ref.number)
    with issue_cache.opened(checkout) as cache:
        namesake = cache.get(ref)
    if namesake and not ref.is_on(namesake.host):  # the cache and the decisions know a repository by its name alone
        message = f"That issue is on {ref.host}, and this project's {ref} is on {namesake.host}."
        raise BadUsage("other-host", message, f"Name an issue on {namesake.host}.")
    return ref
