"""Telling a brief that git combined without a conflict from one that a person edited, by asking about both sides.

A rebase applies an edit again even if main has had it, and has since taken it back or moved the brief.
"""

from xledger.commands.adapters import git_merge, git_reflog
from xledger.commands.work.tracked import merges
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.tracked.git_versions import versions
from xledger.ledger.formats.exact_json import normal
from xledger.ledger.scope.late_work import all_names


def mend(briefs: Briefs, name: str) -> None:
    """If git alone made the file, from sides that their own events explain, the merged events replace it."""
    found = briefs.comparison(name)
    edits = [each.copy for each in found.verdicts if each.state in ("edited", "moved")]
    if texts := {normal(each.brief.text) for each in edits if is_gits(briefs, name, each.place.path, None)}:
        briefs.discount(name, texts, found.from_git)


def is_gits(briefs: Briefs, name: str, path: str, commit: str | None) -> bool:
    """Whether git alone made the file as the commit has it. Given no `commit`, that is the working tree's file."""
    sides = _sides(briefs, path, commit)
    if not sides or not all(_is_explained(briefs, name, each) for each in sides[1:]):
        return False
    return _is_explained(briefs, name, sides[0]) or is_gits(briefs, name, path, sides[0])


def _sides(briefs: Briefs, path: str, commit: str | None) -> tuple[str, ...]:
    """The commits from which git made the file, with ours first. Empty if a person can have had a hand in it."""
    checkout = briefs.work.checkout
    if last := git_merge.last_change(checkout, path, commit):
        return git_reflog.sides_of(checkout.repository, last) if checkout.repository else ()
    theirs = git_merge.their_commit(checkout) if commit is None else None
    return ("HEAD", theirs) if theirs and git_merge.is_as_git_left_it(checkout, path) else ()


def _is_explained(briefs: Briefs, name: str, commit: str) -> bool:
    project = briefs.work.project
    for stream in map(briefs.work.stream, all_names(name, briefs.work.stream)):
        copies = list(versions(project.checkout, stream.name, commit))
        base = stream.heads_of(merges.events_at(project, stream, commit))
        if any(each.payload for each in merges.judge_merged(project, stream, base, copies, commit)):
            return False
    return True
