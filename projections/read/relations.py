"""How scopes hang together, as parents, children and dependencies, and what that makes each of them wait for."""

from collections.abc import Callable, Iterable
from sqlite3 import Connection

from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections.read import queue

_OTHER_SIDE = {"parent": "child", "child": "parent", "dependency": "dependent"}
_LINKS = """
    SELECT kind, target, true FROM scope_links WHERE stream = :name AND kind IN ('parent', 'child', 'dependency')
    UNION ALL
    SELECT kind, stream, false FROM scope_links WHERE kind IN ('parent', 'child', 'dependency') AND target IN (
        SELECT :name UNION ALL SELECT target FROM scope_links WHERE stream = :name AND kind = 'former'
        UNION ALL SELECT plan_id FROM scopes WHERE stream = :name
    )
    ORDER BY 1, 2
"""
_UNKNOWN = "unknown"


class Blocker(NamedTuple):
    kind: str
    """`dependency`, `child`, `inherited` for an ancestor's dependency, or `parent` for an ancestor that has ended."""
    name: str
    status: str
    through: str | None = None
    """The ancestor that has the dependency."""

    def __str__(self) -> str:
        if self.kind == "parent":
            return f"its parent {self.name} is {self.status}"
        waiter = f"its parent {self.through} waits" if self.through else "waits"
        return f"{waiter} for {'its child ' * (self.kind == 'child')}{self.name} ({self.status})"


class Relations:
    """Reads the tables as it is asked, and remembers what it has read.

    `status_here` is given a completed scope. If that completion is only on another branch, it says so in words.
    """

    def __init__(self, db: Connection, status_here: Callable[[str], str | None] = lambda name: None) -> None:
        self._db, self._status_here = db, status_here
        self._links: dict[str, dict[str, list[str]]] = {}
        self._statuses: dict[str, str] = {}

    def of(self, name: str, kind: str) -> list[str]:
        """`kind` is `parent`, `child`, `dependency` or `dependent`. Only a dependency may be one that is not there."""
        if name not in self._links:
            found = self._links[name] = {}
            for link, other, is_own in self._db.execute(_LINKS, {"name": name}).fetchall():
                other = other if self.status(other) != _UNKNOWN else queue.named(self._db, other)
                names = found.setdefault(link if is_own else _OTHER_SIDE[link], [])
                is_there = link == "dependency" or (other != name and self.status(other) != _UNKNOWN)
                names += [other] * (is_there and other not in names)
        return self._links[name].get(kind, [])

    def all_of(self, name: str, kind: str) -> list[str]:
        """Its ancestors, say, or all that it depends on, the nearest first. It is among them only in a cycle."""
        found = dict.fromkeys(self.of(name, kind))
        for each in (waiting := list(found)):
            new = [other for other in self.of(each, kind) if other not in found]
            found |= dict.fromkeys(new)
            waiting += new
        return list(found)

    def status(self, name: str) -> str:
        if name not in self._statuses:
            row = self._db.execute("SELECT status FROM scopes WHERE stream = ?", (name,)).fetchone()
            self._statuses[name] = row[0] if row else _UNKNOWN
        return self._statuses[name]

    def unfinished(self, names: Iterable[str]) -> list[str]:
        return [each for each in names if progress(self.status(each)) != ENDED]

    def blockers(self, name: str) -> list[Blocker]:
        """What keeps work that has not begun from being offered."""
        own = [Blocker("dependency", *each) for each in self._unmet(self.of(name, "dependency"))]
        children = self._unmet(each for each in self.of(name, "child") if self.status(each) != "cancelled")
        return [*own, *self.inherited(name), *(Blocker("child", *each) for each in children)]

    def inherited(self, name: str) -> list[Blocker]:
        """What an ancestor's state means for the scope.

        An ancestor may depend on its own parts, or on work that needs this scope. To wait for those would never end.
        """
        found = []
        for ancestor in self.all_of(name, "parent"):
            if progress(status := self.status(ancestor)) == ENDED:
                return [Blocker("parent", ancestor, status)]
            for other, state in self._unmet(self.of(ancestor, "dependency")):
                is_part = ancestor in self.all_of(other, "parent")
                if not (is_part or name in self.all_of(other, "dependency")):
                    found.append(Blocker("inherited", other, state, ancestor))
        return found

    def _unmet(self, names: Iterable[str]) -> list[tuple[str, str]]:
        found = ((name, self.status(name)) for name in names)
        here = ((name, (status == "completed" and self._status_here(name)) or status) for name, status in found)
        return [(name, status) for name, status in here if status != "completed"]


def stranded(db: Connection) -> dict[str, Blocker]:
    """The scopes that have not begun and never will be offered, each with the parent or the dependency that is why."""
    of_parents = """
        SELECT child.stream, 'parent', parent.stream, parent.status FROM scope_links link
        CROSS JOIN scopes child ON child.stream = iif(kind = 'parent', link.stream, target)
        CROSS JOIN scopes parent ON parent.stream = iif(kind = 'parent', target, link.stream)
        WHERE kind IN ('parent', 'child')
        AND child.folder IN ('proposed', 'pending') AND parent.folder IN ('completed', 'cancelled')
    """
    of_dependencies = """
        SELECT waiting.stream, 'dependency', ended.stream, ended.status FROM scopes ended
        CROSS JOIN scope_links link ON target IN (ended.stream, ended.plan_id, ended.first_name) AND kind = 'dependency'
        CROSS JOIN scopes waiting ON waiting.stream = link.stream
        WHERE ended.folder = ? AND ended.status = ? AND waiting.folder IN ('proposed', 'pending')
    """
    endings = (("completed", "failed"), ("cancelled", "cancelled"))
    rows = [*(row for each in endings for row in db.execute(of_dependencies, each)), *db.execute(of_parents)]
    return {name: Blocker(*blocker) for name, *blocker in rows}
