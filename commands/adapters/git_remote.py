"""The remote `origin`: which repository it is, fetching from it and pushing to it."""

import re
from contextlib import suppress

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.formats.issues import PUBLIC_HOST, REPO, Repo, host_of

_SSH_TIMEOUT_SECONDS = 5


def origin(checkout: Checkout) -> Repo | None:
    """None if there is no such remote, or if it is a folder on this machine."""
    url = checkout.repository and git.line(checkout, "remote", "get-url", "origin")
    if not url or url.startswith("file:") or ":" not in url[2:]:
        return None
    name, host = git.repo_in(url), host_of(url)
    if not url.startswith(("http://", "https://")) and host != PUBLIC_HOST:
        host = host_of(_behind_ssh_alias(host))
    return Repo(name.lower(), host) if re.fullmatch(REPO, name) else None


def fetch_branch(checkout: Checkout, branch: str) -> str:
    """The commit that the remote has the branch at."""
    tracking = f"refs/remotes/origin/{branch}"
    git.do(checkout, "fetch", "--quiet", "--no-write-fetch-head", "origin", f"+refs/heads/{branch}:{tracking}")
    return git.do(checkout, "rev-parse", "--verify", tracking)


def fetch_pull(checkout: Checkout, number: int) -> None:
    """Get the commits of a pull request. No branch is made, so its events stay shelved."""
    git.do(checkout, "fetch", "--quiet", "--no-write-fetch-head", "origin", f"refs/pull/{number}/head")


def push(checkout: Checkout, commit: str, branch: str) -> None:
    """It is never forced."""
    git.do(checkout, "push", "--quiet", "origin", f"{commit}:refs/heads/{branch}")


def delete_if_at(checkout: Checkout, branch: str, commit: str) -> None:
    ref = f"refs/heads/{branch}"
    if git.do(checkout, "ls-remote", "origin", ref).startswith(commit):
        git.do(checkout, "push", "--quiet", f"--force-with-lease={ref}:{commit}", "origin", f":{ref}")


def _behind_ssh_alias(host: str) -> str:
    """`ssh -G` only prints the user's settings for a host. It makes no connection."""
    import subprocess

    with suppress(OSError, subprocess.SubprocessError):
        argv, nothing = ["ssh", "-G", "--", host], subprocess.DEVNULL
        shown = subprocess.run(argv, stdin=nothing, capture_output=True, text=True, timeout=_SSH_TIMEOUT_SECONDS).stdout
        if found := re.search(r"^hostname (\S+)", shown, re.MULTILINE):
            return found[1]
    return host
