"""Recording the tokens that a host's session has used, from its transcript."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import chain

from xledger.commands.adapters import transcripts
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.services.service import system_errors_explained
from xledger.commands.work.changes import Changes
from xledger.commands.work.open import read, recording
from xledger.ledger.errors import LedgerError
from xledger.ledger.lease.host_sessions import HostSession
from xledger.ledger.lease.owners import raw_id
from xledger.ledger.store import log
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.times import exact
from xledger.ledger.usage import rules
from xledger.ledger.usage.events import stream_of
from xledger.ledger.usage.replies import replies
from xledger.projections.read import queue

_COPILOT_FLUSH_SECONDS = 0.3
"""Copilot CLI writes its last reply to the transcript only after it has started the hook."""
_SIDE_EFFECTS = ("scope.relinked", "scope.clauses_derived", "scope.edited")
"""A verb records these on its way to something else."""


def record(caller: Caller, session: HostSession) -> None:
    """Count what has not been counted yet. It is no failure of the session if that cannot be recorded."""
    if session.host == "copilot":
        time.sleep(_COPILOT_FLUSH_SECONDS)
    with suppress(LedgerError):
        _record(caller, session, is_recount=False)


def record_at_last(caller: Caller, session: HostSession) -> None:
    """For a session that is over. Its host may have been killed, cut the hook off, or written its last reply late."""
    noted = NotedSessions(caller.checkout)
    with suppress(LedgerError):
        _record(caller, session, is_recount=True)
        if noted.get(session.id) == session:  # or it has been resumed meanwhile
            noted.put(session._replace(ended=session.ended or "exited", is_counted=True))


def _record(caller: Caller, session: HostSession, *, is_recount: bool) -> None:
    if session.is_subagent or not (raw := raw_id(session.id)):
        return
    paths = transcripts.of_session(session.host, raw, session.transcript)
    found = replies(session.host, chain.from_iterable(map(transcripts.lines, paths)))
    with system_errors_explained(), read(caller) as project, recording(project, session.owner) as work:
        stream = stream_of(session.id)
        counted = work.stream(stream).state
        if found is None and counted and is_recount:  # the host may have cleared its transcript away since
            return
        # A fork's transcript starts with a copy of the replies of the session that it came from.
        after = max(_time(session.forked_at), counted["through"] if counted else "")
        work_at = _work_of(work, session, since=found[0].at if found else _time(session.seen))
        work.record(stream, rules.count(session.host, found, after, work_at, work.author.at))


def _work_of(work: Changes, session: HostSession, since: str) -> Callable[[str], rules.Work]:
    """Gives what the session was doing at any time."""
    if session.phase:
        scope, phase = session.phase
        return lambda at: (scope, phase)
    return partial(rules.work_at, acts=_acts(work, session.owner, since), running=_running(work, session))


def _time(seconds: float) -> str:
    return exact(datetime.fromtimestamp(seconds, UTC))


def _acts(work: Changes, owner: str, since: str) -> list[rules.Act]:
    events = log.select(work.db, "WHERE at >= ? AND session = ? ORDER BY at, position", since, owner)
    acts = (each for each in events if kind_of(each.stream) in ("scope", "review") and each.type not in _SIDE_EFFECTS)
    return [rules.Act(each.at, each.stream.removeprefix("review/"), each.type) for each in acts]


def _running(work: Changes, session: HostSession) -> str | None:
    """The scope that the session holds, or else the only one that is running in its worktree."""
    own = list(queue.held_by(work.db, session.owner, session.owner, None))
    here = queue.running_in(work.db, session.worktree)
    return next(iter(own or (here if len(here) == 1 else ())), None)
