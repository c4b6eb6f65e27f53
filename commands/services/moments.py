"""What a time that a user typed means. Wherever a time is taken, so is a git ref."""

import re
from datetime import timedelta

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.ledger.errors import BadUsage
from xledger.ledger.times import EPOCH, before, duration, exact

_TICK = timedelta(microseconds=1)


def moment(caller: Caller, text: str, *, as_start: bool = False) -> str:
    """The instant that a time, an age such as `7d`, `now` or a git ref means.

    A range that has a commit `as_start` leaves out what that commit holds.
    """
    if _is_commit(caller, text):
        return _of_ref(caller, text, as_start=as_start)
    span = timedelta() if text == "now" else duration(text)
    found = clock.typed(text) if span is None else before(clock.now(), span)
    return exact(found) if found else _of_ref(caller, text, as_start=as_start)


def span_since(caller: Caller, text: str, as_of: str | None) -> timedelta:
    """The length of a window that ends now or at `as_of`. It is given as a duration, or by its start."""
    if (span := duration(text)) is not None and not _is_commit(caller, text):
        return span
    start, end = (clock.typed(each) for each in (moment(caller, text, as_start=True), as_of or exact(clock.now())))
    assert start and end
    return max(end - start, timedelta())


def _is_commit(caller: Caller, text: str) -> bool:
    """A short id such as `003398d` also reads as an age, and one of eight digits as a date."""
    if not (caller.checkout.repository and re.fullmatch("[0-9a-f]{7,64}", text)):
        return False
    from xledger.commands.adapters import git

    return git.commit(caller.checkout, text) is not None


@service
def _of_ref(caller: Caller, ref: str, *, as_start: bool) -> str:
    """Git keeps only whole seconds. Within the commit's second, the moment is that of the last event that it holds."""
    from xledger.commands.adapters import git
    from xledger.commands.work.open import has_ledger, read
    from xledger.commands.work.policy import keeps_event_files
    from xledger.commands.work.standing.delivery import held_at
    from xledger.ledger.store import event_files, log

    if not (found := caller.checkout.repository and ref.isprintable() and git.commit_and_time(caller.checkout, ref)):
        message = f"{ref!r} is not a time, an age or a git ref."
        raise BadUsage("bad-usage", message, "Give one such as 2026-07-05, 2026-07-05T14:00, 7d, v1.2 or HEAD~3.")
    commit, start = found[0], EPOCH + timedelta(seconds=found[1])
    latest = exact(start + timedelta(seconds=1) - _TICK)
    if has_ledger(caller.checkout):
        with read(caller) as project:
            if keeps_event_files(project):
                events = {e.id: e for e in log.matching(project.db, log.Filter(since=exact(start), until=latest))}
                streams = {each.stream for each in events.values()}
                filed = [
                    pair for name in streams for pair in event_files.of_stream(project.db, name) if pair[0] in events
                ]
                held = held_at(project, commit, {name for _, name in filed})
                latest = max((events[id].at for id, name in filed if name in held), default=exact(start - _TICK))
    return exact((clock.typed(latest) or start) + _TICK) if as_start else latest
