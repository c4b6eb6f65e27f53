"""Who watches a pull request's review."""

import re
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected_for_a_gate
from xledger.commands.services.pulls.merge import stream_of
from xledger.commands.services.triage import repos
from xledger.commands.work.write import write_local
from xledger.ledger.errors import BadUsage, LedgerError, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import events, monitor
from xledger.ledger.pull.monitor import Monitor

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge


class Which(NamedTuple):
    number: int
    repo: str | None = None
    head: str | None = None


class Applicant(NamedTuple):
    agent: str
    primitive: str
    owner: str | None = None
    parent_session: str | None = None


class Ownership(NamedTuple):
    """The answer of `verify:l4-owner`."""

    exit_code: int
    path: str
    message: str
    cycle: str | None
    lease: Monitor | None = None

    def as_json(self) -> Object:
        lease = self.lease
        return {
            "exit_code": self.exit_code,
            "message": self.message,
            "monitor_agent_id": lease and lease.monitor_agent_id,
            "monitor_owner": lease and lease.owner,
            "monitor_record": lease and lease.as_json(),
            "path": self.path,
            "ready": self.exit_code == 0,
            "review_cycle": self.cycle,
        }


def register(caller: Caller, which: Which, applicant: Applicant, *, force: bool = False) -> Monitor:
    """Registering again renews the lease. The comments are read once more afterwards, in case two agents raced."""
    action = "review-monitor:register"
    with write_local(caller, action, dry_run=True):
        pass  # so that no comment is made for a caller who could not record it
    with connected_for_a_gate(caller.checkout) as forge:
        ref, now = _open_pull(caller, forge, which), clock.now()
        wanted = monitor.new(_owner(forge, applicant.owner), applicant.agent, which.head, applicant.primitive, now)
        every = monitor.live(forge.comments(ref), None, now)
        own = next((each for each in every if each.is_held_by(wanted.owner, applicant.agent)), None)
        others = [each for each in every if each != own and each.is_for(which.head)]
        if others and not force and not (own and own.is_for(which.head) and own.comment < others[0].comment):
            raise _held(ref, others[0], "Leave it to them or, if they have gone, add --force.")
        for each in others if force else ():
            forge.edit_comment(ref.home, each.comment, monitor.ended(now))
        if own:
            forge.edit_comment(ref.home, own.comment, wanted.block())
        wanted = wanted._replace(comment=own.comment if own else forge.comment(ref, wanted.block()).id)
        if (winner := _lease(forge, ref, which.head)) != wanted:
            forge.edit_comment(ref.home, wanted.comment, monitor.ended(now))
            if winner:
                raise _held(ref, winner, "They were quicker, so leave it to them.")
            raise Refusal(
                "not-a-member", f"Only the team of {ref.repo} can watch its reviews.", "Use a member's token."
            )
    taken_from = others[0].monitor_agent_id if others and force else None
    held = (wanted.owner, applicant.agent, wanted.head_sha, wanted.expires_at, wanted.comment)
    with write_local(caller, action) as work:
        registered = events.MonitorRegistered(str(ref), *held, applicant.parent_session, taken_from)
        work.record(stream_of(work.project, ref), [registered])
    return wanted


def release(caller: Caller, which: Which, owner: str | None, agent: str | None) -> list[Monitor]:
    """Returns the leases that were ended."""
    with connected_for_a_gate(caller.checkout) as forge:
        ref, now = repos.of_pulls(caller.checkout, which.repo).ref(which.number), clock.now()
        every = monitor.live(forge.comments(ref), None, now)
        owner = owner or (forge.login() if every and agent else _owner(forge, None) if every else None)
        own = [each for each in every if each.is_held_by(owner, agent)]
        if every and not own:
            raise _held(ref, every[0], "Leave it to them. It ends by itself within 30 minutes.")
        for each in own:
            forge.edit_comment(ref.home, each.comment, monitor.ended(now))
    with write_local(caller, "review-monitor:release") as work:
        work.record(stream_of(work.project, ref), [events.MonitorReleased(str(ref), e.monitor_agent_id) for e in own])
    return own


def verify(caller: Caller, which: Which, *, polls_itself: bool, was_warned: bool) -> Monitor | None:
    """None if the caller may do without a monitor: it runs in no agent host, which could start one, and says so."""
    if polls_itself:
        if caller.host_session():
            raise Refusal("no-monitor", "This host can start a monitor, so do not poll.", _to_register(which.number))
        if was_warned:
            return None
        raise Refusal("no-monitor", "The user has not been told that polling blocks.", "Then add --approach3-warned.")
    if lease := current(caller, which):
        return lease
    raise Refusal("no-monitor", f"Nobody is watching the review of #{which.number}.", _to_register(which.number))


def ownership(caller: Caller, which: Which, cycle: str | None) -> Ownership:
    """`done` is taken on trust, and the answer says so."""
    if cycle == "done":
        return Ownership(0, "done", "The caller states that the review cycle is done. That was not checked.", cycle)
    if cycle and not re.fullmatch(rf"in_progress:{which.number}#\S+", cycle):
        return Ownership(1, "illegal", f"--review-cycle must be done, or in_progress:{which.number}#REF.", cycle)
    try:
        lease = current(caller, which)
    except LedgerError as error:
        return Ownership(2, "config", f"{error.message} Fix: {error.fix}", cycle)
    if lease:
        return Ownership(0, "lease", f"{lease} is watching #{which.number}.", cycle, lease)
    return Ownership(1, "none", f"Nobody is watching #{which.number}. Fix: {_to_register(which.number)}", cycle)


def current(caller: Caller, which: Which) -> Monitor | None:
    ref = repos.of_pulls(caller.checkout, which.repo).ref(which.number)
    with connected_for_a_gate(caller.checkout) as forge:
        return _lease(forge, ref, which.head)


def _open_pull(caller: Caller, forge: "Forge", which: Which) -> Ref:
    """Comments are also taken by an issue of that number."""
    pull = forge.pull(repos.of_pulls(caller.checkout, which.repo).ref(which.number))
    if pull.state != "open":
        raise Refusal("pr-closed", f"{pull.ref} is no longer open.", "There is no review left to watch.")
    return pull.ref


def _lease(forge: "Forge", ref: Ref, head: str | None) -> Monitor | None:
    return next(iter(monitor.live(forge.comments(ref), head, clock.now())), None)


def _owner(forge: "Forge", given: str | None) -> str:
    if owner := given or forge.login():
        return owner
    raise BadUsage("no-login", "The token is an app's, and has no login.", "Pass --owner LOGIN.")


def _held(ref: Ref, lease: Monitor, fix: str) -> Refusal:
    message = f"{lease} is watching {ref}, until {clock.shown(lease.expires_at)}."
    return Refusal("monitor-held", message, fix, monitor=lease.as_json())


def _to_register(number: int) -> str:
    flags = ("--pr", str(number), "--monitor-agent-id", "ID", "--platform-primitive", "spawn_subagent")
    return f"Start a monitor, and then: {command('review-monitor:register', *flags)}"
