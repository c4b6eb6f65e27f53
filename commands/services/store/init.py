"""Starting a project, or adopting the briefs that are there already."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters import git_delivery
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.hosts import instructions
from xledger.commands.services.service import service
from xledger.commands.services.sessions import freshness
from xledger.commands.services.store import file_states
from xledger.commands.services.store.record import record_other_edits
from xledger.commands.work import scan
from xledger.commands.work.file_state import UNRECORDED, FileState
from xledger.commands.work.local import deft_files, snapshots
from xledger.commands.work.tracked import folders
from xledger.commands.work.tracked.compare import all_places
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write, write_local
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS, PROJECT_DEFINITION, Place, place_at, split_name
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.events import DocumentAdopted
from xledger.ledger.store.event_files import FOLDER
from xledger.ledger.store.kinds import is_text_file, kind_of
from xledger.projections.pages import registry
from xledger.projections.read import scopes
from xledger.projections.reports.validation import Problem, imperfections

if TYPE_CHECKING:
    from xledger.commands.services.hosts.hooks import SetUp
    from xledger.commands.services.store.git_history import Progress

_HISTORY_KINDS = ("arrived", "moved", "edited", "removed")
_MAX_WARNINGS_OF_A_KIND = 3
_AT_A_TIME = 250


class Adoption(NamedTuple):
    """What `init` found in the checkout."""

    layout: str
    """The lifecycle directory: `xbrief` or `vbrief`."""
    is_new_project: bool
    new_briefs: list[Place]
    problems: list[Problem]
    """What is imperfect in those."""
    text_files: dict[str, int]
    """How many of each kind were adopted."""
    outside_changes: int
    """How many edits and moves were recorded, of files that the ledger knew already."""
    skipped: list[FileState]

    @property
    def scopes(self) -> int:
        """How many were adopted. Twins count once, and documents not at all."""
        return len({place.stream for place in self.new_briefs if place.folder})


class Initialized(NamedTuple):
    project_root: str
    database: str
    adoption: Adoption
    problems: list[Problem]
    """What is imperfect in the briefs that were adopted."""
    reconstructed: dict[str, int]
    """How many events of each kind came from git's history."""
    events: int
    """How many were recorded in all."""
    folder_totals: dict[str, int]
    agents_are_instructed: bool
    """Whether AGENTS.md has xledger's block, or the hosts have been given it."""
    from_cohorte: dict[str, int]
    """How many specs, decisions and findings were adopted."""
    hosts: "SetUp | None" = None

    def as_json(self) -> Object:
        return {
            "project_root": self.project_root,
            "database": self.database,
            "adopted": self.adoption.scopes,
            "events": self.events,
            "reconstructed": self.reconstructed,
            "folder_totals": self.folder_totals,
            "skipped": file_states.as_json(self.adoption.skipped),
            "warnings": [problem._asdict() for problem in self.problems],
            "sheets": self.adoption.text_files,
            "cohorte": self.from_cohorte,
            "agents_md": instructions.BLOCK,
            **(self.hosts.as_json() if self.hosts else {}),
        }


@service
def init(
    caller: Caller,
    *,
    from_git: bool = False,
    agents_md: bool = False,
    hooks: Sequence[str] | None = None,
    progress: "Progress | None" = None,
) -> Initialized:
    """Create the ledger if there is none, and record the files that are here. It is safe to run again.

    `from_git` first turns git's history into events, and reports to `progress` as it goes.
    `agents_md` adds xledger's block to AGENTS.md. `hooks` sets up those hosts or, if it is empty, all that are found.
    """
    since = scan.started()
    with write(caller, "init", create=True, warn_of_edits=False) as work:
        work.briefs.adopting = not any(scopes.folder_totals(work.db).values())
        reconstructed = _reconstruct(work, progress) if from_git else dict.fromkeys(_HISTORY_KINDS, 0)
        adoption = _adopt(work, since, has_history=any(reconstructed.values()))
        folders.lay_out(work, adoption.layout)
        from_cohorte = _adopt_cohortes_files(work)
        if agents_md:
            instructions.add_block(work, instructions.AGENTS_MD)
        deft_files.adopt(work)
    problems = [problem._replace(level="warning") for problem in adoption.problems]
    for warning in _warnings(adoption.skipped, problems):
        caller.warn(warning)
    for path in (f"{top}/{name}" for top in LAYOUTS for name in sorted(caller.checkout.names(top))):
        if split_name(path.partition("/")[2]) and not place_at(path):
            caller.warn(
                f"{path} is not adopted, since it is in no lifecycle folder. To make it a scope, move it to one."
            )
    set_up = None
    if hooks is not None:
        from xledger.commands.services.hosts.hooks import set_up as set_hosts_up

        set_up = set_hosts_up(caller, hooks)
    for warning in instructions.hiding_agents_md(caller.checkout) if agents_md else ():
        caller.warn(warning)
    # A step of its own, because the first generation has to cover AGENTS.md, which has only now been written.
    with write_local(caller, "init") as stamping:
        totals = scopes.folder_totals(stamping.db)
        if not snapshots.latest(stamping.project, "generation"):
            freshness.stamp(stamping, "xledger init")
    checkout, events = caller.checkout, work.staged_events + len(work.events) + len(stamping.events)
    instructed = bool(set_up and set_up.files) or instructions.has_block(checkout, instructions.AGENTS_MD)
    return Initialized(
        checkout.root,
        checkout.database,
        adoption,
        problems,
        reconstructed,
        events,
        totals,
        instructed,
        from_cohorte,
        set_up,
    )


