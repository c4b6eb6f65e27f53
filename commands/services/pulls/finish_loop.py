"""The finish loop. It writes no code: it checks the grant, says what to do next, and is run again."""

from contextlib import suppress

import orjson

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.services.pulls import approval, merge, permission
from xledger.commands.services.pulls.inspect import Inspector, Standard
from xledger.commands.services.pulls.watch import Waiting, watch_with
from xledger.commands.services.triage import repos
from xledger.commands.work.local import local_events
from xledger.commands.work.open import read
from xledger.commands.work.report import report
from xledger.commands.work.write import write_local
from xledger.ledger.errors import LedgerError, command
from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull.finish_loop import HALTS
from xledger.ledger.pull.readiness import CLEAN, FINDINGS
from xledger.ledger.signal.events import LoopHalted
from xledger.projections.read import cards, signals
from xledger.projections.read.relations import Relations

_AGENT_STEP = "agent-implement"
_DONE = ("empty-queue", "clean", "merged", "already-merged")
_TO_ACT_ON = (_AGENT_STEP, "address-findings", "require-human-merge")
_PHASES = {_AGENT_STEP: "implement", "address-findings": "address", "clean": "pr-watch", "empty-queue": "queue-scan"}
_PHASES |= dict.fromkeys(HALTS, "gate") | dict.fromkeys(("merged", "already-merged", "require-human-merge"), "merge")
_HALT_FOR = {"human-merge": "require-human-merge", approval.STALE: approval.STALE} | {each: each for each in HALTS}
_HALT_FOR |= dict.fromkeys(("intent-ceiling", "read-only", "runtime-authority"), "gate-deny")


class Asked(NamedTuple):
    number: int | None
    repo: str | None
    merges: bool
    standard: Standard
    waiting: Waiting


class Halt(NamedTuple):
    reason: str
    message: str
    grant: str | None = None
    number: int | None = None
    verdict: str | None = None
    has_tried_to_merge: bool = False
    queue: int | None = None
    iteration: int = 1

    @property
    def exit_code(self) -> int:
        return 0 if self.reason in _DONE else 1 if self.reason in _TO_ACT_ON else 2

    def as_json(self) -> Object:
        return {
            **self._shared(),
            "watchVerdict": self.verdict,
            "mergeAttempted": self.has_tried_to_merge,
            "mergeSkippedReason": None if self.has_tried_to_merge else self.reason,
            "iterations": self.iteration,
            "progressPath": signals.LOOP_LOG,
        }

    def as_row(self) -> Object:
        return {"phase": _PHASES.get(self.reason, "halt"), "iteration": self.iteration, **self._shared()}

    def _shared(self) -> Object:
        result = {"exitCode": self.exit_code, "haltReason": self.reason, "message": self.message}
        return result | {"prNumber": self.number, "grantId": self.grant, "queueCount": self.queue}


def finish_pull(caller: Caller, asked: Asked) -> Halt:
    return _logged(caller, "pr:finish-loop", _on_the_pull(caller, "pr:finish-loop", asked))


def finish_queue(caller: Caller, asked: Asked, max_iterations: int) -> Halt:
    """With a pull request, the queue is looked at only once that is merged."""
    action = "directive:finish-loop"
    if asked.number:
        halt = _on_the_pull(caller, action, asked)
        if halt.reason not in ("merged", "already-merged"):
            return _logged(caller, action, halt)
        _logged(caller, action, halt)
    else:
        try:
            with read(caller) as project:
                halt = Halt("", "", permission.loop_grant(project))
        except LedgerError as error:
            return _logged(caller, action, _stopped_by(error, Halt("", "")))
    return _logged(caller, action, _on_the_queue(caller, halt, max_iterations))


