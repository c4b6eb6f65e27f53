"""Launching a cohort: a worktree and a branch for each story, and the manifest from which a host starts the workers."""

import os
from collections.abc import Sequence
from functools import partial

from xledger.commands.adapters import environment, git, git_worktrees, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.changed_files import TRACKED
from xledger.commands.services.scopes.holders import DEAD, Holders, label_of
from xledger.commands.services.scopes.lifecycle import apply, require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.services.swarm import candidates
from xledger.commands.work.local import leases, local_events, snapshots
from xledger.commands.work.standing.delivery import delivery_of
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write, write_local
from xledger.ledger import lifecycle
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.lease import gate
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import transitions
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.swarm import cohorts, stories
from xledger.ledger.tool_guard import postures
from xledger.projections.read import queue

_ACTION = "swarm:launch"


class Launch(NamedTuple):
    tokens: Sequence[str]
    group: str | None = None
    base: str | None = None
    worktree_map: object = None
    """The JSON of Directive's file."""
    clearances: object = None
    plan_id: str | None = None
    rationale: str | None = None
    approval: str | None = None
    is_autonomous: bool = False
    makes_worktrees: bool = True


class _Place(NamedTuple):
    scope: Scope
    agent: str
    """The story's id, as it can stand in a path."""
    top: str
    branch: str


def launch(caller: Caller, asked: Launch) -> list[Object]:
    """Every check comes before anything is made. Launching the same stories again changes nothing."""
    if asked.is_autonomous and not asked.rationale:
        asked = asked._replace(rationale="Launched with --autonomous: the stories passed swarm:readiness.")
    asked = asked._replace(plan_id=asked.plan_id or asked.group)
    places, start, backend = _planned(caller, asked)
    if asked.makes_worktrees:
        if git_worktrees.uncommitted(caller.checkout, TRACKED):
            caller.warn("The briefs here have uncommitted changes, which will be in the way when the workers' land.")
        worker_files.prepare(caller.checkout)
        for place in places:
            _hand_over(caller, place, git_worktrees.ensure(caller.checkout, place.top, place.branch, start))
    _record(caller, asked, [each.scope.name for each in places])
    context = {
        "dispatch_kind": "swarm-cohort" if len(places) > 1 or asked.group else "solo",
        "allocation_plan_id": asked.plan_id,
        "batching_rationale": asked.rationale,
        "cohort_vbriefs": [each.scope.place.path for each in places],
        "operator_approval_evidence": asked.approval,
    } | ({"gate_clearances": asked.clearances} if asked.clearances else {})
    return [
        {"story_id": stories.id_of(each.scope), "vbrief_path": each.scope.place.path, "worktree_path": each.top}
        | {"branch": each.branch, "agent_id": each.agent, "allocation_context": context}
        | ({"subagent_backend": backend} if backend else {})
        for each in places
    ]


@service
def _planned(caller: Caller, asked: Launch) -> tuple[list[_Place], str, str | None]:
    """Each story's place, the commit that the branches start at, and the policy's backend."""
    checkout = caller.checkout
    if checkout.repository is None:
        raise BadUsage("no-git", "Each story gets a worktree, and this is no git checkout.", "git init")
    postures.require_may_implement(postures.stance(environment.variables(), {}))
    with write(caller, _ACTION, dry_run=True) as work:
        scopes = candidates.active_named(work, asked.tokens)
        scopes.sort(key=lambda each: (each.brief.rank is None, each.brief.rank, each.place.path))
        for scope in scopes:
            require(work, "xbrief:preflight", scope)
        found = candidates.judge(work, scopes)
        if not found.ok:
            message = "\n  ".join(["The cohort is not ready:", *found.faults])
            raise Refusal("cohort-not-ready", message, command("swarm:readiness", *(each.name for each in scopes)))
        base = asked.base or delivery_of(work.project).branch
        places = _places(checkout, scopes, asked, base)
        for place in places:
            _require_free(work, place, {each.name for each in scopes})
        return places, _start_of(caller, base), work.policy["swarmSubagentBackend"]


def _places(checkout: Checkout, scopes: Sequence[Scope], asked: Launch, base: str) -> list[_Place]:
    mapped, found = _read_map(asked.worktree_map, base), list[_Place]()
    for scope in scopes:
        agent = cohorts.safe(story := stories.id_of(scope)) or digest(story.encode())[:12]
        if asked.worktree_map is not None and not (story in mapped or scope.name in mapped):
            raise _bad_map(f"it has no entry for {story}")
        path = mapped.get(story) or mapped.get(scope.name) or f"{cohorts.WORKTREES}/{agent}"
        found.append(_Place(scope, agent, os.path.realpath(checkout.full(path)), cohorts.branch_of(agent, asked.group)))
    for values in ([each.top for each in found] + [checkout.root], [each.branch for each in found]):
        folded = [each.casefold() for each in values]
        if twice := next((each for each in values if folded.count(each.casefold()) > 1), None):
            fix = "Give each story an id and a path of its own."
            raise BadUsage("bad-worktree-map", f"{twice} would be used twice.", fix)
    return found


