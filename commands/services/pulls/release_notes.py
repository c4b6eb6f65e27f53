"""What landed between two git refs."""

from collections.abc import Iterator
from contextlib import contextmanager

from xledger.commands.adapters import git, git_scratch, git_worktrees
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.changed_files import TRACKED
from xledger.commands.services.landed import Landed, landed_among, landings
from xledger.commands.services.proof.show import proof_in
from xledger.commands.services.reports.audit import findings_in
from xledger.commands.services.scopes.show import shown_in
from xledger.commands.services.service import service
from xledger.commands.services.work_digest import Work, landed_as_tested
from xledger.commands.work.open import read
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import texts_of
from xledger.projections.read import cards, scopes
from xledger.projections.read.relations import Relations
from xledger.projections.reports.release_notes import Entry, Notes


def release_notes(caller: Caller, start: str, end: str) -> Notes:
    """The ledger is read as `end` has it, so the notes are the same in every clone and on any later day."""
    first, last = (_commit(caller, each) for each in (start, end))
    if not git.descends(caller.checkout, last, first):
        caller.warn(f"{end} does not contain {start}, so these notes have all that {end} has and {start} lacks.")
    with _at(caller, last) as there:
        return Notes(start, end, first, last, _entries(there, first, last))


def _commit(caller: Caller, ref: str) -> str:
    if commit := caller.checkout.repository and git.commit(caller.checkout, ref):
        return commit
    raise BadUsage("no-such-ref", f"{ref} is not a commit here.", "Name a tag, a branch or a commit: git fetch --tags")


@contextmanager
def _at(caller: Caller, commit: str) -> Iterator[Caller]:
    if commit == git.head(caller.checkout) and not git_worktrees.uncommitted(caller.checkout, TRACKED):
        yield caller
        return
    with git_scratch.worktree(caller.checkout, commit) as scratch:
        yield caller._replace(checkout=scratch)


@service
def _entries(caller: Caller, first: str, last: str) -> list[Entry]:
    with read(caller) as project:
        hide_elsewhere(project)
        completed = {each.name for each in cards.matching(project.db, cards.Filter(["completed"], ["completed"]))}
        landed = landings(project, completed - landed_among(project, completed, first), tip=last)
        work, relations = UnitOfWork(project), Relations(project.db)
        files, found = Work(project), findings_in(work, {*landed, *scopes.former_names(project.db, landed)}, None)

        def entry(name: str, landing: Landed) -> Entry:
            shown = shown_in(project, project.stream(name), None, landing, None)
            proof = proof_in(work, files, shown, [e for e in found if e.stream in (name, *shown.scope.former_names)])
            if landing.commit and proof.tested:
                proof = proof._replace(as_tested=landed_as_tested(project, landing.commit, proof.review, proof.tested))
            epic = next(iter(cards.named(project.db, relations.of(name, "parent")[:1]).values()), None)
            tags = texts_of(proof.scope.brief.plan.get("tags"))
            tags = tags or (scopes.tags_of(project.db, [epic.name]).get(epic.name, []) if epic else [])
            return Entry(proof, tags, epic and (epic.name, epic.title), is_epic=bool(relations.of(name, "child")))

        return [entry(*each) for each in sorted(landed.items(), key=lambda each: (each[1].at or "", each[0]))]
