"""Putting a scope in its place among the others, within a unit of work: in the queue, and under its parent."""

from collections.abc import Sequence
from functools import partial

from xledger.commands.services.scopes.lookup import relatives, resolve_in
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import editing, edits, links, planning, ranking
from xledger.ledger.scope.editing import BriefEdit
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.wording import first_few
from xledger.projections.read import queue
from xledger.projections.read.relations import Relations


class Beside(NamedTuple):
    """A place in the queue."""

    anchor: str
    """The scope, as the user named it."""
    is_after: bool


def make_room(work: UnitOfWork, moving: Sequence[str], beside: Beside) -> dict[str, Fields]:
    """The fields that put each of the scopes there. Any other scope whose rank has to change for that is edited.

    Priority outranks rank, so they take the anchor's priority.
    """
    anchor = work.briefs.load_to_edit(resolve_in(work, beside.anchor))
    if anchor.name in moving or progress(anchor.status) == ENDED:
        cause = "itself" if anchor.name in moving else f"{anchor.name}, which is {anchor.status}"
        raise BadUsage("bad-usage", f"A scope cannot be ranked against {cause}.", command("scope:list", "--ready"))
    priority = planning.priority_of(anchor.brief)
    # A list shows one folder at a time, so a scope in another needs no rank merely to stay ahead.
    others_there = (each for each in queue.ranks(work.db, priority) if each[0] not in (*moving, anchor.name))
    line = [(name, rank) for name, rank, folder in others_there if rank is not None or folder == anchor.folder]
    line.append((anchor.name, anchor.brief.rank))
    line.sort(key=lambda each: planning.queue_key(each[0], priority, each[1]))
    ranks = ranking.placed(line, moving, anchor.name, after=beside.is_after)
    # To edit a scope that is only on another branch would bring that branch's work into this one.
    while absent := {name for name in ranks if name not in (*moving, anchor.name) and not work.briefs.in_file(name)}:
        line = [each for each in line if each[0] not in absent]
        ranks = ranking.placed(line, moving, anchor.name, after=beside.is_after)
    if others := [name for name in ranks if name not in moving]:
        work.notes.append(f"To keep the order, this also set the rank of {', '.join(first_few(others, 5))}.")
    for name in others:
        rule = partial(editing.decide, wanted=BriefEdit({"rank": ranks[name]}), reason="makes room in the queue")
        work.briefs.edit(name, rule)
    return {name: {"rank": ranks[name], "priority": priority} for name in moving}


def set_parent(work: UnitOfWork, name: str, parent: Scope | None) -> list[Event]:
    """Both sides of the link are written, and any earlier parent's are taken out. Returns the child's events."""
    briefs, recorded = work.briefs, list[Event]()
    if parent:
        editing.require_can_adopt(parent, name, Relations(work.db).all_of(parent.name, "parent"))
    for old in relatives(work, briefs.load_to_edit(name), "parent"):
        if parent is None or old.name != parent.name:
            recorded += briefs.edit(name, partial(edits.leave_parent, parent=old))
            briefs.edit(old.name, partial(links.drop, removed=briefs.load_to_edit(name)))
    recorded += briefs.edit(name, partial(edits.set_parent, parent=parent))
    if parent:
        list_child(work, parent, briefs.load_to_edit(name))
    return recorded


def list_child(work: UnitOfWork, parent: Scope, child: Scope) -> None:
    if not any(link.kind == "child" and link.target == child.name for link in parent.brief.links()):
        work.briefs.edit(parent.name, partial(edits.list_child, child=child))
    if progress(parent.status) == ENDED and progress(child.status) != ENDED:
        work.notes.append(f"{parent.name} is {parent.status}, so `next` will not offer {child.name}.")