def _on_the_pull(caller: Caller, action: str, asked: Asked) -> Halt:
    assert asked.number
    halt = Halt("", "", number=asked.number)
    try:
        ref = repos.of_pulls(caller.checkout, asked.repo).ref(asked.number)
        with read(caller) as project:
            # The grant that this pull request has spent is still good for it, so that a retry finds the merge.
            started = merge.merging_of(project, ref).started
            halt = halt._replace(grant=permission.loop_grant(project, started.grant if started else None))
        with connected(caller.checkout) as forge:
            return _watch_and_merge(Inspector(caller, forge, ref, asked.standard), action, asked, halt)
    except LedgerError as error:
        return _stopped_by(error, halt)


def _watch_and_merge(inspector: Inspector, action: str, asked: Asked, halt: Halt) -> Halt:
    ref, watched = inspector.ref, watch_with(inspector, asked.waiting)
    if watched.last and watched.last.pull.is_merged:
        merge.settle(inspector.caller, action, watched.last.pull)
        return halt._replace(reason="already-merged", message=f"{ref} is merged already.")
    halt, causes = halt._replace(verdict=watched.verdict), "; ".join(watched.causes)
    if watched.verdict == FINDINGS:
        return halt._replace(reason="address-findings", message=f"Fix these in {ref}, and push: {causes}")
    if watched.verdict != CLEAN:
        return halt._replace(reason="error", message=f"{ref} ended as {watched.verdict}: {causes}")
    if not asked.merges:
        return halt._replace(reason="clean", message=f"{ref} is ready. To merge it, add --merge.")
    try:
        with read(inspector.caller) as project:
            permission.require_allowed(project, action)
    except LedgerError as error:
        return _stopped_by(error, halt)
    outcome = merge.merge_with(inspector, action, merge.Conditions(), asked.waiting)
    if outcome.error:
        return _stopped_by(outcome.error, halt._replace(has_tried_to_merge=outcome.outcome == "merge-failed"))
    reason = "merged" if outcome.outcome == merge.MERGED else "already-merged"
    return halt._replace(reason=reason, message=f"{ref} is merged.", has_tried_to_merge=True)


def _on_the_queue(caller: Caller, halt: Halt, max_iterations: int) -> Halt:
    """An iteration is a run that hands out work while the queue gets no shorter."""
    with report(caller, None) as project:
        found = [
            each for folder in ("active", "pending") for each in cards.matching(project.db, cards.Filter([folder]))
        ]
        relations = Relations(project.db)
        workable = (each for each in found if each.status != "blocked" and not relations.blockers(each.name))
        story = next(workable, None)
        lines = signals.lines(project.db, project.site, signals.LOOP_LOG)
    halt = halt._replace(queue=len(found), iteration=_iteration(lines, halt.grant, len(found)))
    if not found:
        return halt._replace(reason="empty-queue", message="Nothing is pending or active.")
    if halt.iteration > max_iterations:
        message = f"The queue has got no shorter in {max_iterations} iterations. See: {command('attention')}"
        return halt._replace(reason="max-iterations", message=message)
    if story is None:
        return halt._replace(reason="gate-deny", message=f"All of the queue is blocked. See: {command('attention')}")
    message = f"Work on {story.name} ({story.path}), open its pull request, and run this again with --pr N."
    return halt._replace(reason=_AGENT_STEP, message=f"{message} See: {command('next', story.name)}")


def _iteration(lines: list[str], grant: str | None, queue: int) -> int:
    count = 1
    for line in reversed(lines):
        with suppress(ValueError):
            row = object_of(orjson.loads(line))
            if row.get("grantId") != grant or row.get("queueCount") not in (queue, None) or row.get("exitCode") == 0:
                break
            count += row.get("haltReason") == _AGENT_STEP
    return count


def _stopped_by(error: LedgerError, halt: Halt) -> Halt:
    return halt._replace(reason=_HALT_FOR.get(error.code, "error"), message=f"{error.message} Fix: {error.fix}")


def _logged(caller: Caller, action: str, halt: Halt) -> Halt:
    with write_local(caller, action) as work:
        local_events.signal(work, LoopHalted(halt.as_row()))
    return halt
