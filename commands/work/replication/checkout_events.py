"""A checkout's event files: those that are new to the ledger, and those of the ledger that the checkout lacks."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from xledger.commands.adapters.checkout import Checkout, changed_at, is_settled
from xledger.commands.adapters.git_refs import Refs
from xledger.commands.work.project import Project
from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Unreadable, encodable
from xledger.ledger.store import database, event_files, log, origins
from xledger.ledger.store.event import REDACTED, Event
from xledger.ledger.store.event_files import FOLDER, path_of
from xledger.ledger.store.kinds import travels_in_git

if TYPE_CHECKING:
    from xledger.commands.work.replication.receive import Receiver

_SHARDS = [f"{number:02x}" for number in range(256)]
_SHOWN = 10
_BYTES_AT_A_TIME = 48 << 20


def has_folder(checkout: Checkout) -> bool:
    return os.path.isdir(checkout.full(FOLDER))


def can_keep(checkout: Checkout) -> bool:
    """Whether event files have a use here, whatever the policy says: the project is in git, or it has some."""
    return bool(checkout.repository) or has_folder(checkout)


def unseen(project: Project) -> list[str]:
    """The paths of the files that are not in the ledger. Only the shards that have changed are listed."""
    seen, marks, found = project.cache.get("shards") or {}, {}, []
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(project.checkout.full(FOLDER)) as entries:
        for entry in entries:
            if entry.name[0] == ".":
                continue
            stat = entry.stat(follow_symlinks=False)
            mark = changed_at(stat)
            if seen.get(entry.name) != mark:
                settled, new = is_settled(stat), _unseen_in(project, entry)
                found += new
                if new or not settled:
                    continue
            marks[entry.name] = mark
    if not marks.items() <= seen.items():
        project.cache.set("shards", marks)
    return sorted(found)


def import_events(project: Project, paths: list[str]) -> None:
    """Import these event files. One that is refused or lacks an ancestor stays unseen, so each command names it."""
    from xledger.commands.work.replication.receive import Receiver

    receiver = Receiver(project.db)
    with project.write_lock(), database.transaction(project.db, durable=False):
        position = log.count(project.db)
        for _ in _offer_in_turns(receiver, project.checkout, paths):
            taken = ({event.id for event in parcel} for parcel in receiver.settle().values())
            event_files.index_all(project.db, ((event_files.name_of(ids), ids) for ids in taken))
        if seen_on := origin(project, origins.FILE):
            origins.note_after(
                project.db, seen_on._replace(branch_created=None, checkout=None, worktree=None), position
            )
    project.refused = {encodable(path): cause for path, cause in receiver.problems().items()}
    project.waiting = {event.stream: path for path, parcel in receiver.waiting.items() for event in parcel}
    for path, cause in list(project.refused.items())[:_SHOWN]:
        project.warn(f"Left out {path}: {cause}.")
    if len(project.refused) > _SHOWN:
        project.warn(f"Left out {len(project.refused) - _SHOWN} more event files. See: xledger status")


def origin(project: Project, via: str) -> origins.Origin | None:
    """This checkout, on the branch that it is on, as the origin of events. None outside git."""
    checkout = project.checkout
    if checkout.repository is None:
        return None
    refs = Refs(checkout.repository)
    branch = refs.branch() or refs.branch_being_rebased()
    return origins.Origin(via, branch, branch and refs.created(branch), checkout.name, encodable(checkout.root))


def own(project: Project, ids: Collection[str]) -> set[str]:
    """Those of the events that were recorded on this very branch. If it lacks them, a reset or a stash took them."""
    here = origin(project, origins.VERB)
    if here is None or not ids:
        return set()
    fields = slice(3) if here.branch else slice(None)  # with no branch, the worktree has to be the same
    found = origins.of_events(project.db, ids)
    return {event_id for event_id, noted in found.items() if any(each[fields] == here[fields] for each in noted)}


def lacking(project: Project, stream: str) -> dict[str, str]:
    """The stream's events that this checkout does not hold, each with the name of its file."""
    filed = event_files.of_stream(project.db, stream)
    present = {name for name in {name for _, name in filed} if project.checkout.has(path_of(name))}
    held = {event for event, name in filed if name in present}
    return {event: name for event, name in filed if event not in held}


def absent(project: Project) -> list[str]:
    """The names of all the ledger's files that this checkout lacks. Only shards that have changed are listed."""
    if (known := project.in_snapshot) is None:
        return _absent(project)
    if "absent" not in known:
        known["absent"] = _absent(project)
    return list(known["absent"])


