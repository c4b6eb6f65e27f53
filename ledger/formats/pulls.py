"""A pull request, its comments, its reviews and its checks, as the API of GitHub or Gitea gives them."""

from typing import Annotated, Any, Literal, Self

from pydantic import AliasPath, BaseModel, Field, StringConstraints

from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.formats.github import Login, LowerCase, Text
from xledger.ledger.formats.issues import REPO, Ref
from xledger.ledger.named_tuple import NamedTuple

Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]

_TEAM = ("owner", "member", "collaborator")
_GREEN = ("success", "neutral", "skipped")


def _at(*path: str, default: object = ...) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class Pull(BaseModel):
    number: int = Field(ge=1, lt=10**15, strict=True)
    repo: Annotated[str, StringConstraints(to_lower=True, pattern=f"^{REPO}$")] = _at("base", "repo", "full_name")
    """Its name today, whichever was asked for."""
    url: Text = _at("html_url")
    title: Text
    body: Text = ""
    author: Login = _at("user", default="")
    state: Literal["open", "closed"]
    draft: bool = False
    head: Commit = _at("head", "sha")
    head_repo: LowerCase = _at("head", "repo", "full_name", default="")
    head_label: Text = _at("head", "label")
    base: Text = _at("base", "ref")
    mergeable: bool | None = None
    """None while GitHub is working it out, and in a list. Gitea says false while it does."""
    merged_at: Text = ""
    merge_commit: Text = _at("merge_commit_sha", default="")
    commits: int = 0
    """How many it has, where the forge says."""
    node_id: Text = ""
    auto_merge: Object | None = None

    @property
    def ref(self) -> Ref:
        return Ref(self.repo, self.number)

    @property
    def branch(self) -> str:
        """From the label, since Gitea gives another `ref` once the branch has been deleted."""
        return self.head_label.rpartition(":")[2]

    @property
    def is_merged(self) -> bool:
        return bool(self.merged_at)

    @property
    def is_from_fork(self) -> bool:
        return self.head_repo != self.repo


class _Authored(BaseModel):
    author: Login = _at("user", default="")
    author_type: Text = _at("user", "type", default="")
    association: LowerCase | None = _at("author_association", default=None)
    official: bool = True

    @property
    def is_by_a_member(self) -> bool:
        """Anyone can comment on a public repository, and approve there.

        GitHub says how each author stands to the repository. Gitea says so only of a review.
        """
        is_member = self.official if self.association is None else self.association in _TEAM
        return is_member and self.author_type != "Bot"


class Comment(_Authored):
    id: int
    body: Text = ""

    @property
    def is_by_the_team(self) -> bool:
        """A bot is one that the repository's owners have installed."""
        return self.is_by_a_member or self.author_type == "Bot"


class PullReview(_Authored):
    state: LowerCase
    commit: Text = _at("commit_id", default="")
    body: Text = ""
    dismissed: bool = False

    @property
    def decision(self) -> Literal["approved", "changes", "dismissed"] | None:
        """None for a review that only comments, is unfinished, or has only been asked for."""
        if self.dismissed or self.state == "dismissed":
            return "dismissed"
        if self.state in ("changes_requested", "request_changes"):
            return "changes"
        return "approved" if self.state == "approved" else None


class CheckRun(NamedTuple):
    name: str
    state: Literal["green", "failed", "cancelled", "queued", "running"]
    since: str = ""

    @classmethod
    def of_run(cls, run: Any) -> Self:
        """One of GitHub's check runs. An end that is not known to be good is a failure."""
        name, since = str(run["name"]), text_of(run.get("started_at"))
        if run["status"] != "completed":
            return cls(name, "queued" if run["status"] == "queued" else "running", since)
        if run["conclusion"] == "cancelled":
            return cls(name, "cancelled")
        return cls(name, "green" if run["conclusion"] in _GREEN else "failed")

    @classmethod
    def of_status(cls, status: Any) -> Self:
        """A commit status. Gitea has `status` where GitHub has `state`."""
        state = status.get("state") or status["status"]
        return cls(
            str(status["context"]), "green" if state in _GREEN else "running" if state == "pending" else "failed"
        )
