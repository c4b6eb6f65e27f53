"""Splitting a scope into the stories of a draft."""

from collections.abc import Callable, Sequence

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.decomposition import Story
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.scope.creation import new_brief
from xledger.ledger.scope.events import Created
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import timestamp


def stories_to_create(
    parent: Scope, stories: Sequence[Story], child_ids: set[str], scope_with_id: Callable[[str], Scope | None]
) -> list[Story]:
    """The stories that are not yet children of the parent, so that applying a draft again creates nothing.

    Each must have an id that no other scope has, and may depend only on the draft's stories or on existing scopes.
    """
    if progress(parent.status) == ENDED:
        raise Refusal("wrong-folder", f"{parent.name} is {parent.status}.", command("scope:show", parent.name))
    ids_in_draft = {story.id for story in stories}
    new = [story for story in stories if story.id not in child_ids]
    for story in new:
        if owner := scope_with_id(story.id):
            raise Refusal("bad-draft", f"The id {story.id} is {owner.name}'s.", "Give the story another.")
        for needed in story.needs:
            if needed not in ids_in_draft and not scope_with_id(needed):
                message = f"{story.id} depends on {needed}, which is neither a story in the draft nor a scope."
                raise Refusal("bad-draft", message, "Correct the draft.")
    return new


def create(layout: str, at: str, parent: Scope, story: Story) -> Created:
    plan = story.plan() | {"planRef": parent.place.link, "created": timestamp(at), "updated": timestamp(at)}
    return Created(new_brief(layout, plan).text, layout, layout, "proposed", "scope:decompose")
