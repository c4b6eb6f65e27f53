"""What the tools' inputs have in common: their types, and how they become a schema and a caller.

Models are loose about JSON types, so an input is taken as the command line would take it: a number for text,
one value for a list, and null for an input that is left out.
"""

import json
import os
from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from xledger.commands.adapters.caller import Caller, caller_at
from xledger.commands.services.service import MAX_SECONDS
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object, encodable
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.tokens import scrubbed


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return text.strip()


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


Name = Annotated[str, AfterValidator(_not_blank)]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Texts = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
JsonText = Annotated[str, BeforeValidator(_as_text), Field(json_schema_extra={"type": "object"})]


def told(description: str, default: object = None, **more: Any) -> Any:
    """An optional input."""
    return Field(default, description=description, **more)


def one_of(choices: Iterable[str]) -> dict[str, Any]:
    """For the schema alone. The service checks the value."""
    return {"type": "string", "enum": list(choices)}


class Answer(NamedTuple):
    data: object
    failed: bool = False


class _PlainSchema(GenerateJsonSchema):
    """Hosts' models read these schemas, so each input gets one plain type and no noise."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Tool(BaseModel):
    """A subclass is one tool: its docstring describes it, and its fields are its inputs."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    reads_only: ClassVar[bool] = False
    runs_commands: ClassVar[bool] = False
    """Hosts run their servers outside the agent's sandbox, so they are told to ask before they call such a tool."""
    advised: ClassVar[tuple[str, ...]] = ()
    """Inputs that the schema calls required, although another input or the environment can stand in for them."""

    session_id: Name | None = told("The calling session, if not the one that the host gives.")
    worktree: Name | None = told("The project's folder in the git worktree that you work in, if not the server's.")

    def run(self, caller: Caller) -> Answer:
        raise NotImplementedError

    def caller(self, server: Caller, warn: Callable[[str], None]) -> Caller:
        """The flags that the server was started with apply wherever the call gives none."""
        if self.worktree and not os.path.isdir(self.worktree):
            raise BadUsage("bad-usage", f"The worktree {self.worktree} is not a folder.", "See git worktree list.")
        caller = caller_at(
            self.worktree or server.given_root,
            warn,
            actor=getattr(self, "actor", None) or server.given_actor,
            session=self.session_id or server.given_session,
            writer_token=getattr(self, "writer_token", None),
            offline=server.offline,
        )
        if self.worktree and not caller.checkout.is_worktree_of(server.checkout):
            raise BadUsage("bad-usage", f"{self.worktree} is no worktree of this project.", "See git worktree list.")
        return caller._replace(named_session=server.named_session, is_cancelled=server.is_cancelled)

    @classmethod
    def input_schema(cls) -> Object:
        schema = cls.model_json_schema(schema_generator=_PlainSchema)
        required = [name for name in schema["properties"] if name in (*cls.advised, *schema.get("required", ()))]
        return {
            "type": "object",
            "properties": schema["properties"],
            "required": required,
            "additionalProperties": False,
        }

    @model_validator(mode="before")
    @classmethod
    def _fit_to_store(cls, given: Object) -> Object:
        """A handoff token is replaced by its fingerprint, except in the inputs that take one."""
        return {
            name: value if name.endswith("_token") else _scrubbed(value)
            for name, value in given.items()
            if value is not None
        }


class WritingTool(Tool):
    actor: Name | None = told("The name to record, if not the server's.")


class WritersTool(WritingTool):
    """One whose row in the gate table asks for the writer token."""

    writer_token: str | None = told("The token from scope_claim, if the scope has been claimed.")


def _scrubbed(value: object) -> object:
    if isinstance(value, dict):
        return {_scrubbed(key): _scrubbed(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_scrubbed(each) for each in value]
    return scrubbed(encodable(value)) if isinstance(value, str) else value
