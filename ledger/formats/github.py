"""An issue as GitHub's REST API or `gh issue list --json` gives it."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from xledger.ledger.formats.exact_json import Unreadable, object_of, text_of
from xledger.ledger.formats.models import cause_of
from xledger.ledger.times import exact, instant


def _either(*names: str) -> Any:
    return Field("", validation_alias=AliasChoices(*names))


Text = Annotated[str, BeforeValidator(text_of)]
Word = Annotated[str, BeforeValidator(lambda value: text_of(value).lower())]
Name = Annotated[str, BeforeValidator(lambda value: text_of(object_of(value).get("name", value)))]
Login = Annotated[str, BeforeValidator(lambda value: text_of(object_of(value).get("login", value)))]
Stamp = Annotated[str, BeforeValidator(lambda value: exact(at) if (at := instant(value)) else "")]


class Issue(BaseModel):
    """A body or an author can be null, and a label can be a string or an object."""

    number: int = Field(ge=1, lt=10**15, strict=True)
    title: Text
    state: Word = "open"
    state_reason: Word = _either("state_reason", "stateReason")
    body: Text = ""
    labels: Annotated[list[Name], BeforeValidator(lambda value: value or [])] = []
    author: Login = _either("author", "user")
    url: Text = _either("html_url", "url")
    created_at: Stamp = _either("created_at", "createdAt")
    closed_at: Stamp = _either("closed_at", "closedAt")


def issue_of(value: object) -> Issue:
    try:
        return Issue.model_validate(value)
    except ValidationError as error:
        raise Unreadable(cause_of(error)) from None


def issues_in(listing: object) -> list[Issue]:
    """The REST API lists pull requests among issues, and `gh api --slurp` gives a list of pages."""
    listing = object_of(listing).get("items", listing)
    if not isinstance(listing, list):
        raise Unreadable("it is not a list of issues")
    entries = (each for page in listing for each in (page if isinstance(page, list) else [page]))
    return [issue_of(each) for each in entries if not isinstance(object_of(each).get("pull_request"), dict)]


def checklist(body: str) -> list[str]:
    """The text of each task-list item. Those in code, comments and quotes do not count."""
    from markdown_it import MarkdownIt

    found, quoted, tokens = [], 0, MarkdownIt().disable("inline").parse(body)
    for opening, text in zip(tokens, tokens[2:], strict=False):
        quoted += opening.nesting * opening.type.startswith("blockquote")
        box = opening.type == "list_item_open" and text.type == "inline" and re.match(r"\[[ xX]\]\s+", text.content)
        if box and not quoted:
            found.append(" ".join(text.content[box.end() :].split()))
    return list(dict.fromkeys(found))
