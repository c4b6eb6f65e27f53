"""Archiving finished roadmaps. The move, the follow-ups, the links and the dashboard are committed together."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import delivery_branch, render
from xledger.commands.services.roadmaps import load
from xledger.commands.services.roadmaps.relink import relink
from xledger.commands.services.service import service
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap.archive import OwnerDecision, Plan, is_finished, plan
from xledger.ledger.roadmap.events import Archived
from xledger.ledger.roadmap.state import RoadmapFile
from xledger.projections.pages.catalog import dashboard_of


class Move(NamedTuple):
    file: RoadmapFile
    """As it was before."""
    plan: Plan

    def as_json(self) -> Object:
        archived, follow_up = self.plan
        return {"from": self.file.path, "to": archived.path, "carried_to": follow_up.path if follow_up else None}


class Archiving(NamedTuple):
    moves: list[Move]
    held_back: dict[str, Refusal]
    """By a finished roadmap's path, why it could not be archived."""
    dry_run: bool

    def as_json(self) -> Object:
        held = [{"path": path, "error": refusal.as_json()} for path, refusal in self.held_back.items()]
        return {"archived": [move.as_json() for move in self.moves], "held": held, "dry_run": self.dry_run}


@service
def archive(
    caller: Caller,
    *,
    only: str | None = None,
    everything: bool = False,
    carry: bool = True,
    park: bool = False,
    dry_run: bool = False,
) -> Archiving:
    """Archive `only` one roadmap, or the finished ones that this branch has touched, or `everything` that is finished.

    `carry` moves deferred steps to a follow-up. If any of them waits on a person, this raises `OwnerDecision` and
    writes nothing, unless that person has said to `park` them.
    """
    result = Archiving([], {}, dry_run)
    with write(caller, "roadmap:archive", dry_run=dry_run) as work:
        folder, files = roadmap_folder(work.project), load.everything(work)
        texts = dict(file.text_file for file in files)
        for file in _named(work, only) if only else _finished(work, files, everything=everything):
            try:
                move = Move(file, plan(folder, file, texts, work.now, carry=carry, park=park))
            except Refusal as refusal:
                if only or isinstance(refusal, OwnerDecision):
                    raise
                result.held_back[file.path] = refusal
                caller.warn(f"Held back {file.path}. {refusal.message}\nFix: {refusal.fix}")
                continue
            result.moves.append(move)
            load.warn_of_uncounted(caller, file.path, file.roadmap.lines_outside_phases)
            del texts[file.path]  # the next plan must see the files as this one leaves them
            texts.update(text_file for text_file in move.plan if text_file)
        if result.moves:
            _apply(work, folder, result.moves)
    return result


def _named(work: UnitOfWork, reference: str) -> list[RoadmapFile]:
    """Nothing, if it is archived already."""
    file = load.named(work, reference)
    return [] if file.is_archived else [file]


def _finished(work: UnitOfWork, files: list[RoadmapFile], *, everything: bool) -> list[RoadmapFile]:
    touched = None if everything else delivery_branch.touched(work.project, None, [roadmap_folder(work.project)])
    if touched is not None:
        files = [file for file in files if file.path in touched]
    if not everything:  # another tool's checklist stays where that tool looks for it, unless it is asked for
        files = [file for file in files if file.path.startswith(f"{roadmap_folder(work.project)}/")]
    return [file for file in files if file.is_active_roadmap and is_finished(file.roadmap)]


def _apply(work: UnitOfWork, folder: str, moves: list[Move]) -> None:
    for file, (archived, follow_up) in moves:
        work.text_files.apply(file.stream.name, [Archived(archived.path, archived.text)])
        if follow_up:
            work.text_files.write("roadmap", follow_up.path, follow_up.text, f"carried from {file.path}")
    relink(work, folder, {move.file.path: move.plan.archived.path for move in moves})
    render.generate(work, dashboard_of(folder))
