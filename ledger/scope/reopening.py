"""Taking ended work back into progress."""

from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.formats.paths import ENDED, STATUSES, progress
from xledger.ledger.scope import events
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.endings import ending
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import timestamp

FOLDERS = ("active", "pending")
_STAMPS_OF_AN_ENDING = ("completedAt", "completedSessionId", "lifecycleWrite")


def reopen(history: Stream[Scope], folder: str, at: str, reason: str, worktree: str) -> list[Payload]:
    """The criteria that the ending closed are open again. Their evidence stays, until it is recorded anew.

    The first event is one that release 0.1.0 reads, so that it too shows the work as open.
    """
    scope, ended_by = history.state, ending(history)
    assert scope is not None
    if progress(scope.status) != ENDED:
        message = f"Cannot reopen {scope.name}: it is in {scope.folder}/ (status: {scope.status}), and has not ended."
        fix = command("scope:show", scope.name)
        raise GateRefusal("wrong-folder", message, fix, folder=scope.folder, status=scope.status)
    before = history.at(ended_by.parents) if ended_by else None
    earlier = {each.key: each.item.status for each in criteria(before.brief)} if before else {}
    brief, status = scope.brief.draft(), STATUSES[folder][0]
    for each in criteria(brief):
        if each.item.status == scope.status:
            each.item.fields["status"] = earlier.get(each.key) or "pending"
    for key in _STAMPS_OF_AN_ENDING:
        brief.metadata.pop(key, None)
    brief.plan["status"] = status
    for stamped in (brief.plan, *brief.envelopes):
        stamped["updated"] = timestamp(at)
    place, undone = scope.place, ended_by.id if ended_by else ""
    return [
        events.Undone(brief.text, place.directory, place.suffix, status, None, undone),
        events.Reopened(reason, worktree),
    ]
