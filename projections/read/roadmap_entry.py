"""One scope's part of ROADMAP.md. It is rendered when the scope changes, so the page only has to join the parts."""

from collections.abc import Iterator
from contextlib import suppress

from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object, list_of, object_of, text_of
from xledger.ledger.formats.xbrief import Brief, Item, children
from xledger.ledger.scope.state import Scope
from xledger.projections.tables import Row

Dependencies = dict[str, list[str]]
"""For an item's id, the ids of the items that it waits for."""


def rows(scope: Scope) -> list[Row]:
    """Every scope but a cancelled one has a bullet. A pending one also has a section, a phase and a tier."""
    if scope.folder == "cancelled":
        return []
    issues = _issue_numbers(scope.brief.references)
    title = markdown.inline(scope.brief.title or scope.name)
    bullet = f"- **#{issues[0]}** -- {title}" if issues else f"- {title}"
    if scope.status != "pending":
        bullet += f" -- `[{scope.status}]`"
    if scope.folder != "pending":
        return [(scope.folder, _sort_key(scope), bullet, None, None, None, None)]
    heading = f"## {title} ({', '.join(f'#{issue}' for issue in issues)})" if issues else f"## {title}"
    section = "\n\n".join(filter(None, [heading, *_body(scope.brief), "---"]))
    phase = markdown.inline(_grouping(scope.brief, "Phase")) or None
    description = markdown.block(_grouping(scope.brief, "PhaseDescription")) or None
    tier = markdown.inline(_grouping(scope.brief, "Tier")) or None
    return [(scope.folder, _sort_key(scope), bullet, section, phase, description, tier)]


def _issue_numbers(references: list[Object]) -> list[str]:
    """A reference names an issue by an id such as `#12`, or by an address that ends in `/issues/12`."""
    numbers = []
    for reference in references:
        if (name := text_of(reference.get("id"))).startswith("#"):
            numbers.append(markdown.inline(name[1:]))
            continue
        for address in map(text_of, (reference.get("uri"), reference.get("url"))):
            if "/issues/" in address and (ending := address.rstrip("/").rpartition("/")[2]).isdecimal():
                numbers.append(ending)
                break
    return list(dict.fromkeys(numbers))


def _sort_key(scope: Scope) -> str:
    """Completed scopes sort by time and the others by rank. The file name breaks ties."""
    if scope.folder == "completed":
        first = next(iter(scope.brief.stamps()), scope.place.file_name)
    elif (rank := scope.brief.rank) is None:
        first = "unranked"  # letters sort after digits
    else:
        first = f"{rank + 10**18:019d}"  # offset and padded, so that even a negative rank sorts correctly as text
    return f"{first}\x01{scope.place.file_name}"


def _grouping(brief: Brief, key: str) -> str:
    """A phase or a tier is in the metadata that Directive's migrator wrote, or else in a narrative."""
    return text_of(object_of(brief.metadata.get("x-migrator")).get(key)) or brief.narratives.get(key, "")


def _body(brief: Brief) -> Iterator[str]:
    yield markdown.block(brief.narratives.get("Overview", ""))
    dependencies = _dependencies(brief)
    for item in _in_order(brief.plan, dependencies):
        label = markdown.inline(f"{item.id}: {item.title}" if item.id else item.title)
        yield f"### {label} {_status(item)}".rstrip()
        yield from (markdown.block(text) for key, text in item.narrative.items() if key not in ("Traces", "Acceptance"))
        yield "\n".join(_bullets(item, dependencies, ""))


def _dependencies(brief: Brief) -> Dependencies:
    dependencies: Dependencies = {}
    for edge in map(object_of, list_of(brief.plan.get("edges"))):
        source = text_of(edge.get("from") or edge.get("source"))
        target = text_of(edge.get("to") or edge.get("target"))
        if source and target:
            dependencies.setdefault(target, []).append(source)
    return dependencies


def _bullets(parent: Item, dependencies: Dependencies, indent: str) -> Iterator[str]:
    for item in _in_order(parent.fields, dependencies):
        needs = markdown.inline(", ".join(dependencies.get(item.id, ())))
        parts = [item.id and f"**{markdown.inline(item.id)}**", markdown.inline(item.title), _status(item)]
        yield f"{indent}- " + " -- ".join(filter(None, [*parts, needs and f"(depends on: {needs})"]))
        yield from _bullets(item, dependencies, indent + "  ")


def _status(item: Item) -> str:
    return f"`[{item.status}]`" if item.status.isalpha() else ""


def _in_order(holder: Object, dependencies: Dependencies) -> list[Item]:
    """The holder's items, each after the siblings that it waits for and otherwise as written. Cycles come last."""
    items = [Item("", fields) for fields in children(holder)]
    if not dependencies:
        return items
    from graphlib import CycleError, TopologicalSorter

    ids = {item.id for item in items}
    sorter = TopologicalSorter({each: ids.intersection(dependencies.get(each, ())) for each in ids})
    with suppress(CycleError):
        sorter.prepare()
    depths: dict[str, int] = {}
    while ready := sorter.get_ready():
        depths |= dict.fromkeys(ready, len(depths))
        sorter.done(*ready)
    return sorted(items, key=lambda item: depths.get(item.id, len(items)))
