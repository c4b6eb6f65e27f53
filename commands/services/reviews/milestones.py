"""Authorising a milestone, and following its tasks. A milestone is a parent scope, and its tasks are its children."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.facts import recorded_criteria
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load, relatives
from xledger.commands.services.scopes.review_stream import add_to_review, review_of
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review import gate
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.scope.evidence_gate import Judgement
from xledger.ledger.scope.state import Scope


class Authorization(NamedTuple):
    scope: str
    digest: str
    changed: bool

    def as_json(self) -> Object:
        return self._asdict()


class Task(NamedTuple):
    scope: str
    title: str
    status: str
    steps: int
    """How many criteria it has."""
    steps_met: int
    review: str | None
    """The outcome of its last review."""
    decision: str | None
    replaced_by: str | None
    replaces: str | None = None


class Progress(NamedTuple):
    scope: str
    status: str
    digest: str
    authorization: str
    """`none`, `current` or `stale`."""
    tasks: list[Task]

    def as_json(self) -> Object:
        return self._asdict() | {"tasks": [task._asdict() for task in self.tasks]}


@service
def authorize(caller: Caller, reference: str, digest: str | None = None, reason: str | None = None) -> Authorization:
    """`digest` is the start of the digest of the plan that the caller has read, in case it has changed since."""
    with write(caller, "milestone:authorize") as work:
        milestone = load(work, reference)
        require(work, "milestone:authorize", milestone)
        tasks = relatives(work, milestone, "child")
        payloads = gate.authorize(milestone, tasks, review_of(work, milestone), digest, reason)
        add_to_review(work, milestone, *payloads)
    return Authorization(milestone.name, gate.plan_of(milestone, tasks), changed=bool(payloads))


@service
def progress(caller: Caller, reference: str, as_of: str | None = None) -> Progress:
    with preview(caller) as work:
        name = load(work, reference).name
        milestone = _scope_as_of(work, name, as_of)
        if milestone is None:
            raise Refusal("scope-not-found", f"{name} did not exist then.", command("scope:history", name))
        children = (_scope_as_of(work, child.name, as_of) for child in relatives(work, milestone, "child"))
        scopes = [child for child in children if child]
        tasks = [_task(scope, recorded_criteria(work, scope), _review_as_of(work, scope, as_of)) for scope in scopes]
        plan = gate.plan_of(milestone, scopes)
        authorization = gate.authorization(_review_as_of(work, milestone, as_of), plan)
    tasks = [task._replace(replaces=_predecessor(task, tasks)) for task in tasks]
    return Progress(name, milestone.status, plan, authorization, tasks)


def _scope_as_of(work: UnitOfWork, name: str, as_of: str | None) -> Scope | None:
    return work.stream(name).as_of(as_of).state


def _review_as_of(work: UnitOfWork, scope: Scope, as_of: str | None) -> Review:
    return work.stream(stream_of(scope.first_name)).as_of(as_of).state or Review()


def _task(scope: Scope, criteria: list[Judgement], review: Review) -> Task:
    decided = review.decision
    return Task(
        scope=scope.name,
        title=scope.brief.title,
        status=scope.status,
        steps=len(criteria),
        steps_met=sum(each.met for each in criteria),
        review=review.latest.outcome if review.latest else None,
        decision=decided.decision if decided else None,
        replaced_by=decided.replacement if decided else None,
    )


def _predecessor(task: Task, tasks: list[Task]) -> str | None:
    return next((other.scope for other in tasks if other.replaced_by == task.scope), None)
