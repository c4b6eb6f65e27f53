"""Allowing or denying the spawn of a subagent that is to work in another worktree, and reserving that for it."""

import os

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.service import service
from xledger.commands.services.sessions import tool_gate
from xledger.commands.services.sessions.tool_gate import ToolCall
from xledger.commands.work.local import leases
from xledger.commands.work.open import read, recording
from xledger.commands.work.policy import policy
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.lease import gate, rules
from xledger.ledger.tool_guard.actions import ToolAction


@service
def dispatch(parent: Caller, destination: Checkout | None, call: ToolCall) -> str:
    """`destination` is None if the host has yet to make the worktree. Returns what to tell the parent.

    The lease that counts is the destination's. A new worktree has no ritual and no scope, so the parent's will do.
    """
    child = parent._replace(checkout=destination) if destination else None
    if not (child and _is_ready(child, call)):
        tool_gate.require_allowed(parent, [ToolAction("dispatch")], call)
    assert parent.given_session
    incarnation, worktree = os.urandom(16).hex(), destination and destination.root
    with read(child or parent) as project:
        if not policy(project)["hostHooks"].get(call.host, True):
            return ""
        gate.require_admitted(leases.current(project) if child else None, parent.given_session, clock.now())
        try:
            with recording(project, parent.given_session) as work:
                reserved = rules.reserve(leases.current(project), parent.given_session, worktree, incarnation, work.now)
                leases.record(work, reserved)
        except BadUsage as error:  # the hook waits for no writer
            return f"xledger could not record this spawn. {error.message}"
    if not (worktree and reserved):
        return ""
    release = command("occupancy:release", f"--incarnation={incarnation}", f"--project-root={worktree}")
    return f"xledger has reserved {worktree} for this subagent. Once it has finished, run: {release}"


def _is_ready(child: Caller, call: ToolCall) -> bool:
    try:
        tool_gate.require_allowed(child, [ToolAction("spawn")], call, is_counted=False)
    except Refusal:
        return False
    return True
