"""Where briefs are kept, and how they are named."""

import re
from collections.abc import Iterator
from itertools import count

from xledger.ledger.digest import digest
from xledger.ledger.named_tuple import NamedTuple

LAYOUTS = ("xbrief", "vbrief")
"""Each names both a lifecycle directory and a file suffix. Real projects mix them."""

STATUSES = {
    "proposed": ("proposed", "draft"),
    "pending": ("pending", "approved"),
    "active": ("running", "blocked"),
    "completed": ("completed", "failed"),
    "cancelled": ("cancelled",),
}
"""The statuses that each folder allows, its usual one first."""

FOLDERS = tuple(STATUSES)
IN_PROGRESS = ("pending", "active")
"""The folders that count against the WIP cap."""
ENDED = FOLDERS.index("completed")
FOLDER_OF = {status: folder for folder, statuses in STATUSES.items() for status in statuses}
_PROGRESS = {status: min(FOLDERS.index(folder), ENDED) for status, folder in FOLDER_OF.items()}

PROJECT_DEFINITION = "document/PROJECT-DEFINITION"
SPECIFICATION = "document/specification"
DOCUMENTS = (PROJECT_DEFINITION, SPECIFICATION)
"""The streams of the project-wide briefs, which are kept beside the folders and never move."""

_SLUG_LENGTH = 60
_UNSAFE = frozenset('/\\:*?"<>|')


class Place(NamedTuple):
    """Where one brief file is. For a project document, `folder` is an empty string."""

    directory: str
    folder: str
    stream: str
    suffix: str

    @property
    def file_name(self) -> str:
        return f"{self.stream.removeprefix('document/')}.{self.suffix}.json"

    @property
    def link(self) -> str:
        """The path from the lifecycle directory, by which briefs name each other."""
        return f"{self.folder}/{self.file_name}" if self.folder else self.file_name

    @property
    def path(self) -> str:
        """The path from the project root."""
        directory, folder, stream, suffix = self
        return f"{directory}/{folder}/{stream}.{suffix}.json" if folder else f"{directory}/{self.file_name}"


def progress(status: str) -> int:
    """How far along the lifecycle a status is. Completed, failed and cancelled are all equally far."""
    return _PROGRESS.get(status, 0)


def places_of(stream: str) -> list[Place]:
    """Every place where a file of this stream could be."""
    folders = ("",) if stream in DOCUMENTS else FOLDERS
    return [Place(top, folder, stream, suffix) for top in LAYOUTS for folder in folders for suffix in LAYOUTS]


def split_name(file_name: str) -> tuple[str, str] | None:
    """Split `NAME.xbrief.json` into `NAME` and `xbrief`. None if it is not a brief's file name."""
    stem, ending = file_name[:-12], file_name[-12:]
    return (stem, ending[1:7]) if stem and ending in (".xbrief.json", ".vbrief.json") else None


def place_at(path: str) -> Place | None:
    """The place of a scope's brief or a document, given its path from the project root."""
    directory, _, rest = path.partition("/")
    folder, _, file_name = rest.rpartition("/")
    stem, suffix = split_name(file_name) or ("", "")
    place = Place(directory, folder, stem if folder else f"document/{stem}", suffix)
    known = folder in FOLDERS and is_safe(stem) if folder else place.stream in DOCUMENTS
    return place if directory in LAYOUTS and known else None


def stem_of(reference: str) -> str:
    """The name of the scope that a path, a link or a file name refers to."""
    file_name = reference.replace("\\", "/").rpartition("/")[2]
    parts = split_name(file_name)
    return parts[0] if parts else file_name


def is_safe(name: str) -> bool:
    """Whether the name is one plain file name, of characters that every system allows."""
    unsafe = not name.isprintable() or not _UNSAFE.isdisjoint(name)
    return not unsafe and 0 < len(name.encode()) <= 240 and not name.startswith(".")


def is_conventional(name: str) -> bool:
    """Such as `2026-07-01-some-words`. To compile a pattern for this would cost a transition 1% of its time."""
    parts = name.split("-")
    is_dated = [len(each) for each in parts[:3] if each.isdecimal()] == [4, 2, 2]
    return is_dated and len(parts) > 3 and name.isascii() and name == name.lower() and all(map(str.isalnum, parts))


def name_for(title: str, at: str) -> str:
    """A name of the form YYYY-MM-DD-slug. The date also ensures that it is none of Windows' reserved names."""
    return f"{at[:10]}-{slug_of(title)}"


def numbered(stem: str) -> Iterator[str]:
    """The names to try until one is free: the stem, then `stem-2`, `stem-3` and so on."""
    return (stem + f"-{number}" * (number > 1) for number in count(1))


def slug_of(title: str, length: int = _SLUG_LENGTH) -> str:
    import unicodedata  # the hook loads this module, and makes no names

    letters = unicodedata.normalize("NFKD", title.casefold())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    slug = "-".join(re.findall(r"[a-z0-9]+", unaccented))[:length].rstrip("-")
    return slug or f"scope-{digest(letters.encode())[:8]}"
