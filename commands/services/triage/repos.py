"""Which repository and issue the user means, and whether GitHub can be asked."""

import os
import re
from contextlib import suppress

import click

from xledger.commands.adapters import git, issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.cli.options import options
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.issues import REPO, Ref, ref_of

repo_option = click.option("--repo", metavar="OWNER/NAME", help="The repository, if not origin's.")


issue_options = options(
    click.argument("issue", metavar="[ISSUE]", required=False),
    click.option("--issue", "flagged", metavar="N", help="The issue, as a flag."),
    repo_option,
)
"""Directive names an issue by a flag, and people by an argument."""


def known(checkout: Checkout, given: str | None) -> str | None:
    """From the flag, DEFT_TRIAGE_REPO, the remote `origin`, or the cache if it has one repository."""
    repo = given or os.environ.get("DEFT_TRIAGE_REPO")
    if repo and not re.fullmatch(REPO, repo):
        raise BadUsage("bad-repo", f"{repo[:80]!a} is not a repository.", "Write it as OWNER/NAME.")
    if repo := repo or (checkout.repository and git.origin(checkout, hosted=True)):
        return repo.lower() if re.fullmatch(REPO, repo) else None
    with issue_cache.opened(checkout) as cache:
        return repos[0] if len(repos := cache.repos()) == 1 else None


def required(checkout: Checkout, given: str | None) -> str:
    if repo := known(checkout, given):
        return repo
    raise BadUsage("no-repo", "Nothing here says which repository this is.", "Pass --repo OWNER/NAME.")


def issue_named(checkout: Checkout, issue: str | None, flagged: str | None, repo: str | None) -> Ref:
    if (ref := ref_of(issue or flagged or "")) is None:
        raise click.UsageError("Name an issue, by its number, as OWNER/NAME#N or by its URL.")
    return ref if ref.repo else Ref(required(checkout, repo), ref.number)


def api_url() -> str:
    return (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")


def host() -> str:
    return api_url().partition("://")[2].partition("/")[0].removeprefix("api.")


def token() -> tuple[str, str] | None:
    """The token, and where it came from."""
    import subprocess

    for name in ("GH_TOKEN", "GITHUB_TOKEN", *["GH_ENTERPRISE_TOKEN"] * (host() != "github.com")):
        if value := os.environ.get(name, "").strip():
            return value, name
    with suppress(OSError, subprocess.SubprocessError):
        argv = ["gh", "auth", "token", *["--hostname", host()] * (host() != "github.com")]
        value = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True, text=True
        ).stdout
        return (value.strip(), "gh auth token") if value.strip() else None
    return None
