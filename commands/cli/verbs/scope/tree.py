from collections.abc import Iterator

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, limit_option
from xledger.commands.cli.output import Reply, is_drawn
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._cards import holder_of, marks_of
from xledger.commands.services.reports.tree import Node, Tree, tree
from xledger.ledger.wording import one_line

_DRAWN, _PLAIN = ("├─ ", "└─ ", "│  "), ("|- ", "`- ", "|  ")
_FILLS = {"completed": "#d9f2e3", "running": "#fdeccd", "pending": "#dce9fb", "blocked": "#fbdcda", "failed": "#fbdcda"}


@verb("scope:tree", "--mermaid")
@click.argument("scope", required=False)
@click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart, which GitHub draws in Markdown.")
@click.option("--all", "with_ended", is_flag=True, help="Without SCOPE: also the groups whose work has all ended.")
@limit_option
@as_of_option
def show_tree(
    caller: Caller, scope: str | None, mermaid: bool, with_ended: bool, limit: int | None, as_of: str | None
) -> Reply:
    """Show parents, children and dependencies: those round SCOPE, or those of all unfinished work."""
    if scope and with_ended:
        raise click.UsageError("The tree of one scope has its ended parts already, so leave out --all.")
    found = tree(caller, scope, as_of, with_ended=with_ended, limit=limit)
    if mermaid:
        text = "\n".join(_mermaid(found))
        return Reply(found.as_json() | {"mermaid": text}, text)
    lines = [*_outline(found), *["and more, beyond the limit"] * found.is_cut]
    return Reply(found.as_json(), "\n".join(lines) or "No unfinished scope has a parent, a child or a dependency.")


def _outline(found: Tree) -> Iterator[str]:
    """A scope with two parents is shown under the first. In a cycle of parents, any may come first."""
    branch, last, trunk = _DRAWN if is_drawn() else _PLAIN
    seen = set[str]()
    for root in sorted(found.nodes, key=lambda name: bool(found.nodes[name].parents)):
        waiting = [] if root in seen else [(root, "", "")]
        seen.add(root)
        while waiting:
            name, prefix, below = waiting.pop()
            yield prefix + _line(found, found.nodes[name])
            seen.update(children := [each for each in found.nodes[name].children if each not in seen])
            waiting += [(each, below + last, below + "   ") for each in children[-1:]]
            waiting += [(each, below + branch, below + trunk) for each in reversed(children[:-1])]


def _line(found: Tree, node: Node) -> str:
    card, needs = node.listed.card, []
    for name, status in node.depends_on.items():
        known = found.nodes.get(name)
        unmet = next((each.status for each in node.listed.blockers if each.name == name), status)
        needs.append(f"{known.listed.card.short_id if known else name} ({unmet})")
    facts = ", ".join(filter(None, [card.status, holder_of(node.listed), *marks_of(node.listed)]))
    return f"{card.short_id}  " + one_line(
        f"{card.title or card.name} [{facts}]" + f" after {', '.join(needs)}" * bool(needs)
    )


def _mermaid(found: Tree) -> Iterator[str]:
    """A dotted line leads from a parent to its child, and an arrow from a scope to one that waits for it."""
    ids = {name: f"n{number}" for number, name in enumerate(found.nodes, 1)}
    yield "flowchart LR"
    for name, node in found.nodes.items():
        card = node.listed.card
        yield f'  {ids[name]}["{_escaped(card.title or name)}<br>{card.short_id}, {card.status}"]'
    for name, node in found.nodes.items():
        yield from (f"  {ids[name]} -.- {ids[each]}" for each in node.children)
        yield from (f"  {ids[each]} --> {ids[name]}" for each in node.depends_on if each in ids)
    for status, fill in _FILLS.items():
        if members := [ids[name] for name, node in found.nodes.items() if node.listed.card.status == status]:
            yield f"  classDef {status} fill:{fill},color:#1c2230"
            yield f"  class {','.join(members)} {status}"


def _escaped(text: str) -> str:
    return "".join(each if each.isalnum() or each in " ,.-/'" else f"#{ord(each)};" for each in one_line(text))
