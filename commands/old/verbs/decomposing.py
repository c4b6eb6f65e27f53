"""Splitting a scope into stories, under a person's grant."""

import io
from typing import BinaryIO

import click

from xledger.commands.cli.options import Instant, json_in, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call, verb
from xledger.commands.services.authority import grant_check
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lifecycle import advance
from xledger.commands.work.tracked import folders
from xledger.ledger.authority.gate import DECOMPOSE, Request
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats import decomposition
from xledger.ledger.formats.decomposition import Story
from xledger.ledger.formats.exact_json import Unreadable, text_of
from xledger.ledger.formats.paths import ENDED, name_for, progress
from xledger.ledger.scope import creation, edits
from xledger.ledger.scope.events import Created
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import digest
from xledger.ledger.times import timestamp
from xledger.ledger.wording import counted
from xledger.projections.read import queue


@verb("scope:decompose", "checkout --draft stories.json --check", acts=True)
@scope_argument
@click.option("--draft", type=click.File("rb"), required=True, help="The stories, as JSON.")
@click.option("--check", is_flag=True, help="Only validate the draft. This needs no grant.")
@click.option("--date", type=Instant(), help="The date in the stories' names, if not today's.")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
def decompose(call: Call, scope: str, draft: BinaryIO, check: bool, date: str | None, force: bool) -> Reply:
    """Make a draft's stories the pending children of SCOPE. A person must have granted that very draft."""
    content = draft.read((1 << 20) + 1)
    try:
        stories = decomposition.stories(json_in(io.BytesIO(content)))
    except Unreadable as cause:
        raise Refusal("bad-draft", f"The draft is invalid: {cause}.", f"Correct {draft.name}.") from None
    with call.acts(dry_run=check) as acts:
        parent = acts.load(scope)
        made = {text_of(each.brief.plan.get("id")): each for each in acts.relatives(parent, "child")}
        due = [each for each in stories if each.id not in made]
        _require_fit(acts, parent, stories, due)
        if due and not check:
            _require_grant(acts, parent, draft.name, digest(content))
        for story in due:
            made[story.id] = advance(acts.work, _create(acts, parent, story, date), "pending", force=force)
    data = {
        "parent": parent.name,
        "children": [summary(made[each.id]) for each in stories],
        "changed": bool(due) and not check,
    }
    done = "VALIDATED" if check else "Created" if due else "No-op: it has"
    return Reply(
        data, "\n  ".join([f"{done} {counted(len(stories), 'task')}:", *(made[e.id].place.path for e in stories)])
    )


def _require_fit(acts: Acts, parent: Scope, stories: list[Story], due: list[Story]) -> None:
    if progress(parent.status) == ENDED:
        raise Refusal("wrong-folder", f"{parent.name} is {parent.status}.", command("scope:show", parent.name))
    ids = {each.id for each in stories}
    for story in due:
        if taken := acts.peek(queue.named(acts.work.db, story.id)):
            raise Refusal("bad-draft", f"The id {story.id} is {taken.name}'s.", "Give the story another.")
        if unknown := [
            each for each in story.needs if each not in ids and not acts.peek(queue.named(acts.work.db, each))
        ]:
            raise Refusal("bad-draft", f"{story.id} depends on {unknown[0]}, which is nothing.", "Correct the draft.")


def _require_grant(acts: Acts, parent: Scope, path: str, content_digest: str) -> None:
    _, decision = grant_check.check(acts.work, [Request(DECOMPOSE, work=[parent.name], digest=content_digest)])
    if not (decision.allowed and decision.grant):
        grant = command("authz:grant", "--parent", parent.name, "--draft", path, "--confirm")
        raise Refusal(decision.code, decision.message, f"A person must run: {grant}")
    author = acts.work.author
    acts.work.author = author._replace(authority=(author.authority or {}) | {"grant": decision.grant["id"]})


def _create(acts: Acts, parent: Scope, story: Story, date: str | None) -> Scope:
    briefs, at, layout = acts.briefs, acts.work.author.at, folders.layout(acts.project)
    plan = story.plan() | {"planRef": parent.place.link} | dict.fromkeys(("created", "updated"), timestamp(at))
    name = briefs.free_name(name_for(story.title, date or at))
    briefs.apply(name, [Created(creation.new_brief(layout, plan).text, layout, layout, "proposed", "scope:decompose")])
    briefs.apply(parent.name, edits.list_child(briefs.load(parent.name), briefs.load(name)))
    return briefs.load(name)
