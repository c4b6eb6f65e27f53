"""Judging a brief that has been through a merge. Git's history says whether a person has changed it since."""

from collections.abc import Iterable, Sequence

from xledger.commands.adapters import git, git_merge
from xledger.commands.work.project import Project
from xledger.ledger.formats.paths import places_of
from xledger.ledger.scope.file_state import Copy, Verdict, has_nothing_new, judge, succession
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import event_files
from xledger.ledger.store.event import Heads
from xledger.ledger.store.stream import Stream


def judge_merged(
    project: Project, stream: Stream[Scope], base: Heads, copies: Sequence[Copy], commit: str | None = None
) -> list[Verdict]:
    """Judge the files of the working tree or, given a `commit`, those of that commit."""
    checkout, scope = project.checkout, stream.at(base)

    def changed_since_merge(copy: Copy) -> bool:
        if len(copies) > 1 or (scope and (scope.conflicts or copy.place != scope.place)):
            return False
        path = copy.place.path
        if commit is None and (
            git_merge.is_changed_by_hand(checkout, path) or _was_mended(project, stream.name, base, path)
        ):
            return True
        earlier = git_merge.before_last_change(checkout, path, commit)
        return earlier is not None and events_at(project, stream, earlier).issuperset(base)

    def had_seen(event_id: str, rival: str, text: str) -> bool:
        before = git_merge.before_adding(checkout, [path for _, path in _event_files(project, stream, [event_id])])
        # An author who had the rival's event would have built on it. So only a rebase can have put that first.
        if before is None or rival in events_at(project, stream, before):
            return False
        return git_merge.has_had(checkout, before, text, [place.path for place in places_of(stream.name)])

    def was_explained(copy: Copy) -> bool:
        """Whether the file has not changed since a commit whose own events account for it."""
        last = git_merge.last_change(checkout, copy.place.path, commit)
        then = stream.heads_of(events_at(project, stream, last)) if last else ()
        if then in ((), base) or not events_at(project, stream, f"{last}^") <= stream.ancestry(then):  # as in a revert
            return False
        return judge(stream, then, [copy])[0].payload is None

    def is_gits(copy: Copy) -> bool:
        return (has_nothing_new(stream, base, copy) and not changed_since_merge(copy)) or was_explained(copy)

    verdicts = judge(stream, base, copies, changed_since_merge=changed_since_merge)
    verdicts = [Verdict(each.copy, "behind") if each.payload and is_gits(each.copy) else each for each in verdicts]
    if commit is None and [each.state for each in verdicts] in (["behind"], ["clean"]):
        return [succession(stream, base, copies[0], had_seen) or verdicts[0]]
    return verdicts


def events_at(project: Project, stream: Stream[Scope], commit: str) -> set[str]:
    """The events of the stream that the commit has files for."""
    filed = _event_files(project, stream, stream.events)
    found = git.objects(project.checkout, [(commit, path) for _, path in filed])
    return {event_id for (event_id, _), blob in zip(filed, found, strict=True) if blob}


def _event_files(project: Project, stream: Stream[Scope], ids: Iterable[str]) -> list[tuple[str, str]]:
    """Each of the events with the path of a file that can hold it."""
    wanted, filed = set(ids), event_files.of_stream(project.db, stream.name)
    return [(event_id, event_files.path_of(name)) for event_id, name in filed if event_id in wanted]


def _was_mended(project: Project, name: str, base: Heads, path: str) -> bool:
    """Whether the ledger has written the merged brief over a conflict that is not staged yet."""
    return project.cache.get(f"merged:{name}") == list(base) and path in git_merge.unmerged_paths(project.checkout)
