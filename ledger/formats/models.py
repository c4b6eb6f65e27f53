"""What the pydantic models of outside input share."""

from typing import Annotated

from pydantic import Field, ValidationError

Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0, lt=2**53)]


def cause_of(error: ValidationError, *outer: str) -> str:
    """The first fault, after the path to it."""
    first = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, [*outer, *first["loc"]])), first["msg"]]))
