"""What a page that may write can do. Each action calls the service of its verb, and so meets the same gates."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.authority import escalations
from xledger.commands.services.planning.edit import Edit, edit
from xledger.commands.services.scopes import comments, requeue, transitions
from xledger.commands.services.scopes.placing import Beside
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.models import cause_of
from xledger.ledger.scope.editing import BriefEdit
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.plan_fields import priority_in
from xledger.ledger.scope.ranking import MAX_RANK
from xledger.ledger.tokens import scrubbed

Text = Annotated[str, AfterValidator(scrubbed)]


class _Action(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    def run(self, caller: Caller) -> str:
        """Returns what was done, in words."""
        raise NotImplementedError


class Move(_Action):
    action: Literal["move"]
    scope: str
    before: str | None = None
    after: str | None = None

    @model_validator(mode="after")
    def _has_one_place(self) -> "Move":
        if bool(self.before) == bool(self.after):
            raise ValueError("give either before or after")
        return self

    def run(self, caller: Caller) -> str:
        edit(caller, [self.scope], Edit(beside=Beside(self.before or self.after or "", is_after=not self.before)))
        return "Moved in the queue."


class Rank(_Action):
    action: Literal["rank"]
    scope: str
    rank: Annotated[int, Field(gt=-MAX_RANK, lt=MAX_RANK)] | None
    priority: Annotated[str, AfterValidator(priority_in)] | None

    def run(self, caller: Caller) -> str:
        edit(caller, [self.scope], Edit(BriefEdit(Fields(rank=self.rank, priority=self.priority))))
        return "Ranked."


class Promote(_Action):
    action: Literal["promote"]
    scope: str

    def run(self, caller: Caller) -> str:
        transitions.promote(caller, self.scope)
        return "Promoted to pending."


class Requeue(_Action):
    action: Literal["requeue"]
    scope: str
    reason: Text
    confirm: bool = False

    def run(self, caller: Caller) -> str:
        requeue.requeue(caller, [self.scope], self.reason, confirm=self.confirm)
        return "It is back in the queue."


class Comment(_Action):
    action: Literal["comment"]
    scope: str
    text: Text

    def run(self, caller: Caller) -> str:
        comments.comment(caller, self.scope, self.text)
        return "Commented."


class Answer(_Action):
    action: Literal["answer"]
    id: str
    decision: str
    text: Text = ""

    def run(self, caller: Caller) -> str:
        said = self.text.strip() or None
        if self.decision == "answered" and not said:
            raise BadUsage("bad-usage", "The answer is blank.", "Type one, or choose another decision.")
        note, answer = (None, said) if self.decision == "answered" else (said, None)
        escalations.resolve(caller, self.id, self.decision, note, answer)
        return f"The escalation is {self.decision}."


_ANY: TypeAdapter[_Action] = TypeAdapter(
    Annotated[Move | Rank | Promote | Requeue | Comment | Answer, Field(discriminator="action")]
)


def perform(caller: Caller, body: bytes) -> dict[str, object]:
    try:
        action = _ANY.validate_json(body)
    except ValidationError as error:
        raise BadUsage("bad-usage", f"The request is invalid: {cause_of(error)}.", "Correct it.") from None
    warnings = list[str]()
    return {"done": action.run(caller._replace(warn=warnings.append, tell=lambda line: None)), "warnings": warnings}
