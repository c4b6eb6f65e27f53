"""The folders and the ignore rules that a project needs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters.checkout import plain
from xledger.commands.adapters.locate import home_note
from xledger.commands.work.changes import Changes
from xledger.commands.work.project import Project
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS, PROJECT_DEFINITION, Place
from xledger.ledger.formats.xbrief import Brief
from xledger.projections.read import scopes

if TYPE_CHECKING:
    from xledger.commands.work.tracked.briefs import Briefs

_IGNORED = (b".deft/", b".deft-cache/")


def layout(project: Project) -> str:
    """The lifecycle directory that new briefs go into."""
    on_disk = (top for top in LAYOUTS if project.checkout.stat(top))
    return scopes.layout(project.db) or next(on_disk, LAYOUTS[0])


def definition(briefs: "Briefs") -> tuple[Place, Brief]:
    """The project definition, or a blank one where it would lie."""
    from xledger.projections.pages.registry import blank_definition

    if found := briefs.find_here(PROJECT_DEFINITION):
        return found.place, found.brief
    top = layout(briefs.work.project)
    return Place(top, "", PROJECT_DEFINITION, top), blank_definition(top)


def keepers(directory: str) -> list[str]:
    """The `.gitkeep` files. Without them, git may guess that a folder which has emptied was renamed."""
    return [f"{directory}/{folder}/.gitkeep" for folder in FOLDERS]


def make_folders(work: Changes, directory: str) -> None:
    for path in keepers(directory):
        if not work.checkout.stat(path):
            work.write(path, b"")


def lay_out(work: Changes, directory: str) -> None:
    make_folders(work, directory)
    for path, content in home_note(work.checkout).items():
        work.write(path, content)
    ignore(work, _IGNORED)


def ignore(work: Changes, folders: Sequence[bytes]) -> None:
    try:
        present = work.checkout.read(".gitignore")
    except Unreadable as cause:
        work.notes.append(
            f"Have git ignore {b' and '.join(folders).decode()} yourself. .gitignore was left alone: {cause}."
        )
        return
    text = present or b""
    rules = {line.strip().strip(b"/") for line in plain(text).splitlines()}
    if missing := [rule for rule in folders if rule.strip(b"/") not in rules]:
        end = b"\r\n" if b"\r\n" in text else b"\n"
        opening = end if text and not text.endswith(b"\n") else b""
        work.write(".gitignore", text + opening + end.join(missing) + end, present)
