"""A checkpoint, against which a log can later be checked.

It holds the heads of the streams that travel in git, which any clone can check. It also holds the position and the
running hash that one database's log had reached, which cover that database's local streams too.
"""

from sqlite3 import Connection
from typing import Literal

import orjson
from pydantic import BaseModel, ValidationError

from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.models import cause_of
from xledger.ledger.store import log
from xledger.ledger.store.event import Heads
from xledger.ledger.store.kinds import travels_in_git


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
    """Where the checkout has only part of a stream, `reached` gives the heads to use in place of the ledger's."""
    heads = {}
    for name, events in log.by_stream(db):
        latest = tuple(sorted({event.id for event in events}.difference(*(event.parents for event in events))))
        if travels_in_git(name) and reached.get(name, latest):
            heads[name] = reached.get(name, latest)
    local = Local(instance=instance, position=log.count(db), chain=_chain_at(db, log.count(db)))
    return Checkpoint(xledger_checkpoint=1, heads=heads, local=local)


def parse(content: bytes) -> Checkpoint:
    try:
        return Checkpoint.model_validate_json(content)
    except ValidationError as error:
        message = f"That is not a checkpoint: {cause_of(error)}."
        raise BadUsage("bad-checkpoint", message, "Give a file as ledger:checkpoint wrote it, in UTF-8.") from None


def missing(db: Connection, checkpoint: Checkpoint) -> list[tuple[str, str]]:
    """The stream and id of each head that the log lacks. Heads are enough, since an id hashes its parents' ids."""
    return [(name, head) for name, heads in checkpoint.heads.items() for head in heads if not log.has(db, head)]


def is_continued(db: Connection, instance: str, checkpoint: Checkpoint) -> bool:
    """Whether the log still starts with the rows that it had at the checkpoint.

    Rows are ordered differently in each database, so any database but the checkpoint's own passes.
    """
    local = checkpoint.local
    return local.instance != instance or _chain_at(db, min(local.position, 2**62)) == local.chain


def _chain_at(db: Connection, position: int) -> str:
    return str(db.execute("SELECT coalesce(max(chain), '') FROM events WHERE position = ?", (position,)).fetchone()[0])