def _read_map(entries: object, base: str) -> dict[str, str]:
    if not isinstance(entries, list | None):
        raise _bad_map("it is not an array")
    found: dict[str, str] = {}
    for entry in map(object_of, entries or ()):
        story, path = text_of(entry.get("story_id")), text_of(entry.get("worktree_path"))
        if not (story and path) or "\0" in path:
            raise _bad_map("an entry lacks its story_id or its worktree_path")
        if story in found or entry.get("base_branch", base) not in (base, None):
            raise _bad_map(f"it has {story} twice" if story in found else f"the base_branch of {story} is not {base}")
        found[story] = path
    return found


def _bad_map(cause: str) -> BadUsage:
    fix = 'Give [{"story_id": "ID", "worktree_path": "PATH"}], with an entry for each story.'
    return BadUsage("bad-worktree-map", f"Cannot use the worktree map: {cause}.", fix)


def _require_free(work: UnitOfWork, place: _Place, cohort: set[str]) -> None:
    """A story that runs in some third worktree has a worker already, and so has a worktree in which another runs."""
    scope, there = place.scope, git_worktrees.existing(work.checkout, place.top)
    holder = scope.holder
    is_elsewhere = holder and holder.worktree not in ("", work.checkout.root, there and there.root)
    if holder and is_elsewhere and Holders(work.project, work.now).liveness(holder).state != DEAD:
        message = f"{label_of(holder)} has {scope.name} in {holder.worktree}."
        raise Refusal("holder-live", message, f"Leave it to them, or: {command('scope:requeue', scope.name)}")
    if there and (others := [each for each in queue.running_in(work.db, there.root) if each != scope.name]):
        raise Refusal("worktree-taken", f"{others[0]} is running in {place.top}.", "Give another worktree.")
    if others := [each for each in queue.overlapping(work.db, scope.name, scope.brief.fence[0]) if each not in cohort]:
        work.caller.warn(f"The file scope of {scope.name} overlaps that of {others[0]}, which is running too.")


def _start_of(caller: Caller, base: str) -> str:
    """The local branch, unless the remote's is ahead of it."""
    checkout = caller.checkout
    local, remote = git.commit(checkout, base), git.commit(checkout, f"refs/remotes/origin/{base}")
    if start := remote if remote and (local is None or git.descends(checkout, remote, local)) else local:
        if remote and start != remote:
            caller.warn(f"Every worker's pull request will carry what is not pushed. Run: git push origin {base}")
        return start
    raise BadUsage("no-such-ref", f"{base} is not a commit here.", "Fetch it, or pass --base-branch.")


def _hand_over(caller: Caller, place: _Place, there: Checkout) -> None:
    """The story becomes the running scope of its worktree, even if its activation is not committed."""
    worker_files.assign(there, place.agent, caller.session or caller.actor)
    holder = place.scope.holder
    if holder and holder.worktree == there.root:
        return
    with write(caller._replace(checkout=there), lifecycle.TAKE_OVER) as work:
        scope = load(work, place.scope.name)
        with work.noting({notes.TAKEN_FROM: holder.worktree} if holder and holder.worktree else {}):
            apply(work, lifecycle.TAKE_OVER, scope, partial(transitions.take_over, worktree=there.root))


def _record(caller: Caller, asked: Launch, names: list[str]) -> None:
    """A caller with a session holds this worktree's lease until the cohort is closed."""
    cohort, owner = digest("\0".join(sorted(names)).encode())[:16], caller.session
    with write_local(caller, _ACTION) as work:
        lease = gate.live(leases.current(work.project), work.now)
        if owner and lease is None:
            leases.claim(work, owner, caller.claimant().provenance)
        stream = snapshots.shared_stream(work.project, "cohort", cohort)
        known = work.stream(stream).state
        if not known or known["closed_at"] or (known["group"], known["occupancy_session_id"]) != (asked.group, owner):
            stated = (asked.plan_id, asked.rationale, asked.approval)
            launched = cohorts.Launched(cohort, asked.group, names, work.checkout.root, owner, *stated)
            local_events.record(work, stream, [launched])
