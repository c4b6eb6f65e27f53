"""Comments on a scope. They have a stream of their own and never change the brief, so they cannot conflict."""

from xledger.ledger.errors import BadUsage
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Disowned, Subject

MAX_CHARACTERS = 20_000


@payload
class Commented(Payload):
    TYPE = "comment.added"

    text: str

    def validate(self, stream: str) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise ValueError("its comment is over the size limit")

    def redacted(self) -> Payload:
        return self.but(text="[redacted]")


class Comment(NamedTuple):
    event: Event
    text: str


def stream_of(first_name: str) -> str:
    return f"comment/{first_name}"


def comment(text: str) -> Commented:
    if len(text) > MAX_CHARACTERS:
        message = f"The comment is over the limit of {MAX_CHARACTERS:,} characters."
        raise BadUsage("too-large", message, "Put the text in a file of the project, and name that in the comment.")
    return Commented(text)


def _evolve(state: tuple[Comment, ...] | None, payload: Payload, event: Event) -> tuple[Comment, ...]:
    earlier = state or ()
    return (*earlier, Comment(event, payload.text)) if isinstance(payload, Commented) else earlier


COMMENT = Subject([Commented, Disowned], _evolve)
