"""Where GitHub is, and the token for it. Unlike `github.py`, this loads neither pydantic nor githubkit."""

from typing import NamedTuple

from xledger.commands.adapters import environment

_PUBLIC_HOST = "github.com"
_GH_TIMEOUT_SECONDS = 20


class Token(NamedTuple):
    secret: str
    source: str
    """The variable or the command that gave it."""


def api_url() -> str:
    return (environment.variable("GITHUB_API_URL") or "https://api.github.com").rstrip("/")


def host() -> str:
    """The host in the addresses that people use, such as `github.com`."""
    return api_url().partition("://")[2].partition("/")[0].removeprefix("api.")


def token() -> Token | None:
    """The token in the environment, or else the one that `gh` is logged in with."""
    names = ["GH_TOKEN", "GITHUB_TOKEN"]
    if host() != _PUBLIC_HOST:
        names.append("GH_ENTERPRISE_TOKEN")
    for name in names:
        if secret := environment.variable(name).strip():
            return Token(secret, name)
    return _token_from_gh()


def has_client_library() -> bool:
    from importlib.util import find_spec

    return find_spec("githubkit") is not None


def _token_from_gh() -> Token | None:
    import subprocess

    argv = ["gh", "auth", "token"]
    if host() != _PUBLIC_HOST:
        argv += ["--hostname", host()]
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GH_TIMEOUT_SECONDS, check=True, text=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    secret = done.stdout.strip()
    return Token(secret, "gh auth token") if secret else None
