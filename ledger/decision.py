"""Rules for the decision log. A decision is never changed: a later one supersedes it.

`known` is every decision on record, each with the `name`, `path` and `supersededBy` that the read table adds.
"""

from collections.abc import Iterator

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import numbered, stem_of

_NOT_CONTENT = ("timestamp", "name", "path", "supersededBy")


def find(known: list[Object], reference: str) -> Object:
    """Accepts a decision's path, its name or its id. If several share the id, the one still in force is meant."""
    name = stem_of(reference).removesuffix(".decision.json")
    found = [each for each in known if each["name"] == name] or [each for each in known if each.get("id") == name]
    found = [each for each in found if not each["supersededBy"]] or found
    if len(found) != 1:
        message = f"{'Several decisions are' if found else 'No decision is'} called {reference}."
        raise Refusal("decision-not-found", message, command("decision:list"))
    return found[0]


def duplicate_of(known: list[Object], record: Object) -> Object | None:
    """The decision in force that already says the same as the record, whenever it was made."""
    return next((each for each in known if _content(each) == _content(record) and not each["supersededBy"]), None)


def require_in_force(to_supersede: list[Object]) -> None:
    """A decision can be superseded only once."""
    for each in to_supersede:
        if successor := each["supersededBy"]:
            raise Refusal("superseded", f"{each['name']} is superseded already.", f"Pass --supersedes {successor}")


def possible_paths(layout: str, known: list[Object], record: Object) -> Iterator[str]:
    """Paths for a new record whose names no decision has: `DATE-ID`, and then the same with a number."""
    taken = {each["name"] for each in known}
    for name in numbered(f"{record['timestamp'][:10]}-{record['id']}"):
        if name not in taken:
            yield f"{layout}/decisions/{name}.decision.json"


def _content(record: Object) -> Object:
    return {key: value for key, value in record.items() if key not in _NOT_CONTENT}
