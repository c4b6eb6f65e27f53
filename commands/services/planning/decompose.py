"""Splitting a scope into stories, under a person's grant."""

from functools import partial

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.authority import grant_check
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lifecycle import advance
from xledger.commands.services.scopes.lookup import load, relatives
from xledger.commands.services.service import service
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.authority.gate import DECOMPOSE, Request
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats import decomposition as draft_format
from xledger.ledger.formats.decomposition import Story
from xledger.ledger.formats.exact_json import Object, Unreadable, text_of
from xledger.ledger.formats.paths import name_for
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import decomposition, edits
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue


class Draft(NamedTuple):
    path: str
    """Only for messages: a grant is bound to the content."""
    content: bytes


class Decomposed(NamedTuple):
    parent: Scope
    children: list[Scope]
    """One for each story, in the draft's order."""
    changed: bool

    def as_json(self) -> Object:
        children = [summary(child) for child in self.children]
        return {"parent": self.parent.name, "children": children, "changed": self.changed}


@service
def decompose(
    caller: Caller, reference: str, draft: Draft, *, date: str | None = None, force: bool = False, dry_run: bool = False
) -> Decomposed:
    """Make the draft's stories pending children of the scope.

    `date` goes into their names in place of today's, and `force` goes over the WIP cap. A dry run needs no grant.
    """
    stories = _stories_in(draft)
    with write(caller, "scope:decompose", dry_run=dry_run) as work:
        parent = load(work, reference)
        children = {text_of(child.brief.plan.get("id")): child for child in relatives(work, parent, "child")}
        new = decomposition.stories_to_create(parent, stories, set(children), partial(_scope_with_id, work))
        changed = bool(new) and not dry_run
        if changed:
            _use_grant(work, parent, draft)
        for story in new:
            children[story.id] = advance(work, _create(work, parent, story, date), "pending", force=force)
    return Decomposed(parent, [children[story.id] for story in stories], changed)


def _stories_in(draft: Draft) -> list[Story]:
    try:
        document = draft_format.parse(draft.content)
    except Unreadable as cause:
        raise BadUsage("unreadable", f"Cannot read {draft.path}: {cause}.", "Give valid JSON, in UTF-8.") from None
    try:
        return draft_format.stories(document)
    except Unreadable as cause:
        raise Refusal("bad-draft", f"The draft is invalid: {cause}.", f"Correct {draft.path}.") from None


def _scope_with_id(work: UnitOfWork, story_id: str) -> Scope | None:
    return work.briefs.peek(queue.named(work.db, story_id))


def _use_grant(work: UnitOfWork, parent: Scope, draft: Draft) -> None:
    """Refuse unless a grant covers this parent and this draft. The events that follow name that grant."""
    _, decision = grant_check.check(work, [Request(DECOMPOSE, work=[parent.name], digest=digest(draft.content))])
    if not (decision.allowed and decision.grant):
        grant = command("authz:grant", "--parent", parent.name, "--draft", draft.path, "--confirm")
        raise Refusal(decision.code, decision.message, f"A person must run: {grant}")
    work.author = work.author._replace(authority=(work.author.authority or {}) | {"grant": decision.grant["id"]})


def _create(work: UnitOfWork, parent: Scope, story: Story, date: str | None) -> Scope:
    briefs, at = work.briefs, work.author.at
    created = decomposition.create(folders.layout(work.project), at, parent, story)
    name = briefs.free_name(name_for(story.title, clock.day_of(date or at)))
    briefs.apply(name, [created])
    briefs.edit(parent.name, lambda here: edits.list_child(here, briefs.load(name)))
    return briefs.load(name)
