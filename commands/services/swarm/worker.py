"""One story's work, in its own worktree: `drive`, then its checks and its completion.

Each step first looks whether it has been done, so an attempt goes on from wherever the last one stopped.
"""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress

from xledger.commands.adapters import processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.proof import acceptance
from xledger.commands.services.proof import run as evidence
from xledger.commands.services.scopes import ending, transitions
from xledger.commands.services.scopes.requeue import requeue
from xledger.commands.services.service import MAX_SECONDS, service
from xledger.commands.services.sessions import lease
from xledger.commands.services.swarm.inbox import AGENT_VARIABLE
from xledger.commands.services.swarm.story_work import outside_file_scope, standing
from xledger.commands.services.swarm.workplace import WORKFLOW, Workplace
from xledger.commands.work.open import read
from xledger.ledger.errors import GateRefusal, LedgerError, Refusal, command
from xledger.ledger.formats.paths import STATUSES
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review import drive
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.swarm import attempts
from xledger.ledger.swarm.attempts import Ended
from xledger.ledger.wording import one_line
from xledger.projections.read import cards

NOT_BEGUN = (*STATUSES["proposed"], *STATUSES["pending"])

_COULD_NOT_START = 64
_NEEDS_A_PERSON = (drive.CEILING, drive.STUCK, drive.NOT_READY)
_LONGEST_CAUSE = 600


class Result(NamedTuple):
    ended: Ended
    fix: str = ""
    """Given if the story needs a person before it can go on."""


@service
def phase_of(runner: Caller, name: str) -> str:
    with read(runner) as project:
        card = cards.named(project.db, [name]).get(name)
        review = project.stream(stream_of(card.first_name if card else name)).state or Review()
    if review.stopped and review.stopped.exit_code == drive.CLEAN:
        return "its review passed"
    return f"pass {drive.pass_of(review)}: {drive.phase_due(review, builds=True)}"


@service
def why_blocked(runner: Caller, name: str) -> str:
    with read(runner) as project:
        card = cards.named(project.db, [name]).get(name)
    return f"It is blocked: {card.block_reason}" if card and card.block_reason else "It is blocked."


def attempt(runner: Caller, caller: Caller, place: Workplace, options: Mapping[str, str]) -> Result:
    """`caller` is the story's session, and `options` are for `drive`. Work that fails is given back to the queue."""
    try:
        ended = _build(runner, caller, place, options)
        if ended.status == attempts.FAILED and standing(caller, place.story).scope.folder == "active":
            requeue(caller, [place.story], ended.failure or "Its worker died.")
        return Result(ended, place.to_unblock if ended.status == attempts.BLOCKED else "")
    except LedgerError as error:  # no worker is to blame, so it does not count against the budget
        return Result(Ended(attempts.CANCELLED, error.message), error.fix)
    finally:
        with suppress(LedgerError):
            lease.release(caller)


def _build(runner: Caller, caller: Caller, place: Workplace, options: Mapping[str, str]) -> Ended:
    name = place.story
    scope, review, _ = standing(caller, name)
    if scope.folder == "proposed":
        transitions.promote(caller, name, WORKFLOW)
    # A person has lifted the block of a drive that gave up, so its count of passes starts again.
    how = [] if review.stopped and review.stopped.exit_code in _NEEDS_A_PERSON else ["--resume"]
    has_passed_before = review.stopped is not None and review.stopped.exit_code == drive.CLEAN
    how += ["--rebuild"] * (has_passed_before and scope.folder != "active")  # it was requeued or reopened since
    flags = [f"--{key}={value}" for key, value in options.items()] + ["--offline"] * runner.offline
    argv = [sys.executable, "-P", "-m", "xledger", "drive", name, *how, *flags, *caller.flags()]
    variables, there = {"DEFT_PROJECT_ROOT": "", AGENT_VARIABLE: place.agent}, caller.checkout.root
    ran = processes.run(
        runner.checkout, argv, place.log, MAX_SECONDS, variables, _nothing, there, os.devnull, runner.is_cancelled
    )
    if ran.code == drive.CLEAN:
        return _prove_and_complete(caller, name)
    stop, said = standing(caller, name).review.stopped, one_line(ran.output_tail)[-_LONGEST_CAUSE:]
    if ran.code == _COULD_NOT_START:
        raise Refusal("drive-failed", f"drive could not start. {said}", "Do as that says, and run swarm:run again.")
    if stop and stop.exit_code == ran.code:
        return Ended(attempts.BLOCKED if ran.code in _NEEDS_A_PERSON else attempts.FAILED, stop.reason)
    return Ended(attempts.FAILED, f"Its worker died ({f'signal {-ran.code}' if ran.code and ran.code < 0 else said}).")


def _prove_and_complete(caller: Caller, name: str) -> Ended:
    def unproven(cause: str) -> Ended:
        return Ended(attempts.FAILED, f"It passed its review, but is not proven: {one_line(cause)[:_LONGEST_CAUSE]}")

    if outside := outside_file_scope(caller, name):
        return Ended(attempts.FAILED, f"It passed its review, but {outside}")
    if standing(caller, name).can_prove:
        for ran in (each for each in evidence.run(caller, name).runs if not each.passed):
            return unproven(f"`{ran.line}` failed, since {ran.failure}. {ran.output_tail[-_LONGEST_CAUSE // 2 :]}")
    if standing(caller, name).scope.brief.acceptance_commands:
        verified = acceptance.verify(caller, name)
        if isinstance(verified, acceptance.Finished) and not verified.ok:
            return unproven(verified.log_tail[-_LONGEST_CAUSE:])
    try:
        ending.end(caller, "scope:complete", [name])
    except GateRefusal as refusal:
        if refusal.code != "evidence-missing":
            raise
        return unproven(f"{refusal.message} See: {command('scope:show', name)}")
    return Ended(attempts.SUCCEEDED)


def _nothing() -> None:
    """`drive` renews its own lease."""
