"""GitHub's API. Every failure raises an error with its cause, so that no caller can mistake one for an answer."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from xledger.commands.adapters import github_access
from xledger.ledger.errors import BadUsage, Refusal, require_extra
from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.formats.github import Issue, issue_of, issues_in
from xledger.ledger.formats.issues import Ref

T = TypeVar("T")

_LARGEST_PAGE = 100
_LONGEST_WAIT_SECONDS = 10
_TRIES = 3
_CLOSING_ISSUES_QUERY = """query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) {
        closingIssuesReferences(first: 100, after: $cursor) {
            nodes { number repository { nameWithOwner } } pageInfo { hasNextPage endCursor }
    } } } }"""


class LookupFailed(Refusal):
    def __init__(self, message: str, fix: str = "Run the command again.", status: int | None = None) -> None:
        super().__init__("github-failed", message, fix, status=status)

    @property
    def is_not_found(self) -> bool:
        """Whether GitHub said that the thing does not exist, or was deleted."""
        return self.details["status"] in (404, 410)


class GitHub:
    def __init__(self, client: Any) -> None:
        self._client = client

    def login(self) -> str:
        """The login of the token's owner."""
        return str(self._get_object("/user").get("login"))

    def require_repository(self, repo: str) -> None:
        """Raise unless the token can see the repository."""
        self._get_object(f"/repos/{repo}")

    def page(self, url: str) -> tuple[list[Issue], str | None]:
        """The issues on one page, and the address of the next page if there is one."""
        return self._ask(lambda: self._get_page(url, issues_in))

    def issue(self, ref: Ref) -> Issue:
        def request() -> Issue:
            fields = self._get_json(_issue_path(ref))
            if object_of(fields).get("pull_request"):
                raise LookupFailed(f"{ref} is a pull request.", "Name an issue.")
            return issue_of(fields)

        return self._ask(request)

    def is_merged(self, pull: Ref) -> bool:
        return self._ask(lambda: bool(self._get_json(f"/repos/{pull.repo}/pulls/{pull.number}")["merged_at"]))

    def closed_by(self, pull: Ref) -> list[Ref]:
        """The issues that merging the pull request would close."""
        owner, name = pull.repo.split("/")

        def request() -> list[Ref]:
            found: list[Ref] = []
            variables = {"owner": owner, "name": name, "number": pull.number}
            while True:
                answer = self._client.graphql(_CLOSING_ISSUES_QUERY, variables)
                page = answer["repository"]["pullRequest"]["closingIssuesReferences"]
                found += [_ref_of_node(node, pull.repo) for node in page["nodes"]]
                if not object_of(page.get("pageInfo")).get("hasNextPage"):
                    return found
                variables["cursor"] = page["pageInfo"]["endCursor"]

        return self._ask(request)

    def comments(self, ref: Ref) -> list[str]:
        """The text of each comment on the issue, oldest first."""
        found: list[str] = []
        url: str | None = f"{_issue_path(ref)}/comments?per_page={_LARGEST_PAGE}"
        while url:
            bodies, url = self._ask(partial(self._get_page, url, _bodies))
            found += bodies
        return found

    def comment(self, ref: Ref, body: str) -> None:
        self._ask(lambda: self._client.request("POST", f"{_issue_path(ref)}/comments", json={"body": body}))

    def close_as_not_planned(self, ref: Ref, issue: Issue) -> Issue:
        """Returns the issue as it is afterwards."""
        changes = {"state": "closed", "state_reason": "not_planned"}
        self._ask(lambda: self._client.request("PATCH", _issue_path(ref), json=changes))
        return issue.model_copy(update=changes)

    def _get_object(self, path: str) -> Object:
        return self._ask(lambda: object_of(self._get_json(path)))

    def _get_json(self, path: str) -> Any:
        return self._client.request("GET", path).json()

    def _get_page(self, url: str, parse: Callable[[Any], T]) -> tuple[T, str | None]:
        # The token is sent with every request, so a link to the next page must not lead to another server.
        api_url = github_access.api_url()
        if not url.startswith(("/repos/", f"{api_url}/")):
            raise LookupFailed(f"GitHub's next page is not under {api_url}.", "Check GITHUB_API_URL.")
        response = self._client.request("GET", url)
        return parse(response.json()), response.raw_response.links.get("next", {}).get("url")

    def _ask(self, request: Callable[[], T]) -> T:
        """Run a request, and turn each way in which it can fail into `LookupFailed`."""
        from githubkit import exception

        try:
            return _within_rate_limit(request)
        except exception.RequestFailed as error:
            raise _failure_of(error.response) from None
        except exception.GraphQLFailed as error:
            causes = "; ".join(each.message for each in error.response.errors or ())
            raise LookupFailed(f"GitHub refused: {causes}") from None
        except exception.RequestError as error:
            raise LookupFailed(f"{github_access.api_url()} did not answer ({type(error.exc).__name__}).") from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise LookupFailed(f"GitHub's answer does not have the documented shape ({error}).") from None


@contextmanager
def connected() -> Iterator[GitHub]:
    """With no token, only public repositories can be read."""
    require_extra("github", "githubkit")
    import githubkit

    token, url = github_access.token(), github_access.api_url()
    secret = token.secret if token else None
    is_bad_token = secret is not None and not (secret.isascii() and secret.isprintable())
    if is_bad_token or not url.startswith(("https://", "http://")):
        message = "GITHUB_API_URL is not a URL, or the token has characters that no token has."
        raise BadUsage("bad-github", message, "Correct or unset it.")
    with githubkit.GitHub(secret, base_url=url, timeout=30, http_cache=False, auto_retry=False) as client:
        yield GitHub(client)


def first_page(repo: str, state: str, size: int) -> str:
    """The address at which the listing of a repository's issues starts."""
    return f"/repos/{repo}/issues?state={state}&per_page={min(size, _LARGEST_PAGE)}"


def _within_rate_limit(request: Callable[[], T]) -> T:
    """Wait out a short rate limit. After a long one, the user has to run the command again."""
    from githubkit.exception import RateLimitExceeded

    tries = 0
    while True:
        try:
            return request()
        except RateLimitExceeded as error:
            tries += 1
            wait = error.retry_after.total_seconds()
            if wait > _LONGEST_WAIT_SECONDS or tries == _TRIES:
                raise LookupFailed("GitHub's rate limit is reached.", f"Run it again in {wait:.0f} seconds.") from None
            time.sleep(wait)


def _issue_path(ref: Ref) -> str:
    return f"/repos/{ref.repo}/issues/{ref.number}"


def _ref_of_node(node: Any, default_repo: str) -> Ref:
    repo = text_of(object_of(node.get("repository")).get("nameWithOwner")) or default_repo
    return Ref(repo.lower(), node["number"])


def _bodies(comments: Any) -> list[str]:
    return [text_of(each["body"]) for each in comments]


def _failure_of(response: Any) -> LookupFailed:
    status, cause = response.status_code, ""
    with suppress(ValueError):
        cause = text_of(object_of(response.json()).get("message"))[:200]
    is_temporary = status >= 500 or "rate limit" in cause
    fix = "Run it again in a minute." if is_temporary else "Check --repo, and GH_TOKEN."
    return LookupFailed(f"GitHub answered {status} to {response.url.path}: {cause or 'no message'}.", fix, status)
