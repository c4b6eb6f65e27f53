"""Whether GitHub can be reached."""

from importlib.util import find_spec

import click

from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.triage import repos
from xledger.commands.services.triage.repos import repo_option


@verb("scm:status", "--deep")
@repo_option
@click.option("--deep/--shallow", help="Whether to try the token on GitHub (no).")
@click.option("--expected-login", metavar="LOGIN", help="With --deep, whose token it must be.")
def status(call: Call, repo: str | None, deep: bool, expected_login: str | None) -> Reply:
    """Say whether GitHub can be used from here. Exits 1 if not. The token is never shown."""
    token, repo, login = repos.token(), repos.known(call.checkout, repo), None
    detail = None if token else "there is no token: set GH_TOKEN, or run gh auth login"
    if find_spec("githubkit") is None:
        detail = "the extra `github` is not installed"
    if (deep or expected_login) and not detail:
        from xledger.commands.adapters import github

        try:
            with github.connected() as client:
                login = str(client.get("/user").get("login"))
                if repo:
                    client.get(f"/repos/{repo}")
        except github.LookupFailed as failure:
            detail = failure.message
        if not detail and expected_login and expected_login.lower() != str(login).lower():
            detail = f"the token is {login}'s"
    data = {"ready": not detail, "detail": detail, "token_source": token and token[1], "login": login, "repo": repo}
    text = f"not ready: {detail}" if detail else f"ready, with the token from {data['token_source']}"
    return Reply(data | {"api_url": repos.api_url()}, f"[deft scm] {text}", int(bool(detail)))
