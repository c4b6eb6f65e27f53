"""What xledger asks of a forge. This is what GitHub and Gitea share; `github.py` and `gitea.py` have the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from xledger.commands.adapters.forge.api import Api
from xledger.commands.adapters.forge.failure import ForgeFailed
from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.formats.github import Issue, Repository, issue_of, issues_in
from xledger.ledger.formats.issues import Ref, Repo, host_of, ref_of
from xledger.ledger.formats.pulls import CheckRun, Comment, Pull, PullReview
from xledger.ledger.pull import closing


class Forge(ABC):
    def __init__(self, api: Api) -> None:
        self._api, self.site = api, api.site
        self._repositories: dict[str, Repository] = {}

    def login(self) -> str | None:
        """The login of the token's owner. An app's token, such as that of GitHub Actions, has none."""
        try:
            return self._api.get("/user", lambda user: str(user["login"]))
        except ForgeFailed as failure:
            if failure.status == 403:
                return None
            raise

    def repository(self, name: str) -> Repository:
        """It has another name than the one asked for if it was renamed."""
        if name not in self._repositories:
            self._repositories[name] = self._api.get(f"/repos/{name}", Repository.model_validate)
        return self._repositories[name]

    def require_own(self, repo: Repo) -> None:
        """A repository of the same name on another host is another repository."""
        if not self._has(repo):
            message = f"{repo.name} is on {repo.host}, and the forge in use is {self.site.web_url}."
            fix = "Set GH_HOST for GitHub Enterprise, or GITEA_SERVER_URL for Gitea or Forgejo. No other is supported."
            raise ForgeFailed(message, fix)

    def is_same(self, named: Ref, found: Ref) -> bool:
        """Whether a reference means the issue `found`, which is on this forge. A repository may have been renamed."""
        if named.number != found.number:
            return False
        try:
            names = {named.repo, found.repo}
            is_same_repo = len(names) == 1 or len({self.repository(each).name for each in names}) == 1
            return is_same_repo and (named.host == found.host or self._has(named.home))
        except ForgeFailed as failure:
            if failure.is_not_found:
                return False
            raise

    # Issues.

    def first_page(self, repo: Repo, state: str, size: int) -> str:
        """The address at which the listing of a repository's issues starts."""
        return self._api.first_page(f"{self._path(repo)}/issues", size, state=state)

    def page(self, url: str) -> tuple[list[Issue], str | None]:
        """The issues on one page, and the address of the next page if there is one."""
        return self._api.page(url, issues_in)

    def issue(self, ref: Ref) -> tuple[Issue, Ref | None]:
        """The issue and, if it has been transferred to another repository, what it is called there."""

        def parse(fields: object) -> Issue:
            if object_of(fields).get("pull_request"):
                raise ForgeFailed(f"{ref} is a pull request.", "Name an issue.")
            return issue_of(fields)

        if self.site.is_run_by_github:
            self.require_own(ref.home)
        issue = self._api.get(f"/repos/{ref.repo}/issues/{ref.number}", parse)
        now = ref_of(issue.url) or ref._replace(number=issue.number)
        if ref.host != now.host:
            self.require_own(ref.home)
        return issue, None if self.is_same(ref, now) else now

    def numbers_labelled(self, repo: Repo, label: str) -> set[int]:
        """Those of the open issues. Gitea lists every issue if it has no such label, so each is checked."""
        found = self._api.all(f"{self._path(repo)}/issues", issue_of, state="open", labels=label)
        return {each.number for each in found if label in each.labels}

    def close_as_not_planned(self, ref: Ref, issue: Issue) -> Issue:
        """Returns the issue as it is afterwards."""
        changes = {"state": "closed", "state_reason": "not_planned"}
        self._api.tell("PATCH", self._issue_path(ref), changes)
        return issue.model_copy(update=changes)

    @abstractmethod
    def add_label(self, ref: Ref, label: str) -> None: ...

    @abstractmethod
    def remove_label(self, ref: Ref, label: str) -> None: ...

    # Comments, on an issue or a pull request.

    def comments(self, ref: Ref) -> list[Comment]:
        """Oldest first."""
        return list(self._api.all(f"{self._issue_path(ref)}/comments", Comment.model_validate))

    def comment(self, ref: Ref, body: str) -> Comment:
        return self._api.send("POST", f"{self._issue_path(ref)}/comments", {"body": body}, Comment.model_validate)

    def edit_comment(self, repo: Repo, comment: int, body: str) -> None:
        self._api.tell("PATCH", f"{self._path(repo)}/issues/comments/{comment}", {"body": body})

    # Pull requests.

    def pull(self, ref: Ref) -> Pull:
        return self._api.get(self._pull_path(ref), Pull.model_validate)

    @abstractmethod
    def pulls_from(self, repo: Repo, branch: str, state: str) -> list[Pull]:
        """Those from one of the repository's own branches, the latest first. `state` is `open`, `closed` or `all`."""

    def open_pulls(self, repo: Repo) -> list[Pull]:
        return list(self._api.all(f"{self._path(repo)}/pulls", Pull.model_validate, state="open"))

    def open_pull(self, repo: Repo, branch: str, base: str, title: str, body: str, *, draft: bool = False) -> Pull:
        fields = {"head": branch, "base": base, "body": body, **self._title_fields(title, draft=draft)}
        return self._api.send("POST", f"{self._path(repo)}/pulls", fields, Pull.model_validate)

    def edit_pull(self, pull: Pull, fields: Object) -> None:
        self._api.tell("PATCH", self._pull_path(pull.ref), fields)

    def commit_messages(self, pull: Pull) -> list[str]:
        path = f"{self._pull_path(pull.ref)}/commits"
        found = list(self._api.all(path, lambda each: str(each["commit"]["message"])))
        if len(found) < pull.commits:
            message = f"{pull.ref} has {pull.commits} commits, and {self.site.name} lists only {len(found)}."
            raise ForgeFailed(message, "Squash some of them, or split the pull request.")
        return found

    def closed_by(self, pull: Pull) -> list[Ref]:
        """The issues that merging would close. The title counts too, since a squash makes it a commit's message."""
        hits = (hit for text in (pull.title, *self.commit_messages(pull)) for hit in closing.hits(text))
        own_hosts = ("", self.site.host, host_of(pull.url))
        found = [each for each in (*self._linked(pull), *(each.issue for each in hits)) if each.host in own_hosts]
        return list(dict.fromkeys(each.within(pull.ref.home)._replace(host="") for each in found))

    def reviews(self, pull: Pull) -> list[PullReview]:
        """Oldest first."""
        return list(self._api.all(f"{self._pull_path(pull.ref)}/reviews", PullReview.model_validate))

    def checks(self, repo: Repo, commit: str) -> list[CheckRun]:
        """The latest result of each."""
        return list(self._api.all(f"{self._path(repo)}/commits/{commit}/status", CheckRun.of_status, key="statuses"))

    @abstractmethod
    def merge(self, pull: Pull, method: str) -> None:
        """The forge refuses if the head is no longer `pull.head`."""

    @abstractmethod
    def cancel_auto_merge(self, pull: Pull) -> None: ...

    @abstractmethod
    def _linked(self, pull: Pull) -> Iterable[Ref]:
        """The issues that the pull request closes by its description, or by a link that someone made."""

    @abstractmethod
    def _title_fields(self, title: str, *, draft: bool) -> Object: ...

    def _issue_path(self, ref: Ref) -> str:
        return f"{self._path(ref.home)}/issues/{ref.number}"

    def _pull_path(self, ref: Ref) -> str:
        return f"{self._path(ref.home)}/pulls/{ref.number}"

    def _path(self, repo: Repo) -> str:
        self.require_own(repo)
        return f"/repos/{repo.name}"

    def _has(self, repo: Repo) -> bool:
        """Behind a proxy, or over SSH, a forge has other hosts than that of its API. Its own reply names them."""
        if repo.host in ("", self.site.host):
            return True
        return not self.site.is_run_by_github and repo.host in self.repository(repo.name).hosts
