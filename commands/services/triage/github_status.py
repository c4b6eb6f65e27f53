"""Whether GitHub can be used from here."""

from typing import NamedTuple

from xledger.commands.adapters import github_access
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.ledger.formats.exact_json import Object


class Readiness(NamedTuple):
    problem: str | None
    token_source: str | None
    login: str | None
    """The token's owner, if GitHub was asked and said."""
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
    """The token is tried on GitHub only with `deep` or an `expected_login`."""
    token = github_access.token()
    repo = repos.known(caller.checkout, repo)
    login, problem = None, None
    if not github_access.has_client_library():
        problem = "the extra `github` is not installed"
    elif token is None:
        problem = "there is no token: set GH_TOKEN, or run gh auth login"
    elif deep or expected_login:
        login, problem = _try_token(repo, expected_login)
    return Readiness(problem, token.source if token else None, login, repo, github_access.api_url())


def _try_token(repo: str | None, expected_login: str | None) -> tuple[str | None, str | None]:
    """Returns the token's login, and what is wrong if anything is."""
    from xledger.commands.adapters import github

    login = None
    try:
        with github.connected() as client:
            login = client.login()
            if repo:
                client.require_repository(repo)
    except github.LookupFailed as failure:
        return login, failure.message
    if expected_login and expected_login.lower() != login.lower():
        return login, f"the token is {login}'s"
    return login, None
