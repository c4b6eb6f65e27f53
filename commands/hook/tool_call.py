"""Before a tool call: find the worktree that each of its acts lands in, and put the act to that worktree's gates."""

import os

from xledger.commands.adapters import locate
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import HostCall
from xledger.commands.services.sessions.tool_gate import Gates
from xledger.commands.work.open import has_ledger, read
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object, encodable
from xledger.ledger.tool_guard.tool_calls import SHELL_TOOLS, Act, acts

_NEED_THE_OWNER = (
    *(
        "session:",
        "occupancy:",
        "freshness:",
        "scope:",
        "evidence:",
        "verify:",
        "next",
        "drive",
        "readiness:",
        "build:",
    ),
    *("review:", "remediation:", "backlog:", "triage:", "issue:", "reconcile:", "decision:", "roadmap:", "cache:"),
    *("ledger:resolve", "ledger:forget", "migrate:"),
)
"""Not every verb, since for Codex the new input also waives the user's own prompt."""


def judge(call: HostCall) -> str:
    tool, given = call.tool()
    home = project_at(call.cwd)
    landed = [_land(act, call.cwd, home) for act in acts(tool, given)]
    if tool in SHELL_TOOLS:  # clearing out a temporary folder is no business of the project's
        landed = [(checkout, act) for checkout, act in landed if not _is_aside(act.path)]
    checkouts = {checkout for checkout, _ in landed if checkout} or ({home} if home else set())
    if len(checkouts) > 1:
        raise Refusal("two-worktrees", "This call changes more than one worktree.", "Make one call for each.")
    if not checkouts:
        return protocol.consent(call.host)
    owner = call.owner()
    with read(Caller(checkouts.pop(), lambda warning: None, given_session=owner)) as project:
        warning = Gates(project, call, tool, given, owner).judge([act for checkout, act in landed if checkout])
    return protocol.consent(call.host, _with_owner(call, given, owner) if tool in SHELL_TOOLS else None, warning)


def project_at(folder: str) -> Checkout | None:
    root = locate.root_above(folder)
    checkout = locate.checkout_at(root) if root else None
    return checkout if checkout and has_ledger(checkout) else None


def _land(act: Act, cwd: str, home: Checkout | None) -> tuple[Checkout | None, Act]:
    """The act's project, and the act with its path from that project's root. Links are followed."""
    if act.path is None:
        return home, act
    target = os.path.realpath(os.path.join(cwd, protocol.native(encodable(act.path))))
    folder = target if act.kind == "spawn" else os.path.dirname(target)
    repository = locate.repository_above(folder)
    if home and home.repository and repository and repository.common != home.repository.common:
        message = f"{encodable(target)} is in another repository than this session's."
        raise Refusal("other-repository", message, f"Start a session in {repository.top} to change it.")
    checkout = project_at(folder) or home
    if checkout is None or os.path.splitdrive(target)[0] != os.path.splitdrive(checkout.root)[0]:
        return checkout, act._replace(path=None)
    return checkout, act._replace(path=encodable(os.path.relpath(target, checkout.root).replace(os.sep, "/")))


def _is_aside(path: str | None) -> bool:
    """Whether it lies outside the project, and not above it."""
    return path is not None and path.startswith("../") and not path.endswith("..")


def _with_owner(call: HostCall, given: Object, owner: str) -> Object | None:
    """The shell call with the owner's id added to each xledger verb that needs it.

    Claude Code's shell has the id already. Codex takes new input only with an `allow`, so that is given
    only to a line that is one xledger command.
    """
    line = given["command"]
    if call.host == "claude" or "xledger" not in line or not owner.startswith("host:"):
        return None
    from xledger.ledger.formats.shell import commands

    found = commands(line)
    if call.host == "codex" and any(mark in line.strip() for mark in ";&|<>()`$\n"):
        return None
    for command in reversed(found):
        named = any(word.startswith("--session-id") for word in command.words)
        if command.program == "xledger" and "".join(command.words[1:2]).startswith(_NEED_THE_OWNER) and not named:
            line = f"{line[: command.end]} --session-id={owner}{line[command.end :]}"
    return given | {"command": line} if line != given["command"] else None
