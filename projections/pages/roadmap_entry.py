"""One scope's part of the roadmap, rendered when the scope changes so that the whole is quick to join."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object, list_of, object_of, text_of
from xledger.ledger.formats.xbrief import Brief, Item, children
from xledger.ledger.scope.state import Scope
from xledger.projections.tables import Row

Dependencies = dict[str, list[str]]


def rows(scope: Scope) -> list[Row]:
    if scope.folder == "cancelled":
        return []
    issues = issue_numbers(scope.brief.references)
    title = markdown.inline(scope.brief.title or scope.name)
    parts = [*(f"**#{issue}**" for issue in issues[:1]), title]
    bullet = "- " + " -- ".join(parts if scope.status == "pending" else [*parts, f"`[{scope.status}]`"])
    if scope.folder != "pending":
        return [(scope.folder, _sort_key(scope), bullet, None, None, None, None)]
    heading = f"## {title} ({', '.join(f'#{issue}' for issue in issues)})" if issues else f"## {title}"
    section = "\n\n".join(filter(None, [heading, *_body(scope.brief), "---"]))
    phase, tier = (markdown.inline(_grouping(scope.brief, key)) or None for key in ("Phase", "Tier"))
    description = markdown.block(_grouping(scope.brief, "PhaseDescription")) or None
    return [(scope.folder, _sort_key(scope), bullet, section, phase, description, tier)]


def issue_numbers(references: list[Object]) -> list[str]:
    numbers = []
    for reference in references:
        named = text_of(reference.get("id"))
        addresses = (text_of(reference.get(key)) for key in ("uri", "url"))
        tails = [address.rstrip("/").rpartition("/")[2] for address in addresses if "/issues/" in address]
        numbers += [markdown.inline(named[1:])] if named.startswith("#") else list(filter(str.isdecimal, tails))[:1]
    return list(dict.fromkeys(numbers))


def _sort_key(scope: Scope) -> str:
    rank = scope.brief.rank
    if scope.folder == "completed":
        first = next(iter(scope.brief.stamps()), scope.place.file_name)
    else:
        first = "unranked" if rank is None else f"{rank + 10**18:019d}"
    return f"{first}\x01{scope.place.file_name}"


def _grouping(brief: Brief, key: str) -> str:
    return text_of(object_of(brief.metadata.get("x-migrator")).get(key)) or brief.narratives.get(key, "")


def _body(brief: Brief) -> Iterator[str]:
    yield markdown.block(brief.narratives.get("Overview", ""))
    dependencies: Dependencies = {}
    for edge in map(object_of, list_of(brief.plan.get("edges"))):
        source, target = (
            text_of(edge.get("from") or edge.get("source")),
            text_of(edge.get("to") or edge.get("target")),
        )
        if source and target:
            dependencies.setdefault(target, []).append(source)
    for item in _in_order(brief.plan, dependencies):
        label = markdown.inline(f"{item.id}: {item.title}" if item.id else item.title)
        yield f"### {label} {_status(item)}".rstrip()
        yield from (markdown.block(text) for key, text in item.narrative.items() if key not in ("Traces", "Acceptance"))
        yield "\n".join(_bullets(item, dependencies, ""))


def _bullets(parent: Item, dependencies: Dependencies, indent: str) -> Iterator[str]:
    for item in _in_order(parent.fields, dependencies):
        needs = markdown.inline(", ".join(dependencies.get(item.id, ())))
        parts = [item.id and f"**{markdown.inline(item.id)}**", markdown.inline(item.title), _status(item)]
        yield f"{indent}- " + " -- ".join(filter(None, [*parts, needs and f"(depends on: {needs})"]))
        yield from _bullets(item, dependencies, indent + "  ")


def _status(item: Item) -> str:
    return f"`[{item.status}]`" if item.status.isalpha() else ""


def _in_order(holder: Object, dependencies: Dependencies) -> list[Item]:
    """Siblings by how long a chain of siblings each waits for, then as written. Cycles come last."""
    items = [Item("", fields) for fields in children(holder)]
    if not dependencies:
        return items
    ids = {item.id for item in items}
    sorter = TopologicalSorter({each: ids.intersection(dependencies.get(each, ())) for each in ids})
    with suppress(CycleError):
        sorter.prepare()
    depths: dict[str, int] = {}
    while ready := sorter.get_ready():
        depths |= dict.fromkeys(ready, len(depths))
        sorter.done(*ready)
    return sorted(items, key=lambda item: depths.get(item.id, len(items)))
