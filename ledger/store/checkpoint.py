"""A checkpoint: the heads of the carried streams, and, apart from them, how far one database's log reached."""

from sqlite3 import Connection
from typing import Literal

import orjson
from pydantic import BaseModel, ValidationError

from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.models import cause_of
from xledger.ledger.kinds import travels_in_git
from xledger.ledger.store import log
from xledger.ledger.store.event import Heads


class Local(BaseModel):
    instance: str
    position: int
    chain: str


class Checkpoint(BaseModel):
    xledger_checkpoint: Literal[1]
    heads: dict[str, Heads]
    local: Local

    def content(self) -> bytes:
        return orjson.dumps(self.model_dump(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def take(db: Connection, instance: str, reached: dict[str, Heads]) -> Checkpoint:
    """`reached` gives the heads of the streams that the checkout holds only part of."""
    heads = {}
    for name, events in log.by_stream(db):
        own = tuple(sorted({event.id for event in events}.difference(*(event.parents for event in events))))
        if travels_in_git(name) and reached.get(name, own):
            heads[name] = reached.get(name, own)
    local = Local(instance=instance, position=log.count(db), chain=_chain_at(db, log.count(db)))
    return Checkpoint(xledger_checkpoint=1, heads=heads, local=local)


def parse(content: bytes) -> Checkpoint:
    try:
        return Checkpoint.model_validate_json(content)
    except ValidationError as error:
        message = f"That is not a checkpoint: {cause_of(error)}."
        raise BadUsage("bad-checkpoint", message, "Give a file as ledger:checkpoint wrote it, in UTF-8.") from None


def missing(db: Connection, checkpoint: Checkpoint) -> list[tuple[str, str]]:
    """Each head that the log lacks, with its stream. An id covers all the ancestors of its event."""
    return [(name, head) for name, heads in checkpoint.heads.items() for head in heads if not log.has(db, head)]


def is_continued(db: Connection, instance: str, checkpoint: Checkpoint) -> bool:
    """Only the database that it was taken from can be asked this."""
    local = checkpoint.local
    return local.instance != instance or _chain_at(db, min(local.position, 2**62)) == local.chain


def _chain_at(db: Connection, position: int) -> str:
    return str(db.execute("SELECT coalesce(max(chain), '') FROM events WHERE position = ?", (position,)).fetchone()[0])
