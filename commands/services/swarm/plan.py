"""An epic's stories, as the delivery branch has them. A plan that has not landed starts no worker."""

from xledger.commands.adapters import git_scratch
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import service
from xledger.commands.work.open import read
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections.read import cards
from xledger.projections.read.relations import Relations


class Story(NamedTuple):
    name: str
    title: str
    status: str
    paths: list[str]
    """Its file scope."""
    waits: str
    """What it waits for, in words. Empty if it may start."""


class Plan(NamedTuple):
    epic: str
    title: str
    stories: list[Story]
    """In the order of the queue, without those that are cancelled."""
    commit: str


@service
def stories_known_here(caller: Caller, reference: str) -> tuple[str, list[str]]:
    """The epic's name, and its unfinished stories, whether or not their briefs have landed."""
    with read(caller) as project:
        name, relations = resolve(project, reference), Relations(project.db)
        return name, relations.unfinished(_leaves(relations, name))


def plan_at(caller: Caller, epic: str, commit: str, branch: str) -> Plan:
    with git_scratch.worktree(caller.checkout, commit) as scratch:
        found = _read(caller._replace(checkout=scratch, warn=lambda warning: None), epic, commit)
    if found is None:
        fix = f"Commit the plan, and bring it to {branch}. Workers start from what has landed."
        raise BadUsage("plan-not-landed", f"origin/{branch} does not have {epic}.", fix)
    if not found.stories:
        fix = f"Give it stories, and bring them to {branch}. For one story: {command('drive', epic)}"
        raise BadUsage("no-stories", f"On origin/{branch}, {epic} has no stories.", fix)
    return found


@service
def _read(caller: Caller, epic: str, commit: str) -> Plan | None:
    with read(caller) as project:
        hide_elsewhere(project)
        db, relations = project.db, Relations(project.db)
        if not (card := cards.named(db, [epic]).get(epic)):
            return None
        leaves = _leaves(relations, epic)
        ordered = (
            e for e in cards.matching(db, cards.Filter(), "rank") if e.name in leaves and e.status != "cancelled"
        )

        def story(card: cards.Card) -> Story:
            scope, blockers = project.stream(card.name).state, relations.blockers(card.name)
            titled = cards.named(db, [each.name for each in blockers if each.name in leaves])
            waits = "; ".join(f"for {titled[e.name].title}" if e.name in titled else str(e) for e in blockers)
            return Story(card.name, card.title, card.status, scope.brief.fence[0] if scope else [], waits)

        return Plan(epic, card.title, [story(each) for each in list(ordered)], commit)


def _leaves(relations: Relations, epic: str) -> set[str]:
    return {name for name in relations.all_of(epic, "child") if not relations.of(name, "child")}
