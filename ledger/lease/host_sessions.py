"""What is known of the sessions that agent hosts run on this machine: whose each is, and whether it has ended.

None of this is history. Without it, a session is its own owner and a lease ends only by release or by expiry.
"""

from collections.abc import Callable, Iterable

from xledger.ledger.lease.owners import host_owner, raw_id
from xledger.ledger.named_tuple import NamedTuple

SUBAGENT_SECONDS = 20 * 60
"""How long a subagent may read before its first write, at which the hook first meets it."""


class Process(NamedTuple):
    pid: int
    name: str
    started: float
    space: str
    """The machine and the namespace in which the pid means this process."""

    def is_same(self, other: "Process") -> bool:
        """A container gives out the same pids each time that it is started."""
        is_as_old = abs(self.started - other.started) < 2
        return (self.pid, self.space) == (other.pid, other.space) and is_as_old


class HostSession(NamedTuple):
    id: str
    """As `host_owner` spells it. A `drive` notes itself too, under an id that starts with `drive:`."""
    host: str
    owner: str
    """The session that it acts as."""
    seen: float
    """When it last started, in seconds since the epoch."""
    worktree: str
    process: Process | None = None
    """The session ends with it. None if that process could not be told."""
    in_daemon: bool = False
    """Whether `process` is only its terminal, so that a turn which has begun can outlast it."""
    runs_twice: bool = False
    """Whether it was resumed while another process still ran it. Then the end of one process shows nothing."""
    transcript: str = ""
    inherited: str = ""
    """The DEFT_SESSION_ID that the host was started with."""
    forked_at: float = 0
    is_subagent: bool = False
    phase: tuple[str, ...] = ()
    """The scope and the phase for which `drive` started it."""
    ended: str = ""
    """Why it ended, in the host's word. Empty until that is known."""
    is_counted: bool = False
    """Whether its tokens have had their last count, which is made when the next session starts."""

    @property
    def is_successor(self) -> bool:
        """Whether it has its owner from a session that was cleared."""
        return self.owner != self.id and not (self.is_subagent or self.phase)


def cleared_by(new: HostSession, start: str | None, others: Iterable[HostSession]) -> HostSession | None:
    """The session whose place `new` has taken through `/clear`. None if there is doubt.

    `start` is the host's word for why `new` starts. Copilot CLI says `new` for `/clear` too, having ended the last.
    """
    alike = [each for each in others if is_in_same_place(each, new)]
    if start != "clear":
        alike = [each for each in alike if start == "new" and new.process and each.ended]
    elif new.process is None:
        alike = [each for each in alike if each.ended == "clear"] or _only([each for each in alike if not each.ended])
    return max(alike, key=lambda each: each.seen, default=None)


def owner_on_return(known: HostSession, going_on: Iterable[HostSession]) -> str:
    """A session that comes back is who it was, unless another has gone on as that owner since a `/clear`."""
    owner = known.owner if known.is_successor else known.id
    rivals = (each for each in going_on if each.owner == owner and each.host == known.host)
    if not (known.ended and any(not (each.is_subagent or each.phase) for each in rivals)):
        return owner
    return known.id if owner != known.id else host_owner(known.host, f"{raw_id(known.id)} again") or owner


def parent_among(expecting: Iterable[HostSession], worktree: str) -> HostSession | None:
    """Of the sessions that have spawned a subagent, that of one which appears in this worktree. None if in doubt."""
    likely = [each for each in expecting if each.worktree in ("", worktree)]
    return likely[0] if len({each.owner for each in likely}) == 1 else None


def is_in_same_place(one: HostSession, other: HostSession) -> bool:
    """Whether two sessions of a host have the same process or, where that is unknown for both, the same worktree."""
    if one.id == other.id or one.host != other.host or one.is_subagent:
        return False
    if one.process and other.process:
        return one.process.is_same(other.process)
    return one.process == other.process and one.worktree == other.worktree


def has_left(owner: str, noted: Iterable[HostSession], is_over: Callable[[HostSession], bool]) -> bool:
    """Whether every session that acts as this owner is over.

    An owner that is no noted session itself, such as a person who lends their id to `drive`, may be there still.
    """
    own = [each for each in noted if each.owner == owner and not each.is_subagent]
    return any(each.id == owner for each in own) and all(map(is_over, own))


def is_last(ended: HostSession, noted: Iterable[HostSession], is_over: Callable[[HostSession], bool]) -> bool:
    """Whether the owner's leases should go with this session. Those of a subagent or of `drive`'s agent do not."""
    others = (each for each in noted if each.owner == ended.owner and each.id != ended.id and not each.is_subagent)
    return not (ended.is_subagent or ended.phase) and all(map(is_over, others))


def _only(sessions: list[HostSession]) -> list[HostSession]:
    return sessions if len(sessions) == 1 else []
