"""Sheets: the tracked text files that are not briefs, such as decisions and roadmaps. Each is one stream."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from xledger.ledger.formats.paths import is_safe
from xledger.ledger.formats.three_way import merge_lines
from xledger.ledger.kinds import kind_of
from xledger.ledger.store.event import Event, Payload, digest, payload
from xledger.ledger.store.stream import Subject

MAX_BYTES = 1 << 20
ENDINGS = {"decision": (".decision.json",), "artifact": (".xbrief.json", ".xbrief.md"), "roadmap": (".md",)}
"""The kinds of sheet, and how the names of their files end."""


class TextFile(NamedTuple):
    path: str
    text: str


@payload
class Written(Payload):
    """The whole text, and where it lies."""

    path: str
    text: str
    reason: str | None = None

    def validate(self, stream: str) -> None:
        if not is_fit(kind_of(stream), self.path) or len(self.text.encode()) > MAX_BYTES:
            raise ValueError("its path is not one for this kind of file, or its text is over the size limit")


@payload
class Forgotten(Payload):
    """The file is gone on purpose, so no rebuild restores it."""

    TYPE = "sheet.forgotten"

    reason: str | None = None


class TextEvents(NamedTuple):
    """The three ways in which a kind of sheet gets a whole text."""

    written: type[Written]
    adopted: type[Written]
    edited: type[Written]


def _ways(kind: str) -> TextEvents:
    return TextEvents(*(type(way.title(), (Written,), {"TYPE": f"{kind}.{way}"}) for way in TextEvents._fields))


TEXT_EVENTS = {kind: _ways(kind) for kind in ENDINGS}


def is_fit(kind: str, path: str) -> bool:
    return path.endswith(ENDINGS[kind]) and all(map(is_safe, path.split("/")))


def first_stream_of(kind: str, path: str) -> str:
    """The stream of the first file of this name. A roadmap keeps its stream when it changes folder."""
    name = path if kind == "artifact" else path.rpartition("/")[2].removesuffix(ENDINGS[kind][0])
    return f"{kind}/{name if is_safe(name + '~12345678') else digest(name.encode())[:16]}"


def evolve(text_file: TextFile | None, payload: Payload, event: Event) -> TextFile | None:
    if isinstance(payload, Written):
        return TextFile(payload.path, payload.text)
    return None if isinstance(payload, Forgotten) else text_file


def _merge(base: TextFile | None, ours: TextFile, theirs: TextFile) -> TextFile:
    base = base or theirs
    return TextFile(
        theirs.path if ours.path == base.path else ours.path, merge_lines(base.text, ours.text, theirs.text)
    )


def subject(
    kind: str,
    more: Iterable[type[Payload]] = (),
    evolve: Callable[[TextFile | None, Payload, Event], TextFile | None] = evolve,
) -> Subject[TextFile]:
    return Subject(
        [*TEXT_EVENTS[kind], Forgotten, *more], evolve, _merge, likeness=lambda text_file: text_file.text.splitlines()
    )


DECISION, ARTIFACT = subject("decision"), subject("artifact")
