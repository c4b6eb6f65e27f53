"""Connecting to the forge. The libraries that this needs are loaded only when someone does."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.forge.failure import ForgeFailed
from xledger.commands.adapters.forge.site import site_of
from xledger.ledger import __version__
from xledger.ledger.errors import BadUsage, require_extra

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge


@contextmanager
def connected(checkout: Checkout, *, timeout: float = 30) -> Iterator["Forge"]:
    """With no token, only public repositories can be read."""
    require_extra("github", "httpx")
    import httpx

    from xledger.commands.adapters.forge.api import Api
    from xledger.commands.adapters.forge.gitea import Gitea
    from xledger.commands.adapters.forge.github import GitHub

    site = site_of(checkout)
    token = site.token()
    is_bad_token = token is not None and not (token.secret.isascii() and token.secret.isprintable())
    if is_bad_token or not site.api_url.startswith(("https://", "http://")):
        message = "GITHUB_API_URL or GITEA_SERVER_URL is not a URL, or the token has characters that no token has."
        raise BadUsage("bad-github", message, "Correct or unset it.")
    headers = {"User-Agent": f"xledger/{__version__}", "Accept": "application/vnd.github+json, application/json"}
    if token:
        headers["Authorization"] = f"token {token.secret}"
    with httpx.Client(headers=headers, timeout=timeout) as client:
        yield (Gitea if site.is_gitea else GitHub)(Api(site, client))


@contextmanager
def connected_for_a_gate(checkout: Checkout) -> Iterator["Forge"]:
    """A request that fails exits 2, so that a script can tell it from a gate that says no."""
    try:
        with connected(checkout) as forge:
            yield forge
    except ForgeFailed as failure:
        raise BadUsage(failure.code, failure.message, failure.fix) from None
