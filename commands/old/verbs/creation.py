"""Creating a scope."""

import click

from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import TEXT, reason_option, verb
from xledger.commands.old.call import Call
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.tracked import folders
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.formats.paths import name_for, numbered
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import creation, edits
from xledger.ledger.scope.events import Created


@verb("scope:create", '--title "Rate-limit logins" --item "Five failures lock the account"', acts=True)
@click.option("--title", type=TEXT, required=True, help="What the work is.")
@click.option("--item", "items", type=TEXT, multiple=True, help="An acceptance criterion. Repeatable.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="A tag. Repeatable.")
@click.option("--parent", metavar="SCOPE", help="The scope that this is part of.")
@click.option("--depends-on", metavar="SCOPE", multiple=True, help="A scope that must finish first. Repeatable.")
@reason_option
def create(
    call: Call,
    title: str,
    items: tuple[str, ...],
    tags: tuple[str, ...],
    parent: str | None,
    depends_on: tuple[str, ...],
    reason: str | None,
) -> Reply:
    """Write a new brief into proposed/."""
    with call.scopes() as briefs:
        project, at = briefs.work.project, briefs.work.author.at
        above = None if parent is None else briefs.load(resolve(project, parent))
        needed = [briefs.load(resolve(project, each)) for each in depends_on]
        created = creation.create(folders.layout(project), at, title, items, tags, above, needed, reason)
        name = _name(briefs, name_for(title, at), created)
        recorded = [] if briefs.is_taken(name) else briefs.apply(name, [created])
        scope = briefs.load(name)
        if above and recorded:
            briefs.apply(above.name, edits.list_child(above, scope))
    return Reply(summary(scope, recorded), f"Created {scope.place.path}")


def _name(briefs: Briefs, stem: str, created: Created) -> str:
    """The first free name, unless this command is a retry of one that died before it could answer."""
    return next(name for name in numbered(stem) if not briefs.is_taken(name) or _is_retry(briefs, name, created))


def _is_retry(briefs: Briefs, name: str, created: Created) -> bool:
    def unstamped(brief: Brief) -> object:
        return brief.plan | {"created": None, "updated": None}

    stream = briefs.work.stream(name)
    for root in list(stream)[:1]:
        key, first = f"interrupted:{root.command}", stream.at((root.id,))
        if first and briefs.work.project.cache.get(key) and unstamped(first.brief) == unstamped(Brief(created.text)):
            briefs.work.cache_updates[key] = None
            return True
    return False
