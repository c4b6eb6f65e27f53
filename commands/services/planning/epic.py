"""Creating an epic and its stories from one Markdown plan."""

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lookup import load, relatives, resolve_in
from xledger.commands.services.scopes.placing import list_child
from xledger.commands.services.service import service
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats import plan_markdown
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.formats.paths import ENDED, FOLDERS, name_for, numbered, slug_of
from xledger.ledger.formats.plan_markdown import Value
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import creation, edits, planning, ranking
from xledger.ledger.scope.epic import Planned, planned
from xledger.ledger.scope.state import Scope
from xledger.ledger.tokens import scrubbed
from xledger.ledger.wording import first_few
from xledger.projections.read import queue, scopes

_DATE_LENGTH = len("2026-07-01-")


class Epic(NamedTuple):
    epic: Change
    stories: list[Change]
    """In the plan's order. One that was there already has no events."""

    def as_json(self) -> Object:
        is_changed = any(each.events for each in (self.epic, *self.stories))
        return _as_json(self.epic) | {"changed": is_changed, "stories": [*map(_as_json, self.stories)]}


@service
def create_epic(caller: Caller, content: bytes, source: str, reason: str | None, *, dry_run: bool = False) -> Epic:
    """The stories are ranked in their order, after all other ranked work. `source` names the file in messages.

    An unfinished scope with the epic's title is taken for the epic, so the same plan again adds only its new stories.
    """
    try:
        plans = planned(scrubbed(plan_markdown.text_of(content)), clock.typed_due)
    except Unreadable as cause:
        fix = "Correct it. `xledger scope:create --help` shows the layout."
        raise BadUsage("unreadable", f"Cannot read {source}: {cause}.", fix) from None
    with write(caller, "scope:create", dry_run=dry_run) as work:
        existing = _existing(work, plans)
        names = _names(work, plans, existing)
        ranks = iter(ranking.following(queue.highest_rank(work.db), len(plans)))
        made: list[Change] = []
        for number, (plan, name) in enumerate(zip(plans, names, strict=True)):
            if number in existing:
                made.append(Change(existing[number], ()))
                continue
            if number and plan.fields["rank"] is None:
                plan.fields["rank"] = next(ranks)
            needs = [names[each] for each in plan.after] + [_other(work, each, source) for each in plan.others]
            parent = names[0] if number else plan.parent and resolve_in(work, plan.parent)
            made.append(_create(work, name, plan, parent, needs, reason))
            if parent and not number:
                list_child(work, work.briefs.load_to_edit(parent), made[0].scope)
        if new := [each.scope for each in made[1:] if each.events]:
            work.briefs.edit(names[0], lambda epic: edits.list_children(epic, new))
        epic = made[0]._replace(scope=work.briefs.load_to_edit(names[0]))
    if existing:
        listed = ", ".join(first_few([each.name for each in existing.values()], 3))
        caller.warn(f"Left as they were, since they exist already: {listed}. To change one: xledger scope:edit SCOPE")
    if bare := [each.fields["title"] for each in plans[1:] or plans if not each.items]:
        caller.warn(f"No criterion was found for: {', '.join(first_few(bare, 5))}. Write each as `- [ ] TEXT`.")
    return Epic(epic, made[1:])


def _existing(work: UnitOfWork, plans: list[Planned]) -> dict[int, Scope]:
    """By their places in the plan."""
    title = plans[0].fields["title"]
    named = (each for each in scopes.with_part(work.db, slug_of(title)) if each[_DATE_LENGTH:] == slug_of(title))
    retitled = [each for each in named if scopes.folder_of(work.db, each) in FOLDERS[:ENDED] and len(plans) > 1]
    for name in (scopes.with_title(work.db, title, FOLDERS[:ENDED]) or retitled)[:1]:
        epic = work.briefs.load_to_edit(name)
        children = {each.brief.title.casefold(): each for each in relatives(work, epic, "child")}
        # One that has been given another title since still has the first in its name.
        by_slug = {each.first_name[_DATE_LENGTH:]: each for each in children.values()}
        titles = {each.fields["title"].casefold() for each in plans}
        by_slug = {slug: each for slug, each in by_slug.items() if each.brief.title.casefold() not in titles}
        wanted = (each.fields["title"] for each in plans)
        found = enumerate(children.get(title.casefold()) or by_slug.get(slug_of(title)) for title in wanted)
        return {0: epic} | {number: child for number, child in found if number and child}
    return {}


def _names(work: UnitOfWork, plans: list[Planned], existing: dict[int, Scope]) -> list[str]:
    """All are chosen first, since a story may depend on a later one."""
    names: list[str] = []
    for number, plan in enumerate(plans):
        choices = numbered(name_for(plan.fields["title"], clock.day_of(work.author.at)))
        free = (each for each in choices if each not in names and not work.briefs.is_taken(each))
        names.append(existing[number].name if number in existing else next(free))
    return names


def _other(work: UnitOfWork, dependency: Value, source: str) -> str:
    try:
        return load(work, dependency.text).name
    except LedgerError as error:
        error.message = f"{source}, line {dependency.line}: no story is called `{dependency.text}`. {error.message}"
        raise


def _create(
    work: UnitOfWork, name: str, plan: Planned, parent: str | None, needs: list[str], reason: str | None
) -> Change:
    above = work.briefs.load_to_edit(parent) if parent else None
    created = creation.create(
        folders.layout(work.project), work.author.at, plan.fields, plan.items, above, needs, reason
    )
    recorded = work.briefs.apply(name, [created])
    return Change(work.briefs.load(name), recorded)


def _as_json(change: Change) -> Object:
    scope = change.scope
    more = {"short_id": planning.short_id(scope.first_name), "rank": scope.brief.rank}
    return change.as_json() | more | {"depends_on": scope.brief.dependencies}
