"""A roadmap as the rules see it: its file, its history and its stage."""

from xledger.ledger.formats.roadmap import Roadmap, parse
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.folders import ARCHIVED_STAGES, is_in_archive, is_roadmap, stage_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile


class RoadmapFile(NamedTuple):
    stream: Stream[TextFile]
    text_file: TextFile
    """As it was when it was loaded. Later events do not change it."""
    stage: str

    @property
    def path(self) -> str:
        return self.text_file.path

    @property
    def roadmap(self) -> Roadmap:
        return parse(self.text_file.text)

    @property
    def is_archived(self) -> bool:
        return self.stage in ARCHIVED_STAGES

    @property
    def is_active_roadmap(self) -> bool:
        return self.stage == "active" and is_roadmap(self.path, self.roadmap)


def roadmap_file(stream: Stream[TextFile], text_file: TextFile, folder: str) -> RoadmapFile:
    """A roadmap that reached the archive with work left in it counts as active, so that the work is not lost."""
    stage = stage_of(folder, text_file.path)
    if stage == "active":  # parsing is slow, so the front matter is read only if the path has not decided
        stage = stage_of(folder, text_file.path, parse(text_file.text).front.get("status", ""))
    if is_in_archive(text_file.path) and len(stream.events) > 1 and RoadmapAudit(stream).is_stranded():
        stage = "active"
    return RoadmapFile(stream, text_file, stage)
