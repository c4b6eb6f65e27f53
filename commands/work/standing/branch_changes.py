"""Keeping the note of each event's branch true, when a branch is renamed or work is committed on another one."""

from collections.abc import Mapping
from functools import partial

from xledger.commands.adapters import git_reflog
from xledger.commands.adapters.git_refs import Refs
from xledger.commands.work.project import Project
from xledger.commands.work.standing.delivery import delivery_of, held_at
from xledger.ledger.errors import BadUsage
from xledger.ledger.store import event_files, origins
from xledger.ledger.store.origins import VERB, Origin


def follow_commits(project: Project) -> None:
    """Work belongs to the branch that commits it, even if it was recorded before `git switch -c` or a stash."""
    if (repository := project.checkout.repository) is None:
        return
    seen, length = project.cache.get("reflog"), git_reflog.length(repository)
    if seen == length:
        return
    project.cache.set("reflog", length)
    if seen is not None:
        refs = Refs(repository)
        commits = git_reflog.commits_since(repository, seen, refs.branch() or refs.branch_being_rebased())
        for branch in commits.keys() - {delivery_of(project, refs).branch}:
            renames = () if refs.exists(branch) else git_reflog.renames(repository)
            present = next((new for (old, _), new in renames if old == branch), branch)
            try:
                _take_over(project, refs, present, commits[branch])
            except BadUsage:  # git is out of order, which must not stop a verb that does not need it
                project.cache.set("reflog", seen)


def follow_renames(project: Project, gone: Mapping[int, Origin]) -> set[int]:
    """Those of the origins whose branch has only been renamed. Each is looked for once, since a rename is one act."""
    repository, looked_for = project.checkout.repository, project.cache.get("deleted-branches") or []
    branches = {
        n: [each.branch, each.branch_created] for n, each in gone.items() if each.branch and each.branch_created
    }
    if repository is None or all(each in looked_for for each in branches.values()):
        return set()
    renames = dict(git_reflog.renames(repository))
    found = {number: renames[old, made] for number, (old, made) in branches.items() if (old, made) in renames}
    for number, name in found.items():
        project.cache.update(partial(origins.rename_branch, project.db, gone[number], name))
    project.cache.set("deleted-branches", [each for number, each in branches.items() if number not in found])
    return set(found)


def _take_over(project: Project, refs: Refs, branch: str, commits: list[str]) -> None:
    def is_another_branch(origin: Origin) -> bool:
        return (origin.via, origin.checkout) == (VERB, project.checkout.name) and origin.branch != branch

    if not (others := list(filter(is_another_branch, origins.every(project.db).values()))):
        return
    from xledger.commands.adapters import git_delivery

    paths = git_delivery.added_by(project.checkout, commits, event_files.FOLDER)
    files = {path.rpartition("/")[2].removesuffix(".jsonl") for path in paths}
    file_of = {event.id: file for file in files for event in event_files.events_in(project.db, file)}
    noted = origins.of_events(project.db, file_of)
    for old in others:
        ids = {each for each, found in noted.items() if old in found}
        kept = held_at(project, old.branch and refs.tip(f"refs/heads/{old.branch}"), {file_of[each] for each in ids})
        if moved := {each for each in ids if file_of[each] not in kept}:
            new = old._replace(branch=branch, branch_created=refs.created(branch))
            project.cache.update(partial(origins.move, project.db, old, new, moved))
