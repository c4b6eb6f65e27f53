"""A draft that splits a scope into stories."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from xledger.ledger.formats.exact_json import Object, Unreadable, object_of, texts_of
from xledger.ledger.formats.models import cause_of

Text = Annotated[str, Field(pattern=r"\S")]

_NARRATIVES = {
    "Description": "description",
    "ImplementationPlan": "implementation_plan",
    "UserStory": "user_story",
    "Traces": "traces",
}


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
        return list(dict.fromkeys(self.depends_on + texts_of(self.swarm.get("depends_on"))))

    def plan(self) -> Object:
        extra = self.model_extra or {}
        told = {key: extra.get(key) or extra.get(other) for key, other in _NARRATIVES.items()}
        narratives = {
            key: text if isinstance(text, str) else "\n".join(texts_of(text)) for key, text in told.items() if text
        }
        criteria = self.items or ([self.acceptance] if isinstance(self.acceptance, str) else self.acceptance)
        items = ({"title": each} if isinstance(each, str) else each.model_dump(exclude_none=True) for each in criteria)
        swarm = {key: extra[key] for key in ("file_scope", "verify_commands") if key in extra} | self.swarm
        return {
            "id": self.id,
            "title": self.title,
            "status": "proposed",
            "narratives": narratives | self.narratives,
            "items": [each | {"status": "pending"} for each in items],
            "metadata": {"kind": "story", "swarm": swarm | {"depends_on": self.needs}},
        }


class _Draft(BaseModel):
    stories: Annotated[
        list[Story], Field(min_length=1, max_length=500, validation_alias=AliasChoices("stories", "children"))
    ]


def stories(draft: object) -> list[Story]:
    try:
        found = _Draft.model_validate(object_of(draft)).stories
        TopologicalSorter({each.id: each.needs for each in found}).prepare()
    except ValidationError as error:
        raise Unreadable(cause_of(error)) from None
    except CycleError as error:
        raise Unreadable(f"its stories make a cycle: {' -> '.join(error.args[1][::-1])}") from None
    if len({each.id for each in found}) < len(found):
        raise Unreadable("two stories have one id")
    if bare := [each.id for each in found if not (each.items or each.acceptance)]:
        raise Unreadable(f"story {bare[0]} has neither items nor acceptance")
    return found