def _absent(project: Project) -> list[str]:
    checkout, position = project.checkout, log.count(project.db)
    since, marks, found = project.cache.get("absent") or (0, dict[str, int | None](), dict[str, list[str]]())
    grown = event_files.shards_after(project.db, since) if since <= position else set(_SHARDS)
    is_changed = since != position
    for shard in _SHARDS:
        stat = checkout.stat(f"{FOLDER}/{shard}")
        if shard in grown or marks.get(shard) != (changed_at(stat) if stat else 0):
            is_changed = True
            marks[shard] = 0 if stat is None else changed_at(stat) if is_settled(stat) else None
            listed = {name.removesuffix(".jsonl") for name in checkout.names(f"{FOLDER}/{shard}")}
            found[shard] = sorted(event_files.names(project.db, shard) - listed)
    if is_changed:
        project.cache.set("absent", [position, marks, found])
    return [name for shard in _SHARDS for name in found[shard]]


def lacks_any(project: Project, names: Collection[str]) -> bool:
    """Whether any of these files is absent. For many files it is quicker to ask each shard."""
    if len(names) > len(_SHARDS):
        return not set(absent(project)).isdisjoint(names)
    return not all(project.checkout.has(path_of(name)) for name in names)


def lagging(project: Project) -> list[str]:
    """The streams that have events elsewhere."""
    lacked = event_files.only_in(project.db, absent(project))
    return sorted({name for name, event_id in lacked if event_id not in project.shelved.get(name, ())})


def altered(project: Project, names: Collection[str] | None = None) -> Iterator[tuple[str, bytes]]:
    """Each of these files, or of all, that no longer holds the events that it is named for, and what it should hold."""
    for name, content in event_files.contents(project.db, names):
        present = read(project, name)
        if present is None or present == content:
            continue
        if not _holds(project, present, event_files.events_in(project.db, name)):
            yield path_of(name), content


def read(project: Project, name: str) -> bytes | None:
    try:
        return project.checkout.read(path_of(name), event_files.MAX_BYTES)
    except Unreadable:
        return b""


def holds_redaction(project: Project, blank: Event) -> bool:
    redactions = {
        e.id for e in log.of_stream(project.db, blank.stream) if e.type == REDACTED and log.target_of(e) == blank.id
    }
    return bool(redactions - lacking(project, blank.stream).keys())


def _holds(project: Project, content: bytes, events: list[Event]) -> bool:
    """Whether the file has these events. It may still hold a redacted payload, if its branch lacks the redaction."""
    try:
        found = {sealed[0]: sealed for sealed in event_files.lines_in(content)}
    except ValueError:
        return False
    for event in events:
        _, envelope, data = found.pop(event.id, ("", b"", None))
        early = (
            event.data is None and data and digest(data).encode() in envelope and not holds_redaction(project, event)
        )
        if envelope != event.envelope or (data != event.data and not early):
            return False
    return not found


def _unseen_in(project: Project, shard: os.DirEntry[str]) -> list[str]:
    if not shard.is_dir(follow_symlinks=False):
        return [f"{FOLDER}/{shard.name}"]
    known = event_files.names(project.db, shard.name) if shard.name in _SHARDS else set()
    new = set(os.listdir(shard.path)).difference(f"{name}.jsonl" for name in known)
    return [f"{FOLDER}/{shard.name}/{name}" for name in new if name[0] != "."]


def _offer_in_turns(receiver: "Receiver", checkout: Checkout, paths: list[str]) -> Iterator[None]:
    """Pauses whenever the receiver holds enough. If one turn will not do, the files are offered in order of time.

    Otherwise most events would wait in memory for an ancestor.
    """
    weights = {path: _weight(checkout, path) for path in paths}
    if sum(weights.values()) > _BYTES_AT_A_TIME:
        paths = sorted(paths, key=partial(_time_of, checkout))
    held = 0
    for path in paths:
        _offer(receiver, checkout, path)
        if (held := held + weights[path]) > _BYTES_AT_A_TIME:
            yield
            held = 0
    yield


def _weight(checkout: Checkout, path: str) -> int:
    """About what its events take in memory."""
    with suppress(OSError):
        return os.lstat(checkout.full(path)).st_size + 1500
    return 0


def _time_of(checkout: Checkout, path: str) -> bytes:
    with suppress(Unreadable):
        return event_files.time_of(checkout.read(path, event_files.MAX_BYTES) or b"")
    return b""


def _offer(receiver: "Receiver", checkout: Checkout, path: str) -> None:
    try:
        content = checkout.read(path, event_files.MAX_BYTES)
    except Unreadable as cause:
        receiver.refuse(path, str(cause))
        return
    if content is None:  # git has taken it away again
        return
    parcel = receiver.offer(path, event_files.lines_in(content))
    if parcel is None:
        return
    if not all(travels_in_git(event.stream) for event in parcel):
        receiver.refuse(path, "it holds a local event, such as a lease or a grant")
    elif not parcel or path != path_of(event_files.name_of({event.id for event in parcel})):
        receiver.refuse(path, "its name is not the hash of its events' ids")
