"""Asking GitHub. Every failure is an error with a cause, so that no caller can take one for an answer."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from xledger.commands.services.triage import repos
from xledger.ledger.errors import BadUsage, Refusal, require_extra
from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.formats.github import Issue, issue_of, issues_in
from xledger.ledger.formats.issues import Ref

T = TypeVar("T")

_PATIENCE_SECONDS = 10
_TRIES = 3
_CLOSING = """query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) {
        closingIssuesReferences(first: 100, after: $cursor) {
            nodes { number repository { nameWithOwner } } pageInfo { hasNextPage endCursor }
    } } } }"""


class LookupFailed(Refusal):
    def __init__(self, message: str, fix: str = "Run the command again.", status: int | None = None) -> None:
        super().__init__("github-failed", message, fix, status=status)


class GitHub:
    def __init__(self, client: Any) -> None:
        self._client = client

    def page(self, url: str) -> tuple[list[Issue], str | None]:
        """The issues on one page, and the address of the next."""
        return self._ask(lambda: self._page(url, issues_in))

    def issue(self, ref: Ref) -> Issue:
        def parse() -> Issue:
            fields = self._json(f"/repos/{ref.repo}/issues/{ref.number}")
            if object_of(fields).get("pull_request"):
                raise LookupFailed(f"{ref} is a pull request.", "Name an issue.")
            return issue_of(fields)

        return self._ask(parse)

    def is_merged(self, ref: Ref) -> bool:
        return self._ask(lambda: bool(self._json(f"/repos/{ref.repo}/pulls/{ref.number}")["merged_at"]))

    def closed_by(self, pull: Ref) -> list[Ref]:
        """The issues that merging it would close."""
        owner, name = pull.repo.split("/")

        def parse() -> list[Ref]:
            found, variables = [], {"owner": owner, "name": name, "number": pull.number}
            while True:
                data = self._client.graphql(_CLOSING, variables)["repository"]["pullRequest"]["closingIssuesReferences"]
                for node in data["nodes"]:
                    found.append(
                        Ref(
                            (text_of(object_of(node.get("repository")).get("nameWithOwner")) or pull.repo).lower(),
                            node["number"],
                        )
                    )
                if not object_of(data.get("pageInfo")).get("hasNextPage"):
                    return found
                variables["cursor"] = data["pageInfo"]["endCursor"]

        return self._ask(parse)

    def comments(self, ref: Ref) -> list[str]:
        found: list[str] = []
        url: str | None = f"/repos/{ref.repo}/issues/{ref.number}/comments?per_page=100"
        while url:
            bodies, url = self._ask(partial(self._page, url, _bodies))
            found += bodies
        return found

    def comment(self, ref: Ref, body: str) -> None:
        self._ask(
            lambda: self._client.request("POST", f"/repos/{ref.repo}/issues/{ref.number}/comments", json={"body": body})
        )

    def close(self, ref: Ref) -> None:
        fields = {"state": "closed", "state_reason": "not_planned"}
        self._ask(lambda: self._client.request("PATCH", f"/repos/{ref.repo}/issues/{ref.number}", json=fields))

    def get(self, path: str) -> Object:
        return self._ask(lambda: object_of(self._json(path)))

    def _json(self, url: str) -> Any:
        return self._client.request("GET", url).json()

    def _page(self, url: str, parse: Callable[[Any], T]) -> tuple[T, str | None]:
        # The token goes with each request, so no address may lead it elsewhere.
        if not url.startswith(("/repos/", f"{repos.api_url()}/")):
            raise LookupFailed(f"GitHub's next page is not under {repos.api_url()}.", "Check GITHUB_API_URL.")
        response = self._client.request("GET", url)
        return parse(response.json()), response.raw_response.links.get("next", {}).get("url")

    def _ask(self, request: Callable[[], T]) -> T:
        """A short rate limit is waited out. A long one is the caller's to resume after."""
        from githubkit import exception

        tries = 0
        while True:
            try:
                return request()
            except exception.RateLimitExceeded as error:
                wait, tries = error.retry_after.total_seconds(), tries + 1
                if wait > _PATIENCE_SECONDS or tries == _TRIES:
                    raise LookupFailed(
                        "GitHub's rate limit is reached.", f"Run it again in {wait:.0f} seconds."
                    ) from None
                time.sleep(wait)
            except exception.RequestFailed as error:
                raise _refused(error.response) from None
            except exception.GraphQLFailed as error:
                raise LookupFailed(
                    f"GitHub refused: {'; '.join(e.message for e in error.response.errors or ())}"
                ) from None
            except exception.RequestError as error:
                raise LookupFailed(f"{repos.api_url()} did not answer ({type(error.exc).__name__}).") from None
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise LookupFailed(f"GitHub's answer has not the documented shape ({error}).") from None


@contextmanager
def connected() -> Iterator[GitHub]:
    """With no token, only public repositories can be read."""
    require_extra("github", "githubkit")
    import githubkit

    token, url = repos.token(), repos.api_url()
    if not url.startswith(("https://", "http://")) or (token and not (token[0].isascii() and token[0].isprintable())):
        raise BadUsage("bad-github", "GITHUB_API_URL is not a URL, or the token is not one.", "Correct or unset it.")
    with githubkit.GitHub(token and token[0], base_url=url, timeout=30, http_cache=False, auto_retry=False) as client:
        yield GitHub(client)


def _bodies(listing: Any) -> list[str]:
    return [text_of(each["body"]) for each in listing]


def _refused(response: Any) -> LookupFailed:
    status, said = response.status_code, ""
    with suppress(ValueError):
        said = text_of(object_of(response.json()).get("message"))[:200]
    fix = "Run it again in a minute." if status >= 500 or "rate limit" in said else "Check --repo, and GH_TOKEN."
    return LookupFailed(f"GitHub answered {status} to {response.url.path}: {said or 'no message'}.", fix, status)
