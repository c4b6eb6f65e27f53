"""The tracked text files that are not briefs: decisions, artifacts and roadmaps. Each file has one stream."""

from collections.abc import Callable, Iterable

from xledger.ledger.digest import digest
from xledger.ledger.formats.checklists import feature_of
from xledger.ledger.formats.paths import is_safe
from xledger.ledger.formats.three_way import merge_lines
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.stream import Subject

MAX_BYTES = 1 << 20
ENDINGS = {"decision": (".decision.json",), "artifact": (".xbrief.json", ".xbrief.md"), "roadmap": (".md",)}
"""The kinds of text file, and how their file names end."""


class TextFile(NamedTuple):
    path: str
    text: str


@payload
class Written(Payload):
    """The file's path and its whole text."""

    path: str
    text: str
    reason: str | None = None

    def validate(self, stream: str) -> None:
        if not is_fit(kind_of(stream), self.path) or len(self.text.encode()) > MAX_BYTES:
            raise ValueError("its path is not one for this kind of file, or its text is over the size limit")


class DecisionWritten(Written):
    TYPE = "decision.written"


class DecisionAdopted(Written):
    TYPE = "decision.adopted"


class DecisionEdited(Written):
    TYPE = "decision.edited"


class ArtifactWritten(Written):
    TYPE = "artifact.written"


class ArtifactAdopted(Written):
    TYPE = "artifact.adopted"


class ArtifactEdited(Written):
    TYPE = "artifact.edited"


class RoadmapWritten(Written):
    TYPE = "roadmap.written"


class RoadmapAdopted(Written):
    TYPE = "roadmap.adopted"


class RoadmapEdited(Written):
    TYPE = "roadmap.edited"


@payload
class Forgotten(Payload):
    """The file was removed on purpose, so a rebuild does not restore it."""

    TYPE = "sheet.forgotten"

    reason: str | None = None


class TextEvents(NamedTuple):
    """The three events that give a kind of text file its whole text."""

    written: type[Written]
    """A verb wrote the file."""
    adopted: type[Written]
    """The file was found on disk, and the ledger had no record of it."""
    edited: type[Written]
    """Someone changed or moved the file by hand."""


TEXT_EVENTS = {
    "decision": TextEvents(DecisionWritten, DecisionAdopted, DecisionEdited),
    "artifact": TextEvents(ArtifactWritten, ArtifactAdopted, ArtifactEdited),
    "roadmap": TextEvents(RoadmapWritten, RoadmapAdopted, RoadmapEdited),
}


def is_fit(kind: str, path: str) -> bool:
    """Whether the path has this kind's ending, works on every system, and has no hidden part but Kiro's."""
    visible = path.removeprefix(".kiro/specs/") if feature_of(path) else path
    return path.endswith(ENDINGS[kind]) and all(map(is_safe, visible.split("/")))


def first_stream_of(kind: str, path: str) -> str:
    """The stream of the first file that has this name. A second file of the name gets `~` and a hash added.

    Only an artifact is named by its whole path, so a roadmap keeps its stream when it moves to another folder.
    """
    name = path if kind == "artifact" else feature_of(path) or path.rpartition("/")[2].removesuffix(ENDINGS[kind][0])
    if not is_safe(name + "~12345678"):  # the name must leave room for that hash
        name = digest(name.encode())[:16]
    return f"{kind}/{name}"


def evolve(text_file: TextFile | None, payload: Payload, event: Event) -> TextFile | None:
    if isinstance(payload, Written):
        return TextFile(payload.path, payload.text)
    return None if isinstance(payload, Forgotten) else text_file


def _merge(base: TextFile | None, ours: TextFile, theirs: TextFile) -> TextFile:
    base = base or theirs
    path = theirs.path if ours.path == base.path else ours.path
    return TextFile(path, merge_lines(base.text, ours.text, theirs.text))


def subject(
    kind: str,
    own_events: Iterable[type[Payload]] = (),
    evolve: Callable[[TextFile | None, Payload, Event], TextFile | None] = evolve,
) -> Subject[TextFile]:
    """How the streams of one kind of text file are folded and merged."""
    payloads = [*TEXT_EVENTS[kind], Forgotten, *own_events]
    return Subject(payloads, evolve, _merge, likeness=lambda text_file: text_file.text.splitlines())


DECISION = subject("decision")
ARTIFACT = subject("artifact")
