"""The decisions, artifacts and roadmaps that one command uses. As with briefs, edits are recorded first."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from xledger.commands.adapters import git_sparse
from xledger.commands.work.changes import Changes
from xledger.commands.work.file_state import FileState
from xledger.commands.work.tracked.base import TrackedFiles
from xledger.ledger import text_file as text_files
from xledger.ledger.digest import digest
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats import checklists, exact_json
from xledger.ledger.formats.exact_json import Unreadable, normal
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log
from xledger.ledger.store.event import Author, Event, Heads, Payload
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TEXT_EVENTS, TextFile, first_stream_of
from xledger.ledger.times import EPOCH, exact, instant
from xledger.projections.read import text_files as table


class _Files(NamedTuple):
    """What a checkout has of one stream."""

    base: Heads
    own: TextFile | None = None
    old: tuple[TextFile, ...] = ()
    """Old copies, still lying at paths that the file has moved from."""
    fault: FileState | None = None


class TextFiles(TrackedFiles[TextFile]):
    def __init__(self, work: Changes, with_event_files: Callable[[str], Stream[Any]], roadmap_folder: str) -> None:
        """`with_event_files` gives as much of a stream as this checkout has event files for."""
        super().__init__(work)
        self.checkout, self._with_event_files = work.checkout, with_event_files
        self._roadmap_folder = roadmap_folder
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._same_named: dict[str, list[str]] = {}
        self._files: dict[str, _Files] = {}

    def names(self, kinds: Iterable[str] = text_files.ENDINGS) -> list[str]:
        """The stream of every text file of these kinds that is on record or on disk."""
        known = (name.partition("~")[0] for kind in kinds for name in table.streams(self.work.db, kind))
        first_streams = {*known, *(first_stream for kind in kinds for first_stream in self._listing(kind))}
        return [name for first_stream in sorted(first_streams) for name in self.streams_named(first_stream)]

    def notice(self, kind: str, path: str) -> None:
        """Track a file that lies outside the folders where its kind is looked for."""
        paths = self._listing(kind)[self.first_stream(kind, path)]
        paths += [path] * (path not in paths and bool(self.checkout.stat(path)))

    def notice_checklists(self) -> None:
        """Track other tools' checklists. Only `init` and the roadmaps' verbs do, so no gate asks for them unbidden."""
        for path in self._checklists():
            self.notice("roadmap", path)

    def first_stream(self, kind: str, path: str) -> str:
        """A `tasks.md` that release 0.1.0 recorded keeps the stream that it was given."""
        recorded = checklists.feature_of(path) and table.stream_at(self.work.db, path)
        return recorded.partition("~")[0] if recorded else first_stream_of(kind, path)

    def named(self, kind: str, path: str) -> str:
        """The stream of the file at a path, or the one that a new file there would get."""
        first_stream = self.first_stream(kind, path)
        for name in self.streams_named(first_stream):
            if path in (
                each.path for each in (self._files[name].own, self._state(name), self._files[name].fault) if each
            ):
                return name
        self._files[name := self._new_name(first_stream, path)] = _Files(())
        return name

    def states(self, name: str) -> list[FileState]:
        files, stream = self._files[name], self.work.stream(name)
        state, own = stream.at(files.base), files.own
        if files.fault:
            return [files.fault]
        found = [FileState(each.path, name, "behind", "it has moved") for each in files.old]
        if own is None:
            absent = state or stream.state
            if absent and not git_sparse.left_out(self.checkout, [f":(literal){absent.path}"]):
                found.append(FileState(absent.path, name, "missing" if state else "behind"))
        elif state is None or not (_is_same(own, state) or (files.old and self._point_of(name, own))):
            found.append(FileState(own.path, name, "edited" if state else "new"))
        elif files.base != stream.heads or not _is_same(own, state):  # git kept both sides of a move
            found.append(FileState(own.path, name, "behind"))
        return found

    def record_edits(self, name: str) -> TextFile | None:
        """Record what people did to the file. Returns what this checkout then has."""
        self.streams_named(name.partition("~")[0])
        if name not in self._bases:
            files, text_events = self._files[name], TEXT_EVENTS[kind_of(name)]
            self._bases[name] = files.base
            if files.own and (changes := [each for each in self.states(name) if each.state in ("new", "edited")]):
                event_class, author = (
                    (text_events.edited, self.work.author) if files.base else (text_events.adopted, _adopter(files.own))
                )
                self._bases[name] = (self.work.add(name, event_class(*files.own), author, files.base).id,)
                self.work.outside_edits += changes
        return self._state(name)

    def record_all_edits(self, kind: str) -> list[str]:
        """Record edits to every file of a kind. Returns the streams that can be used, and warns of the others."""
        names = [name for name in self.names([kind]) if self.record_edits(name) or self._files[name].fault]
        for fault in filter(None, (self._files[name].fault for name in names)):
            self.work.project.warn(f"Passed over {fault.path}: {fault.detail}.")
        return [name for name in names if not self._files[name].fault]

    def load(self, name: str) -> TextFile | None:
        """The file as a verb finds it, with any outside edit recorded. It refuses an unreadable one."""
        self.record_edits(name)
        self.work.stream(name).require_known()
        if fault := self._files[name].fault:
            raise fault.refusal()
        text_file: TextFile | None = self.work.stream(name).at(self._base_for_verbs(name))
        return text_file

    def for_verbs(self, name: str) -> Stream[TextFile]:
        """The history of the file that `load` gives."""
        stream, base = self.work.stream(name), self._base_for_verbs(name)
        return stream if base == stream.heads else stream.up_to(base)

    def apply(self, name: str, payloads: Iterable[Payload]) -> list[Event]:
        self.load(name)
        recorded, state = self._record_on(name, self._base_for_verbs(name), payloads), self._state(name)
        if state and len(state.text.encode()) > text_files.MAX_BYTES:
            message = f"{state.path} would grow past the limit of {text_files.MAX_BYTES >> 20} MiB."
            raise Refusal("too-large", message, "Shorten it, or split it.")
        return recorded

    def write(self, kind: str, path: str, text: str, reason: str | None = None, *, name: str | None = None) -> None:
        """Give a file a whole new text. With a `name`, that stream's file moves to the path."""
        if not text_files.is_fit(kind, path):
            raise Refusal("bad-path", f"{path} is not a portable path with no hidden part.", "Choose another.")
        name = name or self.named(kind, path)
        self.apply(name, [TEXT_EVENTS[kind].written(path, text, reason)] if self.load(name) != (path, text) else [])

    def restore(self, name: str, *, latest: bool, force: bool) -> list[FileState]:
        """Make the file match this checkout's events or, with `latest`, all. Returns the file if it is unreadable."""
        self.record_edits(name)
        files = self._files[name]
        if fault := files.fault:
            is_merged = bool(files.base) and fault.detail == exact_json.CONFLICT_MARKERS
            if fault.state == "waiting" or not (
                (force or is_merged) and self.work.set_aside(fault.path, text_files.MAX_BYTES)
            ):
                return [fault]
            self._files[name] = files._replace(fault=None)
        self._advance(name, self.work.stream(name).heads if latest else self._bases[name])
        return []

    def _found_base(self, name: str) -> Heads:
        self.streams_named(name.partition("~")[0])
        return self._files[name].base

    def _base_for_verbs(self, name: str) -> Heads:
        """Every verb on a text file is an edit. Only a file that is not here at all is taken from elsewhere."""
        return self._base_for_edits(name) or self.work.stream(name).heads

    def _state(self, name: str) -> TextFile | None:
        return self.work.stream(name).at(self._bases.get(name, self._files[name].base))

    def _listing(self, kind: str) -> dict[str, list[str]]:
        if kind not in self._listings:
            self._listings[kind] = defaultdict(list)
            for path in sorted(self._paths(kind)):
                self._listings[kind][self.first_stream(kind, exact_json.encodable(path))].append(path)
        return self._listings[kind]

    def _paths(self, kind: str) -> set[str]:
        """The files of a kind: those on record, wherever they lie, and any others in the kind's own folders."""
        recorded = table.paths(self.work.db, kind)
        found = set(filter(self.checkout.stat, recorded))
        if gone := set(filter(None, (checklists.feature_of(each) for each in recorded if each not in found))):
            found.update(
                each for each in self._checklists() if checklists.feature_of(each) in gone
            )  # its tool moved it
        folders = {"decision": [f"{top}/decisions" for top in LAYOUTS], "roadmap": [self._roadmap_folder]}
        walked = (path for folder in folders.get(kind, ()) for path in self.checkout.walk(folder))
        return found.union(path for path in walked if path.endswith(text_files.ENDINGS[kind]))

    def _checklists(self) -> list[str]:
        from glob import glob

        return [
            e.replace("\\", "/")
            for place in checklists.PLACES
            for e in sorted(glob(place, root_dir=self.checkout.root))
        ]

    def streams_named(self, first_stream: str) -> list[str]:
        """The streams of the files that share one file name, each matched to its file. Usually there is one."""
        if first_stream not in self._same_named:
            names = self._same_named[first_stream] = log.streams_between(self.work.db, first_stream, first_stream)
            names += log.streams_between(self.work.db, f"{first_stream}~", f"{first_stream}~g")
            self._files |= {name: _Files(self._with_event_files(name).heads) for name in names}
            homes = {state.path: name for name in names if (state := self._state(name))}
            for path in sorted(
                self._listing(kind_of(first_stream)).get(first_stream, ()), key=lambda each: each not in homes
            ):
                self._assign(first_stream, path, homes.get(path))
            for name in (each for each in names if each in self.work.project.waiting):
                path = self.work.project.waiting[name]
                fault = FileState(path, name, "waiting", self.work.project.refused[path])
                self._files[name] = self._files[name]._replace(fault=fault)
        return self._same_named[first_stream]

    def _assign(self, first_stream: str, path: str, name: str | None) -> None:
        names, text_file, cause = self._same_named[first_stream], None, None
        try:
            text_file = self._read(kind_of(first_stream), path)
        except Unreadable as error:
            cause = str(error)
        points = {each: point for each in names if text_file and (point := self._point_of(each, text_file))}
        free = [each for each in names if not (self._files[each].own or self._files[each].fault)]
        if (name := name or next(iter([*points, *free]), None)) is None:
            self._files[name := self._new_name(first_stream, path)] = _Files(())
        files, stream = self._files[name], self.work.stream(name)
        if text_file is None:
            self._files[name] = files._replace(fault=FileState(exact_json.encodable(path), name, "unreadable", cause))
        elif files.own:
            self._files[name] = files._replace(old=(*files.old, text_file))
        else:
            # A file that came without its event files shows how far it had got, or else starts from the beginning.
            shown = points.get(name, ()) if files.base != stream.heads else ()
            base = files.base if self._matches(name, text_file) else stream.heads_of([*files.base, *shown])
            self._files[name] = files._replace(own=text_file, base=base or tuple(event.id for event in stream)[:1])

    def _matches(self, name: str, text_file: TextFile) -> bool:
        return (state := self._state(name)) is not None and _is_same(state, text_file)

    def _point_of(self, name: str, text_file: TextFile) -> Heads | None:
        stream = self.work.stream(name)
        return next(
            (point for point in reversed(stream.points()) if (then := stream.at(point)) and _is_same(then, text_file)),
            None,
        )

    def _new_name(self, first_stream: str, path: str) -> str:
        names = self._same_named[first_stream]
        names.append(f"{first_stream}~{digest(path.encode(errors='replace'))[:8]}" if names else first_stream)
        return names[-1]

    def _read(self, kind: str, path: str) -> TextFile:
        if not text_files.is_fit(kind, path):
            raise Unreadable("its path is not a portable one")
        text = exact_json.decode(self.checkout.read(path, text_files.MAX_BYTES) or b"")
        if "<<<<<<< " in text and re.search(r"^<{7} .*^={7}\s*$.*^>{7} ", text, re.MULTILINE | re.DOTALL):
            raise Unreadable(exact_json.CONFLICT_MARKERS)
        if path.endswith(".json") and not isinstance(exact_json.loads(text), dict):
            raise Unreadable("it is not a JSON object")
        return TextFile(path, text)

    def _write(self, name: str) -> None:
        if self._files[name].fault:
            return
        files, state = self._files[name], self._state(name)
        present = {each.path: each.text for each in (*files.old, *filter(None, [files.own]))}
        if state and not (files.own and _is_same(state, files.own)):
            replaces = present.get(state.path)
            if replaces is None and self.checkout.stat(state.path) and state.path not in self.work.writes:
                raise Refusal("in-the-way", f"{state.path} exists.", f"Move it away, then: {command('ledger:rebuild')}")
            content = _saved_like(files.own.text, state.text) if files.own else state.text
            self.work.write(state.path, content.encode(), None if replaces is None else replaces.encode())
        for path, text in present.items():
            if not (state and path == state.path):
                self.work.write(path, None, text.encode())


def _is_same(one: TextFile, other: TextFile) -> bool:
    return one.path == other.path and normal(one.text) == normal(other.text)


def _saved_like(present: str, text: str) -> str:
    """The new text, with the line ends and BOM that the file has now. Git or an editor may have changed those."""
    if ("\r\n" in present) != ("\r\n" in text):
        text = normal(text).replace("\n", "\r\n" if "\r\n" in present else "\n")
    return "\ufeff" * present.startswith("\ufeff") + text.removeprefix("\ufeff")


def _adopter(text_file: TextFile) -> Author:
    """The author of an adoption has no clock and no actor, so that every clone makes the same event."""
    at = instant(text_file.path.rpartition("/")[2][:10]) or EPOCH
    return Author(exact(at), None, None, digest("\n".join(text_file).encode())[:32])
