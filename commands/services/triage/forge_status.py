"""Whether the forge can be used from here."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.failure import ForgeFailed
from xledger.commands.adapters.forge.site import has_client_library, site_of
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Repo
from xledger.ledger.named_tuple import NamedTuple

_NEED_THE_FORGE = ("cache:fetch-all", "issue:ingest", "pr:*", "reconcile:issues", "scm:*")


class Readiness(NamedTuple):
    problem: str | None
    token_source: str | None
    login: str | None
    """The token's owner, if the forge was asked and said."""
    repo: str | None
    api_url: str

    def as_json(self) -> Object:
        return {
            "ready": not self.problem,
            "detail": self.problem,
            "token_source": self.token_source,
            "login": self.login,
            "repo": self.repo,
            "api_url": self.api_url,
        }


@service
def readiness(
    caller: Caller, repo: str | None = None, expected_login: str | None = None, *, deep: bool = False
) -> Readiness:
    """The token is tried on the forge only with `deep` or an `expected_login`."""
    site, own = site_of(caller.checkout), repos.known(caller.checkout, repo)
    token, login, problem = site.token(), None, None
    if not has_client_library():
        problem = "the extra `github` is not installed"
    elif token is None:
        log_in = "" if site.is_gitea else f", or run gh auth login --hostname {site.host}"
        problem = f"there is no token for {site.host}: set {site.token_variables[0]}{log_in}"
    elif deep or expected_login or (own and own.host not in ("", site.host) and site.is_run_by_github):
        login, problem = _try_token(caller, own, expected_login)
    return Readiness(problem, token.source if token else None, login, own.name if own else None, site.api_url)


def at_a_glance(caller: Caller, *, deep: bool) -> Object:
    """For the start of a session, which goes on whatever this finds."""
    try:
        found = readiness(caller, deep=deep)
    except LedgerError as error:
        found = Readiness(error.message, None, None, None, "")
    is_injected = (found.token_source or "").endswith("_TOKEN")
    return found.as_json() | {
        "auth_state": "authenticated" if found.token_source else "missing",
        "github_auth_mode": "injected-token" if is_injected else "host-gh",
        "injected_token_present": is_injected,
        "skipped_gates": list(_NEED_THE_FORGE) if found.problem else [],
    }


def _try_token(caller: Caller, repo: Repo | None, expected_login: str | None) -> tuple[str | None, str | None]:
    """Returns the token's login, and what is wrong if anything is."""
    login = None
    try:
        with connected(caller.checkout) as forge:
            if repo:
                forge.require_own(repo)
            login = forge.login()
            if repo:
                forge.repository(repo.name)
    except ForgeFailed as failure:
        return login, failure.message
    if expected_login and expected_login.lower() != (login or "").lower():
        return login, f"the token is {login or 'an app'}'s"
    return login, None
