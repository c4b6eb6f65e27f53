"""Remembering that `check` found the whole project sound, so that the next one need look only at what has changed.

Git says which files have changed, by their content. So this also holds in another checkout with this database.
"""

from xledger.commands.adapters import git_ignore, git_work
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services import changed_files
from xledger.commands.services.changed_files import TRACKED, WATCHED
from xledger.commands.services.service import service
from xledger.commands.work.in_doubt import InDoubt
from xledger.commands.work.open import read
from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.project import Project
from xledger.ledger import __version__
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS, place_at, split_name
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import event_files, log
from xledger.ledger.store.event import REDACTED

_KEY = "sound"
_MOST_PATHS = 2000
"""With more changes than this, it is as quick to check everything."""


class State(NamedTuple):
    """A project's files and its database at one moment."""

    rules: list[object]
    position: int
    chain: str
    commit: str
    """One on the base branch, since a squash takes the change's own commits away."""
    paths: list[str]
    """The files that differed from that commit."""


@service
def compared(caller: Caller, commit: str) -> tuple[State | None, InDoubt | None]:
    """The present state, if it can be noted, and what differs from the noted one. None stands for everything."""
    with read(caller) as project:
        if _is_hidden_from_git(project.checkout):
            return None, None
        position, rules = log.count(project.db), [__version__, keeps_event_files(project)]
        now = State(rules, position, log.chain_at(project.db, position), commit, _changed(project.checkout, commit))
        noted = project.cache.get_shared(_KEY)
        return now if len(now.paths) <= _MOST_PATHS else None, noted and _in_doubt(project, State(*noted), now)


@service
def note(caller: Caller, state: State) -> None:
    with read(caller) as project:
        project.cache.set_shared(_KEY, list(state))


def _in_doubt(project: Project, then: State, now: State) -> InDoubt | None:
    db, checkout = project.db, project.checkout
    if then.rules != now.rules or log.chain_at(db, then.position) != then.chain:
        return None
    if not git_work.has_object(checkout, then.commit):
        return None
    paths = {*then.paths, *changed_files.between(checkout, then.commit, now.commit), *now.paths}
    if len(paths) > _MOST_PATHS or any(map(_bears_on_others, paths)):
        return None
    files = [path.rpartition("/")[2].removesuffix(".jsonl") for path in paths if path.startswith(event_files.FOLDER)]
    streams = {place.stream for place in map(place_at, paths) if place} | log.changes_after(db, then.position).keys()
    streams |= {event.stream for name in files for event in event_files.events_in(db, name)}
    # A redaction changes what older rows and files must hold.
    if any(event.type == REDACTED for _, events in log.by_stream(db, streams) for event in events):
        return None
    return InDoubt(then.position, sorted(streams), files)


def _bears_on_others(path: str) -> bool:
    """Attributes do, and a brief that cannot be put down to a stream."""
    return path.endswith(".gitattributes") or bool(split_name(path) and not place_at(path))


def _changed(checkout: Checkout, commit: str) -> list[str]:
    untracked = changed_files.untracked(checkout, WATCHED, with_ignored=True)
    return sorted({*changed_files.since(checkout, commit, WATCHED), *untracked})


def _is_hidden_from_git(checkout: Checkout) -> bool:
    """Whether a file can change with no word from git, or be checked out as other text in another worktree."""
    folders = [*TRACKED, *(f"{top}/{folder}" for top in LAYOUTS for folder in FOLDERS)]
    if any(checkout.inside(each) != each or checkout.has(f"{each}/.git") for each in folders):  # a link or a submodule
        return True
    return bool(changed_files.flagged(checkout)) or git_ignore.is_reencoded(checkout, _samples(folders))


def _samples(folders: list[str]) -> list[str]:
    return [event_files.path_of("0" * 32), *(f"{folder}/a.{suffix}.json" for folder in folders for suffix in LAYOUTS)]
