"""What the live page asks for: one view at a time, and whether anything has changed."""

from collections.abc import Mapping
from datetime import timedelta

from xledger.commands.adapters import clock, git
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.moments import moment
from xledger.commands.services.page import details
from xledger.commands.services.page.views import SHOWN, Views
from xledger.commands.services.reports import swarms
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import require_choice, service
from xledger.commands.services.work_digest import Work
from xledger.commands.work.open import read
from xledger.commands.work.report import report
from xledger.commands.work.standing.delivery import delivery_of
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS
from xledger.ledger.store import log
from xledger.ledger.times import exact
from xledger.projections.read import cards

VIEWS = ("now", "board", "scope", "stream", "graph", "flow", "cost", "audit")

_MAX_LIMIT = 2000
_CLOCK_SLACK = timedelta(minutes=5)
"""Through a forwarded port, the browser's clock is another machine's."""


@service
def view(caller: Caller, name: str, asked: Mapping[str, str]) -> Object:
    """`asked` is the part of the page's address that follows the `#`."""
    require_choice(name, "view", VIEWS)
    as_of, warnings = moment(caller, asked["at"]) if asked.get("at") else None, list[str]()
    if as_of and as_of > exact(clock.now() + _CLOCK_SLACK):
        raise BadUsage("bad-usage", "That moment has not come yet.", "Choose an earlier one, or go back to now.")
    with report(caller._replace(warn=warnings.append), as_of) as project:
        views = Views(project, as_of, thorough=name == "audit")
        data = _data(views, name, asked)
        return views.frame() | {"data": data, "warnings": list(dict.fromkeys(warnings))}


@service
def pulse(caller: Caller) -> str:
    """A digest that changes with the ledger, git's branches and the briefs' folders, and when a runner dies."""
    with read(caller._replace(warn=lambda warning: None)) as project:
        folders = (caller.checkout.stat(f"{top}/{folder}") for top in LAYOUTS for folder in ("", *FOLDERS))
        times = [each and each.st_mtime_ns for each in folders]
        shelved = sorted((name, len(ids)) for name, ids in project.shelved.items())
        in_git = delivery_of(project), git.head(caller.checkout)
        state = log.count(project.db), shelved, times, in_git, swarms.dead_runners(project)
    return digest(repr(state).encode())[:16]


def _data(views: Views, name: str, asked: Mapping[str, str]) -> Object:
    match name:
        case "now":
            return views.now()
        case "board":
            return views.board(asked.get("q"), asked.get("tag"), {each: _limit(asked, each) for each in FOLDERS})
        case "scope":
            [listed] = views.lister.listed([_card(views, asked.get("scope", ""))])
            return details.of_scope(views, listed, Work(views.project), ask_git=True)
        case "stream":
            return details.of_stream(views, asked.get("stream", ""))
        case "graph":
            return views.graph(_card(views, asked["of"]).name if asked.get("of") else None, with_ended="all" in asked)
        case "flow":
            return views.flow(asked.get("range"))
        case "cost":
            return views.cost(asked.get("range"))
    return views.audit(asked.get("kind"), _limit(asked, "limit"))


def _card(views: Views, reference: str) -> cards.Card:
    name = resolve(views.project, reference, or_removed=True, loosely=True)
    if card := cards.named(views.project.db, [name]).get(name):
        return card
    cause = "did not exist then" if views.as_of else "has been removed, or is not recorded yet"
    raise Refusal("scope-not-found", f"{name} {cause}.", command("scope:history", name))


def _limit(asked: Mapping[str, str], key: str) -> int:
    typed = asked.get(key, str(SHOWN))
    if not (typed.isascii() and typed.isdecimal() and len(typed) < 10 and int(typed) <= _MAX_LIMIT):
        raise BadUsage("bad-usage", f"A list here holds from 0 to {_MAX_LIMIT} entries.", "Search, or use the verbs.")
    return int(typed)
