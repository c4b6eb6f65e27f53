"""A draft that splits a scope into stories."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable, object_of, texts_of
from xledger.ledger.formats.models import cause_of

MAX_DRAFT_BYTES = 1 << 20

Text = Annotated[str, Field(pattern=r"\S")]

_NARRATIVES = {
    "Description": "description",
    "ImplementationPlan": "implementation_plan",
    "UserStory": "user_story",
    "Traces": "traces",
}
"""The narratives that a story may give as keys of its own, each with its other spelling."""


class _Item(BaseModel):
    """Only what describes a criterion is read, so that a draft cannot arrive ticked or with evidence."""

    title: Text
    id: Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]+(\.[a-zA-Z0-9_-]+)*$")] | None = None
    narrative: dict[str, str] | None = None


class Story(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: Text
    title: Text
    items: list[Text | _Item] = []
    acceptance: list[Text] | Text = []
    narratives: dict[str, str] = {}
    swarm: dict[str, Any] = {}
    depends_on: list[str] = Field([], validation_alias=AliasChoices("depends_on", "dependencies"))

    @property
    def needs(self) -> list[str]:
        """The ids that it depends on, from both places where a draft may list them."""
        return list(dict.fromkeys(self.depends_on + texts_of(self.swarm.get("depends_on"))))

    def plan(self) -> Object:
        """The `plan` object of the story's brief."""
        extra = self.model_extra or {}
        swarm = {key: extra[key] for key in ("file_scope", "verify_commands") if key in extra} | self.swarm
        return {
            "id": self.id,
            "title": self.title,
            "status": "proposed",
            "narratives": self._narratives_in_own_keys() | self.narratives,
            "items": [each | {"status": "pending"} for each in self._criteria()],
            "metadata": {"kind": "story", "swarm": swarm | {"depends_on": self.needs}},
        }

    def _narratives_in_own_keys(self) -> dict[str, str]:
        extra, found = self.model_extra or {}, {}
        for key, other_spelling in _NARRATIVES.items():
            if text := extra.get(key) or extra.get(other_spelling):
                found[key] = text if isinstance(text, str) else "\n".join(texts_of(text))
        return found

    def _criteria(self) -> list[Object]:
        """`acceptance` counts only in a story that has no `items`."""
        acceptance = [self.acceptance] if isinstance(self.acceptance, str) else self.acceptance
        criteria = self.items or acceptance
        return [{"title": each} if isinstance(each, str) else each.model_dump(exclude_none=True) for each in criteria]


class _Draft(BaseModel):
    stories: Annotated[
        list[Story], Field(min_length=1, max_length=500, validation_alias=AliasChoices("stories", "children"))
    ]


def parse(content: bytes) -> object:
    """The JSON in a draft's file."""
    if len(content) > MAX_DRAFT_BYTES:
        raise Unreadable(f"it is over the limit of {MAX_DRAFT_BYTES >> 20} MiB")
    return exact_json.loads(exact_json.decode(content))


def stories(draft: object) -> list[Story]:
    """The stories of a parsed draft. Each must have an id of its own and a criterion, and they must make no cycle."""
    try:
        found = _Draft.model_validate(object_of(draft)).stories
        TopologicalSorter({each.id: each.needs for each in found}).prepare()
    except ValidationError as error:
        raise Unreadable(cause_of(error)) from None
    except CycleError as error:
        raise Unreadable(f"its stories make a cycle: {' -> '.join(error.args[1][::-1])}") from None
    if len({each.id for each in found}) < len(found):
        raise Unreadable("two stories have one id")
    if without_criteria := [each.id for each in found if not (each.items or each.acceptance)]:
        raise Unreadable(f"story {without_criteria[0]} has neither items nor acceptance")
    return found
