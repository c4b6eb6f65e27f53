"""Steering a running worker, and finding the steers that are unread."""

import os
from collections.abc import Iterator, Sequence
from datetime import datetime

from xledger.commands.adapters import clock, git, git_worktrees, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import checkout_at
from xledger.commands.services.service import required_text, service
from xledger.commands.services.swarm import inbox, liveness
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import leases
from xledger.commands.work.write import write_local
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.lease import gate
from xledger.ledger.lease.owners import presents
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.swarm import steers
from xledger.ledger.times import exact, timestamp


class Steer(NamedTuple):
    agent: str
    kind: str
    text: str
    writer: str | None = None
    target: str | None = None
    """The worker's worktree, or its branch."""


class Unread(NamedTuple):
    steers: list[Object]
    faults: list[str]

    def as_json(self) -> Object:
        verdict = {"all_ok": not (self.steers or self.faults), "steer_pending": bool(self.steers)}
        return verdict | {"redispatch_ok": False, "pending": self.steers, "malformed": self.faults}


@service
def send(caller: Caller, asked: Steer) -> Object:
    """Directive's file shows only the latest steer. The hook delivers the earlier unread ones too."""
    asked = asked._replace(agent=liveness.agent_ids(caller, [asked.agent])[0])
    if len(text := required_text(asked.text, "text")) > steers.LONGEST_TEXT:
        raise BadUsage("bad-usage", f"A steer has at most {steers.LONGEST_TEXT} characters.", "Shorten it.")
    there, writer = _worktree_of(caller.checkout, asked), asked.writer or caller.session or caller.actor
    with write_local(caller._replace(checkout=there), "subagent:steer") as work:
        writer_kind, stream = _standing(work, asked.agent, writer), inbox.stream_of(work.project, asked.agent)
        read = inbox.acknowledged(there.full(worker_files.STEERS), asked.agent)
        work.record(stream, [steers.Read(read) for each in work.stream(stream).state or () if each["steer_id"] == read])
        expiry = timestamp(exact(work.now + steers.LASTS))
        sent = steers.Sent(asked.agent, f"steer-{os.urandom(6).hex()}", expiry, writer_kind, writer, asked.kind, text)
        work.record(stream, [sent])
        steer: Object = list(work.stream(stream).state or ())[-1]
        worker_files.prepare(there)
        work.generate(path := f"{worker_files.STEERS}/{asked.agent}.json", exact_json.dumps(steer).encode())
    return steer | {"path": there.full(path)}


@service
def unread(caller: Caller, given: Sequence[str], agents: Sequence[str]) -> Unread:
    agents = liveness.agent_ids(caller, agents)
    found, now = Unread([], []), clock.now()
    for folder in liveness.folders_of(caller.checkout, given, worker_files.STEERS):
        for agent in agents or (each for each in worker_files.recorded_ids(folder) if not each.endswith(".ack")):
            try:
                found.steers.extend(filter(None, [inbox.pending(folder, agent, now)]))
            except Unreadable as cause:
                found.faults.append(f"{os.path.join(folder, agent)}.json: {cause}")
    return found


def _worktree_of(checkout: Checkout, asked: Steer) -> Checkout:
    every = [checkout_at(root) for root in git_worktrees.roots(checkout) if os.path.isdir(root)]
    if asked.target:
        path = os.path.realpath(checkout.full(asked.target))
        found = [
            e for e in every if path in (e.root, e.repository and e.repository.top) or git.branch(e) == asked.target
        ]
        if not found:
            raise BadUsage(
                "no-such-worktree", f"{asked.target} is no worktree here, or its branch.", "git worktree list"
            )
    else:
        found = [each for each in every if any(_parents(each, asked.agent, clock.now()))] or [checkout]
    if len(found) > 1:
        raise BadUsage("agent-ambiguous", f"{asked.agent} is known in {len(found)} worktrees.", "Pass --target-id.")
    return found[0]


def _parents(checkout: Checkout, agent: str, now: datetime) -> Iterator[str]:
    """By the worker's own record, and by who launched it."""
    worker = worker_files.worker(checkout.full(worker_files.STATUS), agent, now)
    assigned = worker_files.assignment(checkout.root)
    if worker and not worker.fault:
        yield exact_json.text_of(worker.fields.get("parent_id"))
    if worker or assigned.get("agent_id") == agent:
        yield exact_json.text_of(assigned.get("parent_id"))


def _standing(work: Changes, agent: str, writer: str) -> str:
    if any(
        presents(writer, each) or presents(each, writer) for each in _parents(work.checkout, agent, work.now) if each
    ):
        return steers.BY_PARENT
    lease = gate.live(leases.current(work.project), work.now)
    if lease and presents(lease["session_id"], writer):
        return steers.BY_LEASE_OWNER
    message = f"{writer} is not the parent of {agent}, and does not own the lease on {work.checkout.root}."
    raise Refusal("not-the-parent", message, "Check --agent, --target-id and --writer-id.")
