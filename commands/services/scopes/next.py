"""What to do next. An action is advertised only once its verb's own decision has been asked, and has passed."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from xledger.commands.old.acts import Acts
from xledger.commands.work.local import leases, snapshots
from xledger.commands.work.tracked import scan
from xledger.ledger.authority.persons import OPERATOR
from xledger.ledger.errors import LedgerError, command
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.handoff.tokens import hash_of
from xledger.ledger.lease.gate import require_admitted
from xledger.ledger.scope import evidence_gate
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue, scopes

IDLE, WAIT = "idle", "wait"

_WAITS_SHOWN = 10
_REMEDIES = {
    **dict.fromkeys(
        ("review-missing", "review-failed", "review-unverified", "review-stale"), ("review:record", "--file")
    ),
    "acceptance-stale": ("verify:ac",),
    "conflict": ("ledger:resolve", "--keep"),
}
"""The refusals that one verb mends, with what its caller must add."""
_FOR_THE_WRITER = ("scope:activate", "scope:complete", "evidence:record", "review:record", "verify:ac")


class Advice(NamedTuple):
    action: str
    """A verb, `wait` or `idle`."""
    scope: str | None
    reason: str
    argv: list[str] | None = None
    needs: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    cycle: tuple[str, ...] = ()
    waiting: tuple["Advice", ...] = ()

    def as_json(self) -> dict[str, object]:
        fields = {
            key: getattr(self, key) for key in ("action", "scope", "argv", "needs", "reason", "blockers", "cycle")
        }
        return fields | {"waiting": [each.as_json() for each in self.waiting]}


def for_scope(acts: Acts, name: str) -> Advice:
    """As the caller must run it: with their flags, and not at all if another session holds the worktree."""
    return _for_the_caller(acts, _advise(acts, name))


def best(acts: Acts) -> Advice:
    """A caller who has a name finishes their own work first. Then come ready work, work to accept, and roadmaps."""
    call, db = acts.call, acts.work.db
    if planned := _planned(acts):
        return _for_the_caller(acts, planned)
    is_named = call.actor != OPERATOR
    own = list(queue.held_by(db, call.actor, call.session, None if is_named else call.checkout.root))
    running = chain(own, queue.held_by(db, None, None, None), _by_hand(acts, "active"))
    order = (own, _ready(acts), running) if is_named else (_ready(acts), running)
    found = _first(acts, chain(*order, queue.ranked(db, "proposed"), _by_hand(acts, "proposed")))
    if own and not is_named and found.action == "scope:activate":
        found = found._replace(reason=f"{found.reason}\nTo finish your running work first: {command('next', own[0])}")
    return _for_the_caller(acts, found if found.argv else _step(acts) or found)


def claimable(acts: Acts) -> Advice:
    planned = _planned(acts)
    if planned and planned.action != "scope:activate":
        return planned._replace(action=WAIT, scope=None, argv=None, needs=())
    return planned or _first(acts, _ready(acts), "scope:activate")


def _planned(acts: Acts) -> Advice | None:
    """An ordered plan outranks the queue, and one that is exhausted offers nothing."""
    sequence = snapshots.latest(acts.project, "sequence")
    if sequence is None or "cleared" in sequence or (sequence["exhausted"] and sequence["continuation_past_final"]):
        return None
    from xledger.commands.services.scopes.plan_sequence import open_scopes
    from xledger.ledger.plan_sequence import current

    try:
        found = open_scopes(acts, entry := current(sequence))
    except LedgerError as refusal:
        return _wait(None, refusal)
    if not found:
        return Advice(WAIT, None, f"The ordered plan is at the {entry['kind']} {entry['id']}, which has no scope.")
    return _advise(acts, found[0].name)


def _step(acts: Acts) -> Advice | None:
    if not acts.work.checkout.stat(acts.policy["roadmapFolder"]):
        return None
    from xledger.commands.services.roadmaps import load

    for found, step in load.workable(load.everything(acts.briefs)):
        reason = f"Step {step.ref} is open, to be ticked once it is done: {step.title}"
        return Advice(
            "roadmap:step", found.text_file.path, reason, ["roadmap:step", found.text_file.path, step.ref, "done"]
        )
    return None


def _ready(acts: Acts) -> Iterator[str]:
    yield from queue.ranked(acts.work.db, "pending")
    yield from _by_hand(acts, "pending")


def _by_hand(acts: Acts, folder: str) -> Iterator[str]:
    yield from sorted(name for name, each in scan.unrecorded_folders(acts.project, [folder]).items() if each == folder)


def _first(acts: Acts, candidates: Iterator[str], wanted: str | None = None) -> Advice:
    waits: dict[str, Advice] = {}
    for name in chain(candidates, islice(_stuck(acts), _WAITS_SHOWN)):
        advice = waits.get(name) or _advise(acts, name)
        if advice.argv and _is_anothers(acts, name):
            advice = Advice(WAIT, name, f"{name} has been handed off, and is for the bearer of its token.")
        if advice.argv and wanted in (None, advice.action):
            return advice
        if advice.action == WAIT:
            waits[name] = advice
        if advice.blockers == ("wipCap",):  # so would every other proposed scope
            break
    shown = tuple(islice(waits.values(), _WAITS_SHOWN))
    if not shown:
        running = queue.running(acts.work.db)
        return Advice(
            IDLE, None, "No scope is ready." + f" Running: {', '.join(running[:_WAITS_SHOWN])}." * bool(running)
        )
    blockers = tuple(dict.fromkeys(name for each in shown for name in each.blockers))
    reason = "\n".join(["No scope is ready.", *(each.reason for each in shown)])
    return Advice(WAIT, None, reason, None, (), blockers, next((each.cycle for each in shown if each.cycle), ()), shown)


def _stuck(acts: Acts) -> Iterator[str]:
    db = acts.work.db
    yield from queue.ranked(db, "pending", waiting=True)
    yield from (each.name for each in scopes.listed(db, folders=["active"], statuses=["blocked"], limit=_WAITS_SHOWN))
    yield from queue.ranked(db, "proposed", waiting=True)


def _is_anothers(acts: Acts, name: str) -> bool:
    """Whether it is kept for the bearer of a token that the caller has not shown."""
    handoff = acts.handoff(name)
    if handoff is None or (handoff.writer or handoff.offer.to) == acts.call.actor != OPERATOR:
        return False
    return not _bears(handoff.writer_hash or handoff.offer.token_hash)


def _bears(token_hash: str) -> bool:
    return token_hash in (hash_of(os.environ.get(f"XLEDGER_{kind}_TOKEN", "")) for kind in ("CLAIM", "WRITER"))


def _for_the_caller(acts: Acts, advice: Advice) -> Advice:
    if advice.argv is None or advice.scope is None:
        return advice
    try:
        require_admitted(leases.current(acts.project), acts.call.session, acts.work.now)
    except LedgerError as refusal:
        return _wait(advice.scope, refusal)
    handoff, needs = acts.handoff(advice.scope), advice.needs
    if handoff and handoff.writer_hash and advice.action in _FOR_THE_WRITER and not _bears(handoff.writer_hash):
        needs += ("--writer-token",)
    return advice._replace(argv=advice.argv + acts.call.flags(), needs=needs)


def _advise(acts: Acts, name: str) -> Advice:
    try:
        return _decide(acts, acts.briefs.load(name))
    except LedgerError as refusal:
        if refusal.code not in _REMEDIES:
            return _wait(name, refusal)
        verb, *needs = _REMEDIES[refusal.code]
        return Advice(verb, name, refusal.message, [verb, name], tuple(needs))


def _wait(name: str | None, refusal: LedgerError) -> Advice:
    blockers, cycle = (tuple(refusal.details.get(key, ())) for key in ("blockers", "cycle"))
    blockers = ("wipCap",) if refusal.code == "wip-cap" else blockers
    return Advice(WAIT, name, f"{refusal.message} Fix: {refusal.fix}", None, (), blockers, cycle)


def _decide(acts: Acts, scope: Scope) -> Advice:
    def act(verb: str, reason: str, *args: str, needs: tuple[str, ...] = ()) -> Advice:
        return Advice(verb, name, reason, [verb, name, *args], needs)

    name = scope.name
    if progress(scope.status) == ENDED and (scope.gated or scope.status != "completed"):
        return Advice(IDLE, name, f"{name} is {scope.status}.")
    if scope.folder == "proposed":
        acts.require_dependencies(scope)
        acts.promote(scope, override=acts.admit(1))
        return act("scope:promote", f"{name} is proposed, and the WIP cap has room for it.")
    if (handoff := acts.handoff(name)) and not handoff.writer_hash:
        if handoff.offer.to not in (None, acts.call.actor, acts.call.session):
            return Advice(WAIT, name, f"{name} waits for {handoff.offer.to} to claim it.")
        needs = () if _bears(handoff.offer.token_hash) else ("--claim-token",)
        return act("scope:claim", f"{name} has been handed off.", needs=needs)
    if scope.status == "blocked":
        return Advice(
            WAIT, name, f"{name} is blocked: {acts.why_blocked(name).rstrip('.')}. Fix: xledger scope:unblock {name}"
        )
    if tasks := tuple(
        each.name for each in acts.relatives(scope, "child") if each.status not in ("completed", "cancelled")
    ):
        return Advice(WAIT, name, f"{name} waits for its tasks: {', '.join(tasks)}.", blockers=tasks)
    acts.require_workable(scope)
    if scope.folder == "pending":
        acts.activate(scope)
        return act("scope:activate", f"{name} is ready: its dependencies are met.")
    unmet = [
        (each, evidence_gate.axes(each.criterion.item)) for each in evidence_gate.judgements(scope) if not each.met
    ]
    for judgement, kinds in (each for each in unmet if len(each[1]) < 2):  # one of two kinds takes a person's waiver
        label, kind = judgement.criterion.label, "".join(kinds) or "test"
        reason = f"Item {label} ({judgement.criterion.item.title}) is unmet: {judgement.cause}."
        if scope.brief.acceptance_commands and not kinds:
            return act("verify:ac", f"{reason} Once the work is done, its acceptance commands can meet it.")
        return act("evidence:record", reason, "--item", label, "--kind", kind, needs=("--pointer",))
    acts.complete(scope)
    return act("scope:complete", f"Every gate of {name} is passed.")
