"""Whether ended work has landed: the delivery branch holds its ending. It is read from git, and never recorded."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from xledger.commands.adapters import git_delivery, git_landing
from xledger.commands.adapters.git_refs import Refs
from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.project import Project
from xledger.commands.work.standing.delivery import delivery_of
from xledger.ledger.digest import digest
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event_files import path_of
from xledger.ledger.times import EPOCH, exact, timestamp
from xledger.projections.read import endings


class Landed(NamedTuple):
    commit: str | None
    """The first-parent commit that added the ending. None, as is `at`, if a shallow clone lacks it."""
    at: str | None
    release: str | None
    """The first tag that contains that commit."""


def landings(
    project: Project, names: Collection[str], *, tip: str | None = None, as_of: str | None = None
) -> dict[str, Landed]:
    """Those of the scopes that have landed. `tip` is a commit to ask in place of the delivery branch's."""
    if not (names and (tip := tip or delivery_of(project).tip)):
        return {}
    paths = _paths_of_endings(project, names)
    known = _added(project, tip, {path for _, path in paths})
    found = [(name, Landed(*known[path])) for name, path in paths if known[path]]
    in_time = (each for each in found if not (as_of and each[1].at and each[1].at > timestamp(as_of)))
    return dict(sorted(in_time, key=lambda each: each[1].at or "", reverse=True))  # so that the earliest is kept


def landed_among(project: Project, names: Collection[str], tip: str) -> set[str]:
    """As `landings`, but without finding out in which commit, which takes git much longer."""
    paths = _paths_of_endings(project, names)
    folders = sorted({path.rpartition("/")[0] for _, path in paths})
    held = git_delivery.paths_at(project.checkout, tip, folders) if paths else set()
    return {name for name, path in paths if path in held}


def _paths_of_endings(project: Project, names: Collection[str]) -> list[tuple[str, str]]:
    """An ending that came before the ledger landed with its brief, and so does any where no event files are kept."""
    has_event_files = keeps_event_files(project)
    return [
        (each.stream, path_of(each.file) if each.file and has_event_files else each.path)
        for each in endings.of_scopes(project.db, names)
    ]


def _tags(project: Project) -> list[tuple[str, str]]:
    """Starting git would take longer than all the rest of a short list."""
    mark = project.checkout.repository and Refs(project.checkout.repository).tags_mark()
    known_mark, tags = project.cache.get("tags") or (None, [])
    if not mark or mark != known_mark:
        project.cache.set("tags", [mark, tags := git_landing.tags(project.checkout)])
    return [(name, commit) for name, commit in tags]


def _added(project: Project, tip: str, paths: set[str]) -> dict[str, Any]:
    """For each path, the fields of its `Landed`, or None. Git is asked again if the tip, tags or depth change."""
    if not paths:
        return {}
    checkout, tags = project.checkout, _tags(project)
    inputs = [tip, digest(repr([tags, sorted(git_landing.shallow_commits(checkout))]).encode())]
    known_inputs, known = project.cache.get("landed") or ([tip, None], dict[str, Any]())
    if known_inputs == inputs and paths <= known.keys():
        return dict(known)
    held = git_delivery.paths_at(checkout, tip, sorted({path.rpartition("/")[0] for path in paths | known.keys()}))
    still_true = git_landing.continues(checkout, tip, str(known_inputs[0]))
    landed = {path: each[:2] for path, each in known.items() if each and each[0] and still_true and path in held}
    if wanted := paths & held - landed.keys():
        for path, added in git_landing.additions(checkout, tip, wanted).items():
            landed[path] = [added[0], timestamp(exact(EPOCH + timedelta(seconds=added[1])))] if added else [None, None]
    releases = git_landing.first_tags(checkout, tags) if tags and landed else {}
    known = dict.fromkeys(paths) | {path: [*each, releases.get(each[0])] for path, each in landed.items()}
    project.cache.set("landed", [inputs, known])
    return known
