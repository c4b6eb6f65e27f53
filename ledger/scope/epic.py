"""An epic and its stories, as one Markdown plan gives them."""

from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from xledger.ledger.formats import plan_markdown
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.plan_markdown import Section, Value, unquoted
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.item_edits import NewItem
from xledger.ledger.scope.naming import words_of
from xledger.ledger.scope.plan_fields import ReadDue, fields_in, given, single


class Planned(NamedTuple):
    fields: Fields
    items: list[NewItem]
    after: list[int]
    """The stories of this plan that it depends on, by their places in the list."""
    others: list[Value]
    """What else it depends on, as it was typed."""
    parent: str | None


def planned(text: str, read_due: ReadDue) -> list[Planned]:
    """The epic, and then its stories. A story has the epic's tags and, unless it gives its own, the epic's priority."""
    sections = plan_markdown.sections(text)
    _require_usable(sections)
    epic, *stories = found = [_planned(each, sections, read_due) for each in sections]
    for story in stories:
        story.fields["priority"] = story.fields["priority"] or epic.fields["priority"]
        story.fields["tags"] = list(dict.fromkeys([*epic.fields["tags"], *story.fields["tags"]]))
    try:
        TopologicalSorter({number: each.after for number, each in enumerate(found)}).prepare()
    except CycleError as error:
        loop = " -> ".join(sections[each].title for each in reversed(error.args[1]))
        raise Unreadable(f"its stories wait for each other: {loop}") from None
    return found


def _require_usable(sections: list[Section]) -> None:
    titles = set[str]()
    for section in sections:
        if section.title.casefold() in titles:
            raise Unreadable(f"line {section.line}: there is a heading `{section.title}` already")
        titles.add(section.title.casefold())
        if ticked := [each for each in section.criteria if each.is_ticked]:
            raise Unreadable(f"line {ticked[0].line}: only evidence can tick a criterion; write `[ ]`")
        if section is not sections[0] and (parents := given(section, "parent")):
            raise Unreadable(f"line {parents[0].line}: a story's parent is the epic; take this line out")


def _planned(section: Section, sections: list[Section], read_due: ReadDue) -> Planned:
    after, others = list[int](), list[Value]()
    for value in given(section, "depends_on"):
        for name in _names_in(value, sections):
            if (number := _story_named(Value(value.line, name), sections, section)) is None:
                others.append(Value(value.line, name))
            else:
                after.append(number)
    items = [NewItem(each.title, each.check) for each in section.criteria]
    return Planned(fields_in(section, read_due), items, after, others, single(section, "parent", str))


def _names_in(value: Value, sections: list[Section]) -> list[str]:
    """Commas separate the names, but a story's title may have commas of its own."""
    titles = {tuple(words_of(each.title)) for each in sections}
    parts, names = value.entries(), []
    while parts:
        runs = (
            count for count in range(min(len(parts), 8), 1, -1) if tuple(words_of(" ".join(parts[:count]))) in titles
        )
        count = next(runs, 1)
        names.append(unquoted(", ".join(parts[:count])))
        del parts[:count]
    return names


def _story_named(name: Value, sections: list[Section], asking: Section) -> int | None:
    """By its title, its number, or whole words of its title. None if it means no story of this plan."""
    words, stories = words_of(name.text), list(enumerate(sections))[1:]
    found = [number for number, each in enumerate(sections) if words_of(each.title) == words]
    if not found and (typed := name.text.lower().removeprefix("story").strip()).isdecimal():
        found = [number for number, each in stories if (each.number or str(number)) == typed]
    elif not found and not name.text.startswith("#"):
        phrase = f" {' '.join(words)} "
        found = [n for n, each in stories if each is not asking and phrase in f" {' '.join(words_of(each.title))} "]
    if found == [0]:
        raise Unreadable(f"line {name.line}: nothing in the plan can wait for the epic, which waits for its stories")
    if len(found) > 1:
        titles = " or ".join(f"`{sections[each].title}`" for each in found[:3])
        raise Unreadable(f"line {name.line}: `{name.text}` could mean {titles}")
    return found[0] if found else None
