"""Requests to a forge's REST API: pages, redirects, rate limits and failures."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import httpx

from xledger.commands.adapters.forge.failure import ForgeFailed, Unavailable
from xledger.commands.adapters.forge.site import Site
from xledger.ledger.formats.exact_json import Object, list_of, object_of, text_of

T = TypeVar("T")

_LONGEST_WAIT_SECONDS = 10
_DEFAULT_WAIT_SECONDS = 60
"""What GitHub asks for after a rate limit that names no time."""
_TRIES, _REDIRECTS, _MOST_PAGES = 3, 5, 200


class Api:
    def __init__(self, site: Site, client: httpx.Client) -> None:
        self.site, self._client = site, client

    def get(self, path: str, parse: Callable[[Any], T], **query: str | int) -> T:
        return self._parsed(self._request("GET", self.address(path, **query)), parse)

    def send(self, method: str, path: str, body: Object | None, parse: Callable[[Any], T]) -> T:
        return self._parsed(self._request(method, self.address(path), body), parse)

    def tell(self, method: str, path: str, body: Object | None = None) -> None:
        """As `send`, where the reply's content does not matter."""
        self._request(method, self.address(path), body)

    def all(self, path: str, parse: Callable[[Any], T], *, key: str | None = None, **query: str | int) -> Iterator[T]:
        """Every entry of a list. `key` is where the list is, in a reply that is an object."""

        def entries(reply: Any) -> list[T]:
            return [parse(each) for each in ((reply[key] or []) if key else reply)]

        url: str | None = self.first_page(path, 100, **query)
        count = page = 0
        while url:
            self.require_an_end(page)
            response = self._request("GET", url)
            yield from (found := self._parsed(response, entries))
            count, page = count + len(found), page + 1
            url, total = self._next(response), response.headers.get("x-total-count", "")
            if not url and found and total.isdecimal() and count < int(total):  # some of Gitea's lists have no link
                url = self.first_page(path, 100, **query, page=page + 1)

    def require_an_end(self, pages: int) -> None:
        if pages >= _MOST_PAGES:
            raise ForgeFailed(f"A list from {self.site.name} has not ended after {_MOST_PAGES} pages.")

    def first_page(self, path: str, size: int, **query: str | int) -> str:
        return self.address(path, **query, **{"limit" if self.site.is_gitea else "per_page": min(size, 100)})

    def page(self, url: str, parse: Callable[[Any], T]) -> tuple[T, str | None]:
        """What is on one page, and the address of the next if there is one."""
        response = self._request("GET", self._own(url))
        return self._parsed(response, parse), self._next(response)

    def graphql(self, query: str, variables: Object, parse: Callable[[Any], T]) -> T:
        def answer(reply: Any) -> T:
            if errors := list_of(reply.get("errors")):
                failure = Unavailable if errors[0].get("type") == "RATE_LIMITED" else ForgeFailed
                raise failure(f"GitHub refused: {'; '.join(text_of(each['message']) for each in errors)}")
            return parse(reply["data"])

        url = f"{self.site.api_url.removesuffix('/v3')}/graphql"
        return self._parsed(self._request("POST", url, {"query": query, "variables": variables}), answer)

    def address(self, path: str, **query: str | int) -> str:
        return f"{self.site.api_url}{path}" + (f"?{httpx.QueryParams(query)}" if query else "")

    def _next(self, response: httpx.Response) -> str | None:
        url = response.links.get("next", {}).get("url")
        if url == str(response.url):
            raise ForgeFailed(f"{self.site.name} gives a page as its own next.")
        return url and self._own(url)

    def _own(self, url: str) -> str:
        """The token is sent with every request, so no link or redirect may lead to another server."""
        if not url.startswith(f"{self.site.api_url}/"):
            message = f"{self.site.name} pointed to an address that is not under {self.site.api_url}."
            raise ForgeFailed(message, "Check GITHUB_API_URL or GITEA_SERVER_URL.")
        return url

    def _request(self, method: str, url: str, body: Object | None = None) -> httpx.Response:
        """A redirect keeps its method and its body. An HTTP client would turn a redirected write into a read."""
        for _ in range(_REDIRECTS):
            response = self._within_rate_limit(method, url, body)
            if not response.has_redirect_location:
                break
            url = self._own(str(response.url.join(response.headers["location"])))
        if not response.is_success:
            raise self._failure_of(response)
        return response

    def _within_rate_limit(self, method: str, url: str, body: Object | None) -> httpx.Response:
        """Wait out a short rate limit. After a long one, the user has to run the command again."""
        tries = 0
        while True:
            try:
                response = self._client.request(method, url, json=body)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise Unavailable(f"{self.site.api_url} did not answer ({type(error).__name__}).") from None
            if (wait := _seconds_to_wait(response)) is None:
                return response
            tries += 1
            if wait > _LONGEST_WAIT_SECONDS or tries == _TRIES:
                limit = Unavailable(
                    f"{self.site.name}'s rate limit is reached.", f"Run it again in {wait:.0f} seconds."
                )
                limit.seconds = wait
                raise limit
            time.sleep(wait)

    def _parsed(self, response: httpx.Response, parse: Callable[[Any], T]) -> T:
        try:
            return parse(response.json())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ForgeFailed(f"{self.site.name}'s answer does not have the documented shape ({error}).") from None

    def _failure_of(self, response: httpx.Response) -> ForgeFailed:
        status = response.status_code
        message = f"{self.site.name} answered {status} to {response.url.path}: {_cause(response) or 'no message'}."
        if status >= 500:
            return Unavailable(message, "Run it again in a minute.", status)
        fixes = {
            410: "It was deleted, or the repository has turned its issues off. Drop the reference to it.",
            **dict.fromkeys((401, 403, 404), f"Check --repo, and {self.site.token_variables[0]}."),
        }
        return ForgeFailed(message, fixes.get(status, "Remove the cause, then run the command again."), status)


def _cause(response: httpx.Response) -> str:
    with suppress(ValueError):
        reply = object_of(response.json())
        details = (text_of(object_of(each).get("message", each)) for each in list_of(reply.get("errors")))
        return ": ".join(filter(None, [text_of(reply.get("message")), *details]))[:300].rstrip(".")
    return ""


def _seconds_to_wait(response: httpx.Response) -> float | None:
    """None unless the reply is a rate limit."""
    if response.status_code not in (403, 429):
        return None
    after, reset = response.headers.get("retry-after", ""), response.headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return float(after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) - time.time())
    return _DEFAULT_WAIT_SECONDS if response.status_code == 429 or "rate limit" in _cause(response) else None
