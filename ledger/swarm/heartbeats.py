"""A worker's signs of life: the record that it writes, and the calls that the hook sees it make."""

import re
from datetime import datetime, timedelta

from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import exact, instant, spoken, timestamp

THRESHOLD_MINUTES = 30
AGENT_ID = r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,199}"
"""An id becomes the name of a file."""

_PHASES = ("starting", "implementing", "validating", "committing", "pushing", "polling", "fixing", "terminal")
_ENDS = ("CLEAN", "ERRORED", "TIMEOUT", "STALL", "FAILED", "BLOCKED")
_REQUIRED = ("agent_id", "parent_id", "last_heartbeat_at", "last_message", "phase")
_CLOCK_SKEW = timedelta(minutes=5)


class Worker(NamedTuple):
    id: str
    path: str
    """Of its record, even if it has written none."""
    fields: Object
    """Empty if it has written none."""
    fault: str | None
    last_call: datetime | None

    @property
    def last_seen(self) -> datetime | None:
        stated = None if self.fault else instant(self.fields.get("last_heartbeat_at"))
        return max(filter(None, (stated, self.last_call)), default=None)

    def state(self, now: datetime, threshold: timedelta) -> str:
        """`alive`, `ended`, `stale` or `malformed`."""
        if self.fault:
            return "malformed"
        if self.fields.get("terminal_state"):
            return "ended"
        return "alive" if self.last_seen and now - self.last_seen <= threshold else "stale"

    def in_words(self, now: datetime) -> str:
        if self.fault or not self.last_seen:
            return self.fault or "it has shown no sign of life"
        how = "its last tool call" if self.last_seen == self.last_call else "its last heartbeat"
        ago = spoken(max(0, (now - self.last_seen).total_seconds()))
        said = (text_of(self.fields.get(key)) for key in ("terminal_state", "phase", "last_message"))
        return "; ".join(filter(None, [f"{how} was {ago} ago", *said]))

    def as_json(self, now: datetime, threshold: timedelta) -> Object:
        state, seen = self.state(now, threshold), self.last_seen
        stated = {key: self.fields.get(key) for key in (*_REQUIRED[1:], "terminal_state", "pr_number")}
        return {
            "agent_id": self.id,
            "path": self.path,
            "state": state,
            **stated,
            "last_call_at": self.last_call and timestamp(exact(self.last_call)),
            "age_seconds": seen and round((now - seen).total_seconds()),
            "is_stale": state == "stale",
            "fault": self.fault,
        }


def is_usable_id(name: str) -> bool:
    return bool(re.fullmatch(AGENT_ID, name)) and not name.endswith(".ack")


def fault_in(record: object, name: str, now: datetime) -> str | None:
    """Why this is no heartbeat of the agent `name`. One from the future would keep a dead worker alive."""
    fields = object_of(record)
    if lacking := [key for key in _REQUIRED if not isinstance(fields.get(key), str)]:
        return f"it lacks {', '.join(lacking)}"
    at, end = fields["last_heartbeat_at"].strip(), fields.get("terminal_state")
    moment = instant(at) if at.upper().endswith(("Z", "+00:00")) else None
    faults = {
        f"its agent_id is not {name}": fields["agent_id"] != name,
        "its last_heartbeat_at is not an ISO time in UTC": moment is None,
        "its last_heartbeat_at is in the future": moment is not None and moment > now + _CLOCK_SKEW,
        f"its phase is not one of {', '.join(_PHASES)}": fields["phase"] not in _PHASES,
        f"its terminal_state is not one of {', '.join(_ENDS)}": end not in _ENDS
        and (end is not None or fields["phase"] == "terminal"),
    }
    return next((words for words, holds in faults.items() if holds), None)
