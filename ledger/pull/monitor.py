"""The lease on a pull request's review. It is a comment there, so that every machine sees the same one."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import exact, instant, timestamp

if TYPE_CHECKING:
    from xledger.ledger.formats.pulls import Comment

LASTS = timedelta(minutes=30)
PRIMITIVES = ("cursor-task", "spawn_subagent", "start_agent", "sessions_spawn", "openclaw-sessions-spawn")

_START, _END = "<!-- deft:review-owner -->", "<!-- /deft:review-owner -->"
_VALUE = r"[\w.:@/+=\[\]-]{1,200}"


class Monitor(NamedTuple):
    owner: str
    monitor_agent_id: str
    head_sha: str
    started_at: str
    expires_at: str
    platform_primitive: str
    comment: int = 0

    def is_for(self, head: str | None) -> bool:
        """Either side may give no head, or an abbreviated one."""
        ours, theirs = self.head_sha.lower(), (head or "").lower()
        return ours.startswith(theirs) or theirs.startswith(ours)

    def is_held_by(self, owner: str | None, agent: str | None) -> bool:
        return (owner or self.owner).lower() == self.owner.lower() and agent in (None, self.monitor_agent_id)

    def as_json(self) -> Object:
        return self._asdict()

    def block(self) -> str:
        return "\n".join([_START, *(f"{key}: {getattr(self, key)}" for key in self._fields[:-1]), _END])

    def __str__(self) -> str:
        return f"{self.monitor_agent_id} ({self.owner})"


def new(owner: str, agent: str, head: str | None, primitive: str, now: datetime) -> Monitor:
    for value in filter(None, (owner, agent, head)):
        if not re.fullmatch(_VALUE, value):
            message = f"{value[:80]!a} cannot be written into the comment."
            raise BadUsage("bad-usage", message, "Give an id with no spaces, of at most 200 characters.")
    return Monitor(owner, agent, head or "", timestamp(exact(now)), timestamp(exact(now + LASTS)), primitive)


def ended(now: datetime) -> str:
    return f"{_START}\nended_at: {timestamp(exact(now))}\n{_END}"


def live(comments: "Iterable[Comment]", head: str | None, now: datetime) -> list[Monitor]:
    """The first is the one that counts. A stranger's comment is no lease, nor is one that lasts too long."""
    found = (_in(each) for each in sorted(comments, key=lambda each: each.id) if each.is_by_the_team)
    return [
        each
        for each in found
        if each and each.is_for(head) and now < (instant(each.expires_at) or now) <= now + 2 * LASTS
    ]


def _in(comment: "Comment") -> Monitor | None:
    """The block must start a line, so that a reply which quotes it is not taken for one."""
    _, start, rest = f"\n{comment.body}".partition(f"\n{_START}")
    block, end, _ = rest.partition(_END)
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in block.splitlines())}
    if not (start and end and fields.get("monitor_agent_id")) or fields.get("ended_at") or fields.get("kind") == "pass":
        return None
    values = {key: fields.get(key, "") for key in Monitor._fields[:-1]}
    return Monitor(**values, comment=comment.id)
