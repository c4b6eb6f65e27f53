"""`next`: choosing the scope to work on. `advice.py` works out what each scope needs."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.planning.advice import (
    IDLE,
    WAIT,
    Advice,
    advise,
    for_the_caller,
    handoff_of,
    has_token,
    wait_for,
)
from xledger.commands.services.scopes.lifecycle import activate_in
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.scopes.picking_up import comments_for
from xledger.commands.services.service import service
from xledger.commands.work import scan
from xledger.commands.work.local import leases, snapshots
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger.authority.persons import OPERATOR
from xledger.ledger.errors import BadUsage, LedgerError, command
from xledger.ledger.formats.exact_json import Object, texts_of
from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.lease import gate
from xledger.ledger.lease.owners import presents
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.transitions import other_holder
from xledger.ledger.wording import one_line
from xledger.projections.read import queue
from xledger.projections.search import fold_text

_CLAIM = "next --claim"
_WAITS_SHOWN = 10


class Next(NamedTuple):
    advice: Advice
    claimed: bool = False
    comments: Sequence[Object] = ()
    """Those on the scope that the advice is about."""

    def as_json(self) -> Object:
        return self.advice.as_json() | {"claimed": self.claimed, "comments": self.comments}


@service
def next_action(caller: Caller, reference: str | None = None, *, claim: bool = False, tags: Sequence[str] = ()) -> Next:
    """The next action on this scope, or on the best one that has all of the tags.

    `claim` first activates it, in the same transaction.
    """
    if reference and tags:
        raise BadUsage("bad-usage", "A tag chooses among scopes, and one has been named.", "Give one or the other.")
    with write(caller, _CLAIM) if claim else preview(caller) as work:
        name = work.briefs.name_here(resolve(work.project, reference, loosely=not claim)) if reference else None
        if not name and (first := _for_the_memory(work)):
            return Next(first)
        if not claim:
            return _with_comments(work, advise(work, name) if name else _best(work, tags))
        if name is None and (name := (found := _claimable(work, tags)).scope) is None:
            return Next(found)
        activate_in(work, work.briefs.load(name), _CLAIM, action=_CLAIM)
        return _with_comments(work, advise(work, name))._replace(claimed=True)


def needs_attention(caller: Caller) -> str | None:
    """What an idle `next` points to. Findings are left out: none holds up the queue, and a first audit takes long."""
    from xledger.commands.services.reports.attention import KINDS, attention, pointer

    return pointer(attention(caller._replace(warn=lambda warning: None), KINDS.keys() - {"finding"}, limit=0))


def _for_the_memory(work: UnitOfWork) -> Advice | None:
    if not work.policy["requireProjectMemory"]:
        return None
    from xledger.commands.services.project_memory import scan as scan_memory

    if (standing := scan_memory(work).standing) == "stale":
        verb = "project-memory:reconcile"
        return Advice(verb, None, "The documents that agents work from have changed.", [verb, *work.caller.flags()])
    verb = "project-memory:approve"  # it has no `argv`, since an agent would be refused
    reason = f"A person must approve the documents that agents work from: {command(verb, '--confirm')}"
    return Advice(verb, None, reason) if standing == "unapproved" else None


def _with_comments(work: UnitOfWork, advice: Advice) -> Next:
    """The advice, with what others have said of its scope: the findings of a failed review, and the comments."""
    scope = work.briefs.peek(advice.scope) if advice.scope else None
    advice = for_the_caller(work, advice)
    if scope is None:
        return Next(advice)
    if other := other_holder(scope, work.caller.actor):
        advice = advice._replace(reason=f"{advice.reason}\n{other} holds it, and may be at work on it.")
    reviews = f"review/{scope.first_name}"
    review = work.stream(reviews).state if scope.folder in IN_PROGRESS and work.has_events(reviews) else None
    if review and review.has_failed and (found := review.latest.blocking_items):
        listed = "".join(f"\n  - {one_line(each)}" for each in found)
        advice = advice._replace(reason=f"{advice.reason}\nIts last review failed, and found:{listed}")
    return Next(advice, comments=comments_for(work, scope))


def _best(work: UnitOfWork, tags: Sequence[str]) -> Advice:
    """A caller who has a name finishes their own work first. Then come ready work, work to accept, and roadmaps."""
    caller, db = work.caller, work.db
    if planned := _planned(work, tags):
        return planned
    is_named = caller.actor != OPERATOR
    own = list(queue.held_by(db, caller.actor, caller.session, None if is_named else work.checkout.root))
    own += _left_running(work)
    running = chain(own, queue.held_by(db, None, None, None), _added_by_hand(work, "active"))
    order = (own, _ready(work, tags), running) if is_named else (_ready(work, tags), running)
    found = _first(work, chain(*order, queue.ranked(db, "proposed", tags=tags), _added_by_hand(work, "proposed")), tags)
    if own and not is_named and found.action == "scope:activate":
        found = found._replace(reason=f"{found.reason}\nTo finish your running work first: {command('next', own[0])}")
    return found if found.argv or tags else _roadmap_step(work) or found


def _left_running(work: UnitOfWork) -> list[str]:
    """The scopes that sessions which have ended left running in the worktrees that the caller holds."""
    session, project = work.author.session, work.project
    lease = leases.current(project) if session else None
    if not (lease and gate.live(lease, work.now) and gate.role(lease, session, work.now) == "owner"):
        return []
    from xledger.commands.work.local.host_liveness import has_left

    worktrees = [work.checkout.root, *leases.worktrees_behind(project, session)]
    held = [each for worktree in worktrees for each in queue.running_in(work.db, worktree).items()]
    return [name for name, holder in held if holder and holder != session and has_left(work.checkout, holder)]


def _claimable(work: UnitOfWork, tags: Sequence[str]) -> Advice:
    """Advice to activate some scope or, with no scope, the reason why none can be."""
    planned = _planned(work, tags)
    if planned and planned.action != "scope:activate":
        return planned._replace(action=WAIT, scope=None, argv=None, needs=())
    return planned or _first(work, _ready(work, tags), tags, "scope:activate")


def _planned(work: UnitOfWork, tags: Sequence[str]) -> Advice | None:
    """The advice for the ordered plan's current entry, or None if the queue decides."""
    state = snapshots.latest(work.project, "sequence")
    if state is None:  # most checkouts have no plan, and so need not load its code
        return None
    from xledger.ledger import plan_sequence

    plan = plan_sequence.active(state)
    if plan is None or not plan_sequence.outranks_the_queue(plan):
        return None
    from xledger.commands.services.planning.plan_sequence import open_scopes

    try:
        entry = plan_sequence.current(plan)
        found = open_scopes(work, entry)
    except LedgerError as refusal:
        return wait_for(None, refusal)
    if not found:
        return Advice(WAIT, None, f"The ordered plan is at the {entry['kind']} {entry['id']}, which has no scope.")
    if not _has_tags(work, found[0].name, tags):
        return Advice(WAIT, None, f"The ordered plan is at {found[0].name}, which is not tagged {' and '.join(tags)}.")
    return advise(work, found[0].name)


