"""Looking at the brief files of a checkout, and comparing them with the ledger."""

from collections.abc import Iterable, Iterator

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.work.file_state import TAINTED, TAKEN_BACK, FileState
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.ledger.digest import digest
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.paths import (
    DOCUMENTS,
    ENDED,
    FOLDERS,
    LAYOUTS,
    Place,
    is_safe,
    places_of,
    progress,
    split_name,
)
from xledger.ledger.formats.xbrief import MAX_DOCUMENT_BYTES, MAX_SCOPE_BYTES, Brief, fingerprint
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.file_state import Copy, Verdict, base_of, builds_on_redacted, has_merged, judge
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Heads
from xledger.ledger.store.stream import Stream


class Comparison(NamedTuple):
    """How the files of one stream compare with its events."""

    stream: Stream[Scope]
    base: Heads
    verdicts: list[Verdict]
    unreadable: list[FileState]
    lacking: dict[str, str]
    """The events that the checkout has no file for, each with that file's name."""
    has_event_files: bool
    has_folder: bool = False
    """Whether the checkout has the folder of event files. It is asked only if some are lacking."""
    renamed: tuple[str, str] | None = None
    """The old name and the new one, if this is one of them and a rename by hand is still to be recorded."""
    late_work: tuple[str, str] | None = None
    """Likewise, if a merge has brought work under the one name that is still to be moved to the other."""
    from_git: tuple[Verdict, ...] = ()
    """The unrecorded edits that the sides of a conflict held. Their files are in git, and not in the checkout."""

    @property
    def at_base(self) -> Scope | None:
        return self.stream.at(self.base)

    def is_new_or_missing(self) -> bool:
        is_scope = "/" not in self.stream.name
        return is_scope and not self.unreadable and (self.at_base is None) == bool(self.verdicts)

    def is_taken_back(self) -> bool:
        """Whether the event files here end the work, and its only brief is from before that. A revert does this."""
        scope = self.at_base
        if not (scope and self.has_event_files and self.verdicts and progress(scope.status) == ENDED):
            return False
        return all(each.state == "behind" and each.copy.place.folder != scope.folder for each in self.verdicts)

    def states(self) -> list[FileState]:
        name, scope, latest = self.stream.name, self.at_base, self.stream.state
        if self.renamed:
            old, new = self.renamed
            paths = [each.copy.place.path for each in self.verdicts] or ([scope.place.path] if scope else [])
            return [FileState(path, name, "renamed", f"from {old}") for path in paths[:1] if name == new]
        if self.late_work and scope and name == self.late_work[0]:
            return [FileState(scope.place.path, name, "renamed", f"its work is to follow it to {self.late_work[1]}")]
        if latest and not (scope or self.verdicts or self.unreadable):
            return [FileState(latest.place.path, name, "behind", "not in this checkout")]
        if scope and not (self.verdicts or self.unreadable):
            return [FileState(scope.place.path, name, "missing")]
        known = latest and latest.folder and f"the ledger has a later version, in {latest.folder}/, {latest.status}"
        found = self.unreadable + [
            FileState(each.copy.place.path, name, each.state, (known or None) if each.state == "behind" else None)
            for each in self.verdicts
            if each.state != "clean"
        ]
        if scope and self.is_taken_back():
            found.append(FileState(scope.place.path, name, "missing", TAKEN_BACK))
        gaps = sorted(self.lacking.keys() & self.stream.ancestry(self.base)) if self.lacking else []
        if scope and gaps and (self.has_folder or len(self.lacking) < len(self.stream.events)):
            found.append(
                FileState(scope.place.path, name, "ahead", f"the file of its ancestor {gaps[0][:12]} is missing")
            )
        return found


