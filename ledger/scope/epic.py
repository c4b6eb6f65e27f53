"""An epic and its stories, as one Markdown plan gives them."""

from graphlib import CycleError, TopologicalSorter

from xledger.ledger.formats import plan_markdown
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.plan_markdown import Section, Value
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.item_edits import NewItem
from xledger.ledger.scope.naming import words_of
from xledger.ledger.scope.plan_fields import ReadDue, fields_in, given, single

MAX_DEPENDENCIES = 100
_MOST_PARTS = 8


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
    titles = _Titles(sections)
    epic, *stories = found = [_planned(each, titles, read_due) for each in sections]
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


def _planned(section: Section, titles: "_Titles", read_due: ReadDue) -> Planned:
    after, others = list[int](), list[Value]()
    for value in given(section, "depends_on"):
        for name in titles.names_in(value):
            if (number := titles.story_named(Value(value.line, name), section)) is None:
                others.append(Value(value.line, name))
            else:
                after.append(number)
        if len(after) + len(others) > MAX_DEPENDENCIES:
            raise Unreadable(f"line {value.line}: a story can depend on at most {MAX_DEPENDENCIES} others")
    items = [NewItem(each.title, each.check) for each in section.criteria]
    return Planned(fields_in(section, read_due), items, after, others, single(section, "parent", str))


class _Titles:
    """Finds the stories that a line `Depends on:` names."""

    def __init__(self, sections: list[Section]) -> None:
        self._sections = sections
        self._phrases = [_phrase(each.title) for each in sections]
        self._most_commas = max(each.title.count(",") for each in sections)

    def names_in(self, value: Value) -> list[str]:
        """Commas separate the names, but a story's title may have commas of its own."""
        parts, names = value.entries()[: MAX_DEPENDENCIES + 1], []
        while parts:
            lengths = range(min(len(parts), self._most_commas + 1, _MOST_PARTS), 1, -1)
            count = next((each for each in lengths if _phrase(", ".join(parts[:each])) in self._phrases), 1)
            names.append(", ".join(parts[:count]))
            del parts[:count]
        return names

    def story_named(self, name: Value, asking: Section) -> int | None:
        """By its title, its number, or whole words of its title. None if it means no story of this plan."""
        phrase, stories = _phrase(name.text), list(enumerate(self._sections))[1:]
        found = [number for number, each in enumerate(self._sections) if each.title.casefold() == name.text.casefold()]
        found = found or [number for number, each in enumerate(self._phrases) if each == phrase]
        if not found and (typed := name.text.lower().removeprefix("story").strip()).isdecimal():
            found = [number for number, each in stories if (each.number or str(number)) == typed]
        elif not found and not name.text.startswith("#"):
            found = [number for number, each in stories if each is not asking and phrase in self._phrases[number]]
        if found == [0]:
            raise Unreadable(
                f"line {name.line}: nothing in the plan can wait for the epic, which waits for its stories"
            )
        if len(found) > 1:
            titles = " or ".join(f"`{self._sections[each].title}`" for each in found[:3])
            raise Unreadable(f"line {name.line}: `{name.text}` could mean {titles}")
        return found[0] if found else None


def _phrase(text: str) -> str:
    """Its words with a space round each, or the text itself if it has none."""
    return f" {' '.join(words_of(text)) or text} "