def _adopt_cohortes_files(work: UnitOfWork) -> dict[str, int]:
    """Once the ledger is in use, a spec's own status is not believed, since that would take it past the gates."""
    if not work.checkout.has("specs"):
        return {}
    from xledger.commands.services.imports.cohorte import adopt_all

    is_in_use = not work.briefs.adopting or git_delivery.exists_at(work.checkout, "HEAD", FOLDER)
    return {kind: count for kind, count in adopt_all(work, as_proposed=is_in_use).items() if count}


def _reconstruct(work: UnitOfWork, progress: "Progress | None") -> dict[str, int]:
    from xledger.commands.services.store import git_history

    git_history.reconstruct(work, progress)
    types = Counter(event.type for event in work.events)
    return {kind: types[f"history.{kind}"] for kind in _HISTORY_KINDS}


def _adopt(work: UnitOfWork, since: int, *, has_history: bool) -> Adoption:
    """Record every tracked file. A project that has no briefs at all gets a blank definition."""
    names, new_briefs, problems, states = scan.full_scan(work), list[Place](), list[Problem](), list[FileState]()
    skipped = list[FileState]()
    for part, some in _in_parts(work, names):
        comparisons = [part.briefs.record_edits(name) for name in some]
        new = [verdict.copy for each in comparisons for verdict in each.verdicts if verdict.state == "new"]
        new_briefs += (copy.place for copy in new)
        problems += imperfections(new)
        skipped += (file for each in comparisons for file in each.unreadable)
        states += (file for each in comparisons for file in each.states() if file.state not in UNRECORDED)
    layout = folders.layout(work.project)
    is_new_project = not (names or has_history) and scopes.layout(work.db) is None
    if is_new_project:
        blank = registry.blank_definition(layout)
        work.briefs.apply(PROJECT_DEFINITION, [DocumentAdopted(blank.text, layout, layout, "")])
    work.text_files.notice_checklists()
    skipped += [file for file in record_other_edits(work) if file.state == "unreadable"]
    work.after_commit.append(lambda: scan.mark_checked(work.project, FOLDERS, since, states))
    new_text_files = [file for file in work.outside_edits if file.state == "new" and is_text_file(file.name)]
    return Adoption(
        layout,
        is_new_project,
        new_briefs,
        problems,
        text_files=dict(Counter(kind_of(file.name) for file in new_text_files)),
        outside_changes=sum(file.state != "new" for file in work.outside_edits),
        skipped=skipped,
    )


def _in_parts(work: UnitOfWork, names: list[str]) -> Iterator[tuple[UnitOfWork, list[str]]]:
    """A first adoption judges each scope by itself, so a large one need not hold them all in memory."""
    if len(names) > _AT_A_TIME and work.briefs.adopting and not (work.push or work.events):
        listed = defaultdict[str, list[Place]](list)
        for place in all_places(work.checkout):
            listed[place.stream].append(place)
        early = [name for name in names if kind_of(name) == "scope"]
        early.pop()  # `work` itself needs an event, by which a failure after the commit is told from one before it
        for start in range(0, len(early), _AT_A_TIME):
            part = UnitOfWork(work.project)
            part.author, part.briefs.adopting, part.briefs.listed = work.author, True, listed
            yield part, early[start : start + _AT_A_TIME]
            work.stage(part)
        names = sorted({*names}.difference(early))
    yield work, names


def _warnings(skipped: list[FileState], problems: list[Problem]) -> Iterator[str]:
    """A real project has hundreds of small faults, so each common kind gets one line. Every twin is named."""
    yield from (f"Skipped {file.path}: {file.detail}." for file in skipped)
    by_code = defaultdict(list)
    for problem in problems:
        by_code[problem.code].append(problem)
    for code, alike in by_code.items():
        if code == "twin" or len(alike) <= _MAX_WARNINGS_OF_A_KIND:
            yield from (f"{problem.path}: {problem.message}." for problem in alike)
        else:
            yield f"{alike[0].path}: {alike[0].message}. Likewise {len(alike) - 1} more ({code})."