def compare(
    project: Project,
    stream: Stream[Scope],
    *,
    has_event_files: bool,
    adopting: bool = False,
    places: list[Place] | None = None,
) -> Comparison:
    """Compare the stream's files with its events. With `has_event_files`, only the events that it has files for.

    `places` says where the files are, if the caller has listed the folders.
    """
    name, base = stream.name, stream.heads
    places, recorded = places or places_with_files(project.checkout, name), stream.state and stream.state.brief
    copies, unreadable = read_copies(project.checkout, places, recorded)
    lacking = checkout_events.lacking(project, name) if has_event_files and base else {}
    lacking = {event_id: file for event_id, file in lacking.items() if event_id in stream.events}
    has_folder = bool(lacking) and checkout_events.has_folder(project.checkout)
    if has_folder or (lacking and copies):
        base = base_of(stream, stream.heads_of(stream.events.keys() - lacking.keys()), copies)
    if path := project.waiting.get(name):  # its briefs show events that are not known, so they are no edits
        return Comparison(
            stream, base, [], [FileState(path, name, "waiting", project.refused[path])], lacking, has_event_files
        )
    verdicts = _judge(project, stream, base, copies, adopting=adopting)
    if tainted := [each for each in verdicts if builds_on_redacted(stream, each)]:
        verdicts = [each for each in verdicts if each not in tainted]
        unreadable += [FileState(each.copy.place.path, name, "unreadable", TAINTED) for each in tainted]
    return Comparison(stream, base, verdicts, unreadable, lacking, has_event_files, has_folder)


def _judge(
    project: Project, stream: Stream[Scope], base: Heads, copies: list[Copy], *, adopting: bool
) -> list[Verdict]:
    """Asking git is slow, so that is done only if a merge can have had a hand in the files."""
    if project.checkout.repository is None:
        return judge(stream, base, copies, adopting=adopting)
    if len(base) < 2:
        verdicts = judge(stream, base, copies, adopting=adopting)
        if not (base and any(each.payload for each in verdicts) and has_merged(stream)):
            return verdicts
    from xledger.commands.work.tracked import merges

    return merges.judge_merged(project, stream, base, copies)


def read_copies(
    checkout: Checkout, places: Iterable[Place], recorded: Brief | None = None
) -> tuple[list[Copy], list[FileState]]:
    """A file that has the `recorded` text is known to be readable, so it is not parsed."""
    copies, unreadable = [], []
    for place in places:
        try:
            if (text := read_text(checkout, place)) is not None:
                copies.append(Copy(place, Brief(text) if recorded and text == recorded.text else Brief.parse(text)))
        except Unreadable as cause:
            path, name = exact_json.encodable(place.path), exact_json.encodable(place.stream)
            unreadable.append(FileState(path, name, "unreadable", str(cause)))
    return copies, unreadable


def read_text(checkout: Checkout, place: Place) -> str | None:
    content = checkout.read(place.path, MAX_SCOPE_BYTES if place.folder else MAX_DOCUMENT_BYTES)
    if content is not None and place.folder and not is_safe(place.stream):
        raise Unreadable("its name is not a portable file name")
    return None if content is None else exact_json.decode(content)


def places_with_files(checkout: Checkout, name: str) -> list[Place]:
    if name in DOCUMENTS or not is_safe(name):
        return places_of(name)
    return [
        Place(top, folder, name, suffix)
        for top in LAYOUTS
        if checkout.stat(top)
        for folder in FOLDERS
        for suffix in LAYOUTS
        if checkout.has(f"{top}/{folder}/{name}.{suffix}.json")
    ]


def places_in(checkout: Checkout, directory: str, folder: str) -> Iterator[Place]:
    for file_name in sorted(checkout.names(f"{directory}/{folder}")):
        # Editors and macOS leave hidden files beside the ones they work on.
        if not file_name.startswith(".") and (parts := split_name(file_name)):
            yield Place(directory, folder, *parts)


def all_places(checkout: Checkout, directories: Iterable[str] = LAYOUTS) -> Iterator[Place]:
    for directory in directories:
        documents = (Place(directory, "", name, suffix) for name in DOCUMENTS for suffix in LAYOUTS)
        yield from (place for place in documents if checkout.stat(place.path))
        for folder in FOLDERS:
            yield from places_in(checkout, directory, folder)


def differing(checkout: Checkout, places: Iterable[Place], recorded: dict[str, tuple[str, str]]) -> list[str]:
    """The streams whose files are not exactly the `recorded` ones. Content is compared, never mtimes."""
    found, unseen = set[str](), dict(recorded)
    for place in places:
        _, expected = unseen.pop(path := place.path, (None, None))
        if expected is None or not _has_fingerprint(checkout, path, bool(place.folder), expected):
            found.add(place.stream)
    return sorted(found | {name for name, _ in unseen.values()})


def _has_fingerprint(checkout: Checkout, path: str, is_scope: bool, expected: str) -> bool:
    try:
        content = checkout.read(path, MAX_SCOPE_BYTES if is_scope else MAX_DOCUMENT_BYTES) or b""
        return digest(content) == expected or fingerprint(exact_json.decode(content)) == expected
    except Unreadable:
        return False
