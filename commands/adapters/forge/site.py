"""Where the forge is, and the token for it. This loads neither pydantic nor httpx.

A token goes only to its own host. For GitHub, the variables mean what they mean to `gh`.
"""

import os
from urllib.parse import urlsplit

from xledger.commands.adapters import environment, git_remote
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.formats.issues import PUBLIC_HOST, host_of
from xledger.ledger.named_tuple import NamedTuple

_PUBLIC_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_GITEA_TOKENS = ("GITEA_TOKEN", "FORGEJO_TOKEN")
_GITEA_PATH, _ENTERPRISE_PATH = "/api/v1", "/api/v3"
_GH_TIMEOUT_SECONDS = 20


class Token(NamedTuple):
    secret: str
    source: str
    """The variable or the command that gave it."""


class Site(NamedTuple):
    api_url: str

    @property
    def is_gitea(self) -> bool:
        """Forgejo has the same API."""
        return self.api_url.endswith(_GITEA_PATH)

    @property
    def name(self) -> str:
        return "Gitea" if self.is_gitea else "GitHub"

    @property
    def web_url(self) -> str:
        """Where people's addresses start, such as `https://github.com`."""
        root = self.api_url.removesuffix(_GITEA_PATH).removesuffix(_ENTERPRISE_PATH)
        return root.replace("://api.", "://", 1) if root == self.api_url else root

    @property
    def host(self) -> str:
        return host_of(self.web_url)

    @property
    def is_run_by_github(self) -> bool:
        return _is_run_by_github(self.host)

    @property
    def token_variables(self) -> tuple[str, ...]:
        if self.is_run_by_github:
            return _PUBLIC_TOKENS
        own = _GITEA_TOKENS if self.is_gitea else _ENTERPRISE_TOKENS
        if self.host == "localhost":  # a proxy or a stand-in, so the token does not leave this machine
            return (*own, *_PUBLIC_TOKENS)
        is_jobs_own = environment.variable("GITHUB_ACTIONS") == "true" and self.host == host_of(
            environment.variable("GITHUB_SERVER_URL")
        )
        return (*own, "GITHUB_TOKEN") if is_jobs_own else own

    def token(self) -> Token | None:
        """The token in the environment, or else the one that `gh` is logged in to this host with."""
        for name in self.token_variables:
            if secret := environment.variable(name).strip():
                return Token(secret, name)
        return None if self.is_gitea else _login_of_gh(urlsplit(self.web_url).netloc)


def site_of(checkout: Checkout) -> Site:
    """The forge that a variable names, or else that of the remote `origin` if it is known to be a GitHub."""
    if url := environment.variable("GITEA_SERVER_URL"):
        return Site(url.rstrip("/").removesuffix(_GITEA_PATH) + _GITEA_PATH)
    if url := environment.variable("GITHUB_API_URL"):
        return Site(url.rstrip("/"))
    origin = git_remote.origin(checkout)
    is_github = origin and (_is_run_by_github(origin.host) or _login_of_gh(origin.host))
    host = origin.host if origin and is_github else environment.variable("GH_HOST").strip().lower() or PUBLIC_HOST
    return Site(f"https://api.{host}" if _is_run_by_github(host) else f"https://{host}{_ENTERPRISE_PATH}")


def has_client_library() -> bool:
    from importlib.util import find_spec

    return find_spec("httpx") is not None


def _is_run_by_github(host: str) -> bool:
    return host == PUBLIC_HOST or host.endswith(".ghe.com")


def _login_of_gh(host: str) -> Token | None:
    """`gh` is not shown the variables, since it would hand out an Enterprise token for any host at all."""
    import subprocess

    hidden = (*_PUBLIC_TOKENS, *_ENTERPRISE_TOKENS)
    try:
        done = subprocess.run(
            ["gh", "auth", "token", "--hostname", host],
            env={name: value for name, value in os.environ.items() if name not in hidden},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GH_TIMEOUT_SECONDS,
            check=True,
            text=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    secret = done.stdout.strip()
    return Token(secret, "gh auth token") if secret else None
