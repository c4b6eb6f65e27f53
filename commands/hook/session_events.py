"""When a host's session starts, is compacted, or ends."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from xledger.commands.adapters.caller import Caller
from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import END, START, HostCall
from xledger.commands.hook.tool_call import project_at
from xledger.commands.services.sessions.running import running_scopes
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import leases, local_events, snapshots
from xledger.commands.work.open import locked, read
from xledger.ledger.errors import LedgerError
from xledger.ledger.lease import gate, rules
from xledger.ledger.lease.owners import presents
from xledger.ledger.ritual.events import Interrupted


def attend(call: HostCall, event: str) -> str:
    checkout = project_at(call.cwd)
    if checkout is None:
        return ""
    owner = call.owner()
    with read(Caller(checkout, lambda warning: None, given_session=owner)) as project:
        # A sandbox may keep the ledger read-only, and the agent still needs its briefing.
        with suppress(LedgerError), locked(project):
            work = Changes(project, owner, owner)
            _record(work, event, owner, is_new=event == START and call.text("source") in ("", "startup"))
            work.commit()
        if event == END:
            return ""
        text = "\n".join(_briefing(Changes(project), owner))
    if event == START and (path := os.environ.get("CLAUDE_ENV_FILE")):
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"export DEFT_SESSION_ID={shlex.quote(owner)}\n")
    return protocol.briefing(call.host, event, text, owner)


def _record(work: Changes, event: str, owner: str, *, is_new: bool) -> None:
    holder, ritual = gate.live(leases.current(work.project), work.now), snapshots.latest(work.project, "ritual")
    if holder and gate.role(holder, owner, work.now) != "owner":
        return  # another agent's arrival must not disturb the one at work
    if event == END:
        leases.record(work, rules.release(holder, owner, work.now))
    elif ritual and not ritual.get("rearm_needed") and not (is_new and presents(owner, ritual["session_id"])):
        local_events.extend(work, "ritual", [Interrupted()])


def _briefing(work: Changes, owner: str) -> Iterator[str]:
    yield f"This project's work is kept by xledger. Your session id is {owner}."
    yield "Read AGENTS.md again now. Trust the files and the ledger over any summary of earlier turns."
    holder = gate.live(leases.current(work.project), work.now)
    if holder and gate.role(holder, owner, work.now) == "stranger":
        yield f"Session {holder['session_id']} holds this worktree. Only read here, or work in a worktree of your own."
    elif leases.ritual_lapse(work.project, work.now, gated=True, caller=owner):
        yield "Reading needs no ceremony. Before you write, run: xledger session:ready"
    names = [scope.name for scope in islice(running_scopes(work.project, owner), 5)]
    if names:
        yield f"Running here: {', '.join(names)}. For what is left to do, run: xledger next SCOPE"
    else:
        yield "No scope is running here. To find one, run: xledger next"
