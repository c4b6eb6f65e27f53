"""Closing a cohort: completing its stories, and then each parent that has nothing left to wait for."""

from collections.abc import Callable, Mapping, Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.scopes.lifecycle import activate_in, advance, complete_in
from xledger.commands.services.scopes.lookup import relatives
from xledger.commands.services.service import service
from xledger.commands.services.swarm import candidates
from xledger.commands.work.local import leases, local_events, snapshots
from xledger.commands.work.project import Project
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger import lifecycle
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease import gate
from xledger.ledger.lease.rules import release
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Scope
from xledger.ledger.swarm.cohorts import Closed, Cohort
from xledger.projections.read.relations import Relations

_ENDED = ("completed", "cancelled")


class Step(NamedTuple):
    kind: str
    name: str
    path: str
    action: str
    detail: str

    def as_json(self) -> Object:
        return self._asdict() | {"ok": self.action != "failed"}


class Sweep(NamedTuple):
    root: str
    dry_run: bool
    stories: list[Step]
    parents: list[Step]

    @property
    def errors(self) -> list[str]:
        return [f"{each.name}: {each.detail}" for each in (*self.stories, *self.parents) if each.action == "failed"]

    @property
    def completed(self) -> list[str]:
        return [each.name for each in (*self.stories, *self.parents) if each.action.endswith("complete")]

    def as_json(self) -> Object:
        return {
            "project_root": self.root,
            "dry_run": self.dry_run,
            "ok": not self.errors,
            "stories": [each.as_json() for each in self.stories],
            "parents": [each.as_json() for each in self.parents],
            "errors": self.errors,
        }


@service
def sweep(
    caller: Caller,
    references: Sequence[str],
    action: str = "swarm:complete-cohort",
    deliveries: Mapping[str, dict[str, str]] = {},
    *,
    dry_run: bool = False,
) -> Sweep:
    """Each scope meets its gates by itself, in a dry run too. Those that pass are committed together.

    `deliveries` has, by a story's name, the pull request and the merge that delivered it.
    """
    with preview(caller) as work:
        names = candidates.named(work, references)
        cohorts = _open_cohorts(work.project, names)
    if not names:
        raise BadUsage("empty-cohort", "No story was named, or no brief matches.", "Give paths, or --cohort GLOB.")
    if caller.session is None and cohorts:  # the cohort's record stands in for the session that launched it
        caller = caller._replace(given_session=cohorts[0]["occupancy_session_id"], given_actor=caller.actor)
    with write(caller, action, dry_run=dry_run) as work:
        stories = [_story(work, each, deliveries.get(each)) for each in _with_parents_below(work, names)]
        ended = [each.name for each in stories if each.action not in ("skip", "failed")]
        parents = [each for each in _parents(work, ended) if each.name not in names]
        for cohort in cohorts:
            _close_if_done(work, cohort)
    return Sweep(caller.checkout.root, dry_run, stories, parents)


def _with_parents_below(work: UnitOfWork, names: Sequence[str]) -> list[str]:
    """Naming an epic names the epics in it too. They come first."""
    relations = Relations(work.db)

    def size(name: str) -> int:
        return len(list(relations.all_of(name, "child")))

    below = {each for name in names for each in relations.all_of(name, "child") if size(each)}
    return sorted(dict.fromkeys([*names, *sorted(below)]), key=size)


def _story(work: UnitOfWork, name: str, delivery: dict[str, str] | None) -> Step:
    here, team = work.briefs.in_file(name), work.briefs.peek(name)
    if here and here.folder in _ENDED:
        return Step("story", name, here.place.path, "noop", f"it is {here.status} already")
    if here and team and team.folder not in _ENDED and (children := relatives(work, here, "child")):
        return _parent(work, here, children, is_named=True)
    if not (here and team and team.folder == "active"):
        detail = f"it is {team.status if team else 'unknown'}" + " on another branch" * (team != here)
        return Step("story", name, here.place.path if here else "", "skip", detail)
    return _tried("story", here, "complete", lambda: complete_in(work, work.briefs.load(name), None, delivery).scope)


def _parents(work: UnitOfWork, names: list[str]) -> list[Step]:
    """A parent is looked at again whenever one of its children is completed."""
    steps: dict[str, Step] = {}
    for name in names:
        child = work.briefs.in_file(name)
        for parent in relatives(work, child, "parent") if child else ():
            here = work.briefs.in_file(parent.name)
            if here and here.folder not in _ENDED:
                steps[here.name] = step = _parent(work, here, relatives(work, here, "child"))
                names += [here.name] * step.action.endswith("complete")
    return list(steps.values())


def _parent(work: UnitOfWork, parent: Scope, children: list[Scope], *, is_named: bool = False) -> Step:
    """A child counts as it stands in this checkout. Unlike in Directive, one that failed is not done."""
    statuses = {
        each.name: here.status if (here := work.briefs.in_file(each.name)) else "elsewhere" for each in children
    }
    unfinished = [f"{name} is {status}" for name, status in statuses.items() if status not in _ENDED]
    causes = [*unfinished, *["none of its children was completed"] * ("completed" not in statuses.values())]
    causes += ["it is only proposed: name it, to complete it"] * (parent.folder == "proposed" and not is_named)
    if causes:
        return Step("epic", parent.name, parent.place.path, "skip", causes[0])

    def complete() -> Scope:
        scope = work.briefs.load(parent.name)
        if scope.folder != "active":
            lifecycle.require_state("scope:complete", scope, CurrentFacts(work))  # or it would be left running
            scope = activate_in(work, advance(work, scope, "pending"), "its children have ended").scope
        return complete_in(work, scope, "its children have ended").scope

    return _tried("epic", parent, "complete" if parent.folder == "active" else "activate+complete", complete)


def _tried(kind: str, scope: Scope, action: str, act: Callable[[], Scope]) -> Step:
    try:
        return Step(kind, scope.name, scope.place.path, action, f"now {act().place.path}")
    except Refusal as refusal:
        return Step(kind, scope.name, scope.place.path, "failed", f"{refusal.message} Fix: {refusal.fix}")


def _open_cohorts(project: Project, names: list[str]) -> list[Cohort]:
    launched_here = (e for e in snapshots.shared(project, "cohort") if e["worktree_path"] == project.checkout.root)
    return [each for each in launched_here if not each["closed_at"] and not set(each["stories"]).isdisjoint(names)]


def _close_if_done(work: UnitOfWork, cohort: Cohort) -> None:
    """Only the lease that the cohort was launched under is released, and only by its owner."""
    if any(scope and scope.folder not in _ENDED for scope in map(work.briefs.in_file, cohort["stories"])):
        return
    local_events.record(work, snapshots.shared_stream(work.project, "cohort", cohort["id"]), [Closed()])
    lease, owner = gate.live(leases.current(work.project), work.now), cohort["occupancy_session_id"]
    if lease and lease["session_id"] == owner == work.caller.session:
        leases.record(work, release(lease, owner, work.now))
