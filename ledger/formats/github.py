"""An issue or a repository, as the API of GitHub or Gitea gives it, or `gh issue list --json`."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from xledger.ledger.formats.exact_json import Unreadable, object_of, text_of
from xledger.ledger.formats.issues import host_of
from xledger.ledger.formats.models import cause_of
from xledger.ledger.times import exact, instant


def _either(*names: str) -> Any:
    """A field that the REST API and `gh` give under different names."""
    return Field("", validation_alias=AliasChoices(*names))


def _known_state(state: str) -> str:
    """Any other word would count as closed."""
    if state not in ("open", "closed", "merged"):
        raise ValueError("it must be open or closed")
    return state


Text = Annotated[str, BeforeValidator(text_of)]
LowerCase = Annotated[str, BeforeValidator(lambda value: text_of(value).strip().lower())]
Label = Annotated[str, BeforeValidator(lambda value: text_of(object_of(value).get("name", value)))]
Login = Annotated[str, BeforeValidator(lambda value: text_of(object_of(value).get("login", value)))]
Milestone = Annotated[str, BeforeValidator(lambda value: text_of(object_of(value).get("title", value)))]
Time = Annotated[str, BeforeValidator(lambda value: exact(at) if (at := instant(value)) else "")]


class Issue(BaseModel):
    """A body or an author can be null, and a label can be a string or an object."""

    number: int = Field(ge=1, lt=10**15, strict=True)
    title: Text
    state: Annotated[LowerCase, AfterValidator(_known_state)] = "open"
    state_reason: LowerCase = _either("state_reason", "stateReason")
    body: Text = ""
    labels: Annotated[list[Label], BeforeValidator(lambda value: value or [])] = []
    author: Login = _either("author", "user")
    url: Text = _either("html_url", "url")
    created_at: Time = _either("created_at", "createdAt")
    closed_at: Time = _either("closed_at", "closedAt")
    updated_at: Time = _either("updated_at", "updatedAt")
    milestone: Milestone = ""
    milestone_state: LowerCase = Field(
        "", validation_alias=AliasChoices(AliasPath("milestone", "state"), "milestone_state")
    )


class Repository(BaseModel):
    name: LowerCase = Field(validation_alias="full_name")
    html_url: Text = ""
    ssh_url: Text = ""

    @property
    def hosts(self) -> set[str]:
        return {host_of(self.html_url), host_of(self.ssh_url)}


def issue_of(value: object) -> Issue:
    try:
        return Issue.model_validate(value)
    except ValidationError as error:
        raise Unreadable(cause_of(error)) from None


def issues_in(listing: object) -> list[Issue]:
    """The issues in a list, in a search result, or in the list of pages that `gh api --slurp` gives.

    The REST API lists pull requests among the issues. They are left out.
    """
    listing = object_of(listing).get("items", listing)
    if not isinstance(listing, list):
        raise Unreadable("it is not a list of issues")
    entries = (each for page in listing for each in (page if isinstance(page, list) else [page]))
    return [issue_of(each) for each in entries if not isinstance(object_of(each).get("pull_request"), dict)]


def checklist(body: str) -> list[str]:
    """The text of each task-list item. Those in code, comments and quotes do not count."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().disable("inline").parse(body)
    found, quote_depth = [], 0
    # A list item's text is two tokens after its start, since the start of a paragraph comes between them.
    for token, text in zip(tokens, tokens[2:], strict=False):
        if token.type.startswith("blockquote"):
            quote_depth += token.nesting
        starts_item = token.type == "list_item_open" and text.type == "inline"
        if starts_item and not quote_depth and (box := re.match(r"\[[ xX]\]\s+", text.content)):
            found.append(" ".join(text.content[box.end() :].split()))
    return list(dict.fromkeys(found))
