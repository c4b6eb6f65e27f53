"""Adopting another tracker's items. One that has been brought before is left as it is, but for new comments."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import cast

from xledger.commands.services.imports.identity import scope_of
from xledger.commands.services.scopes.placing import set_parent
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import comment
from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Object, encodable
from xledger.ledger.formats.paths import FOLDER_OF
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES
from xledger.ledger.imports.item import Item, Links, brief_of, source_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.events import Adopted
from xledger.ledger.scope.file_state import Copy, adopter
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Author, Event
from xledger.ledger.times import EPOCH, exact, instant
from xledger.ledger.tokens import scrubbed

_MOST_CHILDREN = 1000
"""A brief lists its children, and has a limit on its size."""


class Imported(NamedTuple):
    source: str
    adopted: list[tuple[Item, Event]]
    known: int
    """How many had been brought before."""
    comments: int
    not_carried: dict[str, list[str]]
    """For each thing that could not be carried, the items that had it."""

    def as_json(self) -> Object:
        adopted = [{"id": item.id, "name": event.stream, "status": item.status} for item, event in self.adopted]
        lost = [{"what": what, "items": ids} for what, ids in self.not_carried.items()]
        found = {"adopted": adopted, "known": self.known, "comments": self.comments, "not_carried": lost}
        return {"source": self.source, "changed": bool(adopted or self.comments), **found}


def adopt(work: UnitOfWork, source: str, items: Sequence[Item], *, as_proposed: bool = False) -> Imported:
    """With `as_proposed`, ended items are left out, and all others are only proposed. That passes no gate."""
    lost, known, new, marks = defaultdict[str, list[str]](list), dict[str, Scope](), dict[str, Item](), dict[str, str]()
    done = set[str]()
    for item in items:
        if item.id in marks:
            lost["an item whose id an earlier one has"].append(item.id)
        elif scope := scope_of(work, source, item.id):
            known[item.id] = scope
            if not item.path and source_of(scope.brief).get("mark") != item.mark:
                lost["a change since it was first brought"].append(item.id)
        elif work.has_events(item.name) or work.briefs.peek(item.name):
            lost["an item whose scope was removed, or whose name is taken"].append(item.id)
        elif len(repr(item._replace(comments=())).encode()) > MAX_SCOPE_BYTES // 2:
            lost["an item that is too large for a brief"].append(item.id)
        elif as_proposed and FOLDER_OF[item.status] in ("completed", "cancelled"):
            lost["an item that has ended"].append(item.id)
            done.add(item.id)
        else:
            new[item.id] = item._replace(status="proposed") if as_proposed else item
        marks.setdefault(item.id, item.mark)
    present = {*known, *new, *done}
    for item in new.values():
        for what in dict.fromkeys(_losses(item, present)):
            lost[what].append(item.id)
    for item_id, cause in _unfit_parents(new).items():
        lost[cause].append(item_id)
        new[item_id] = new[item_id]._replace(parent=None)
    adopted = _record(work, source, new, known, marks)
    first_names = {key: each.first_name for key, each in known.items()} | {key: each.name for key, each in new.items()}
    comments = sum(_add_comments(work, source, first_names.pop(e.id), e, lost) for e in items if e.id in first_names)
    return Imported(source, adopted, len(known), comments, dict(lost))


def _losses(item: Item, present: set[str]) -> list[str]:
    dangling = any(each not in present for each in filter(None, (item.parent, *item.dependencies)))
    has_ticks = item.status != "completed" and any(ticked for _, ticked in item.criteria)
    return [
        *item.lost,
        *["a link to an item that was not brought"] * dangling,
        *["a tick on unfinished work, since a criterion needs evidence"] * has_ticks,
    ]


def _unfit_parents(new: dict[str, Item]) -> dict[str, str]:
    """The items that cannot keep their parent, each with the cause."""
    found, walked, children = dict[str, str](), set[str](), Counter[str | None]()
    for item in new.values():
        line, above = list[str](), cast(str | None, item.id)
        while above in new and above not in walked:
            walked.add(above)
            line.append(above)
            above = new[above].parent
        if above in line:
            found |= dict.fromkeys(line[line.index(above) :], "a parent that is its own descendant")
        children[item.parent] += 1
        if item.parent and children[item.parent] > _MOST_CHILDREN:
            found[item.id] = f"a parent that has {_MOST_CHILDREN} children already"
    return found


def _record(
    work: UnitOfWork, source: str, new: dict[str, Item], known: dict[str, Scope], marks: dict[str, str]
) -> list[tuple[Item, Event]]:
    layout, adopted = folders.layout(work.project), list[tuple[Item, Event]]()
    names = {key: each.name for key, each in known.items()} | {key: each.name for key, each in new.items()}
    parents = {e.id: new[e.parent] for e in new.values() if e.parent in new}
    children = defaultdict[str, list[Item]](list)
    for child, parent in parents.items():
        children[parent.id].append(new[child])
    for item in new.values():
        links = Links(
            parents[item.id].place(layout) if item.id in parents else None,
            [(each.place(layout), each.title) for each in children[item.id]],
            [names[each] for each in dict.fromkeys(item.dependencies) if each in names and each != item.id],
        )
        copy = Copy(item.place(layout), brief_of(item, source, marks[item.id], layout, links))
        with work.authored_by(adopter(copy)):
            adopted += [(item, each) for each in work.briefs.apply(item.name, [copy.authored(Adopted)])]
    for item in new.values():
        if item.parent in known:
            set_parent(work, item.name, work.briefs.load_to_edit(known[item.parent].name))
    return adopted


def _add_comments(work: UnitOfWork, source: str, first_name: str, item: Item, lost: dict[str, list[str]]) -> int:
    """Each is known by a digest in its envelope, so one that was redacted does not come back."""
    stream, count = comment.stream_of(first_name), 0
    present = {each.command for each in work.stream(stream)} if item.comments else set()
    for remark in (each for each in item.comments if each.text.strip()):
        command = digest(repr((item.id, remark)).encode(errors="replace"))[:32]
        if len(remark.text) > comment.MAX_CHARACTERS:
            lost["the end of a long comment"].append(item.id)
        if command not in present:
            at, by = (
                exact(instant(remark.at) or instant(item.created) or EPOCH),
                f"{remark.author or 'someone'} ({source})",
            )
            text = scrubbed(encodable(remark.text.strip()))[: comment.MAX_CHARACTERS]
            work.add(stream, comment.Commented(text), Author(at, encodable(by), None, command))
            present.add(command)
            count += 1
    return count