def _roadmap_step(work: UnitOfWork) -> Advice | None:
    if not work.checkout.stat(work.policy["roadmapFolder"]):
        return None
    from xledger.commands.services.roadmaps import load
    from xledger.ledger.roadmap.steps import workable

    for found, step in workable(load.everything(work)):
        path, reason = found.text_file.path, f"Step {step.ref} is open, to be ticked once it is done: {step.title}"
        return Advice("roadmap:step", path, reason, ["roadmap:step", path, step.ref, "done"])
    return None


def _has_tags(work: UnitOfWork, name: str, tags: Sequence[str]) -> bool:
    scope = work.briefs.peek(name) if tags else None
    return set(map(fold_text, tags)) <= set(map(fold_text, texts_of(scope and scope.brief.plan.get("tags"))))


def _ready(work: UnitOfWork, tags: Sequence[str]) -> Iterator[str]:
    yield from queue.ranked(work.db, "pending", tags=tags)
    yield from _added_by_hand(work, "pending")


def _added_by_hand(work: UnitOfWork, folder: str) -> Iterator[str]:
    yield from sorted(name for name, each in scan.unrecorded_folders(work.project, [folder]).items() if each == folder)


def _first(work: UnitOfWork, candidates: Iterator[str], tags: Sequence[str], wanted: str | None = None) -> Advice:
    """The first candidate that has an action, or else a summary of what the others wait for."""
    waits: dict[str, Advice] = {}
    for name in chain(candidates, islice(_stuck(work, tags), _WAITS_SHOWN)):
        if not _has_tags(work, name, tags):
            continue
        advice = waits.get(name) or advise(work, name)
        if advice.argv and _is_kept_for_another(work, name):
            advice = Advice(WAIT, name, f"{name} has been handed off, and is for the bearer of its token.")
        if advice.argv and wanted in (None, advice.action):
            return advice
        if advice.action == WAIT:
            waits[name] = advice
        if advice.blockers == ("wipCap",):  # every other proposed scope would wait for the cap too
            break
    shown = tuple(islice(waits.values(), _WAITS_SHOWN))
    none = f"No scope tagged {' and '.join(tags)} is ready." if tags else "No scope is ready."
    if not shown:
        running = ", ".join(queue.running(work.db)[:_WAITS_SHOWN])
        return Advice(IDLE, None, f"{none} Running: {running}." if running else none)
    blockers = tuple(dict.fromkeys(name for each in shown for name in each.blockers))
    reason = "\n".join([none, *(each.reason for each in shown)])
    return Advice(WAIT, None, reason, None, (), blockers, next((each.cycle for each in shown if each.cycle), ()), shown)


def _stuck(work: UnitOfWork, tags: Sequence[str]) -> Iterator[str]:
    from xledger.projections.read import cards

    yield from queue.ranked(work.db, "pending", waiting=True, tags=tags)
    yield from (each.name for each in cards.matching(work.db, cards.Filter(["active"], ["blocked"], tags)))
    yield from queue.ranked(work.db, "proposed", waiting=True, tags=tags)


def _is_kept_for_another(work: UnitOfWork, name: str) -> bool:
    """Whether the scope has been handed off, to someone else and with a token that the caller has not shown."""
    handoff = handoff_of(work, name)
    actor = work.caller.actor
    if handoff is None or (actor != OPERATOR and presents(actor, handoff.writer or handoff.offer.to or "")):
        return False
    return not has_token(work, handoff.writer_hash or handoff.offer.token_hash)
