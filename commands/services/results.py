"""Results that many services give, with the JSON that the command line and MCP both print for them."""

from collections.abc import Sequence

from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event


def summary(scope: Scope) -> Object:
    return {
        "name": scope.name,
        "path": scope.place.path,
        "folder": scope.folder,
        "status": scope.status,
        "title": scope.brief.title,
    }


class Change(NamedTuple):
    """What an action did to one scope."""

    scope: Scope
    """As it is afterwards."""
    events: Sequence[Event]
    """What the action itself recorded, which is nothing if it had nothing to do."""
    before: Scope | None = None
    """Given by the actions that change a status."""
    comments: Sequence[Object] | None = None
    """Given by the actions that take a scope up."""

    def as_json(self) -> Object:
        last = self.events[-1] if self.events else None
        done: Object = {"changed": bool(last), "event": last and last.id, "command": last and last.command}
        done |= {} if self.comments is None else {"comments": self.comments}
        return summary(self.scope) | done | ({"from": self.before.folder} if self.before else {})

    @staticmethod
    def all_as_json(changes: "Sequence[Change]") -> Object:
        return {"changed": any(each.events for each in changes), "scopes": [each.as_json() for each in changes]}


class Batch(NamedTuple):
    """What one command did to several scopes."""

    moved: list[Change]
    skipped: dict[str, Refusal]
    command: str

    def as_json(self) -> Object:
        skipped = [{"scope": name, "error": refusal.as_json()} for name, refusal in self.skipped.items()]
        return {"moved": [each.as_json() for each in self.moved], "skipped": skipped, "command": self.command}


class Check(NamedTuple):
    name: str
    level: str
    """`ok`, `warning` or `error`."""
    message: str
    fix: str | None = None
    facts: Object | None = None
    """What the message says, for a program to read."""

    def as_json(self) -> Object:
        return {"name": self.name, "level": self.level, "message": self.message, "fix": self.fix, **(self.facts or {})}

    def __str__(self) -> str:
        return f"[{self.level}] {self.name}: {self.message}" + (f"\n  Fix: {self.fix}" if self.fix else "")


def checks_as_json(found: Sequence[Check]) -> Object:
    return {"ok": all(check.level != "error" for check in found), "checks": [check.as_json() for check in found]}
