"""Reading policy `projectInvariants`."""

from collections.abc import Iterable, Sequence

from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.named_tuple import NamedTuple

_PATH_KEYS, _MODULE_KEYS = ("paths", "pathGlobs", "path_globs"), ("moduleIds", "module_ids", "modules")


class Invariant(NamedTuple):
    id: str
    paths: list[str]
    modules: list[str]


def parse(entries: Sequence[object]) -> list[Invariant]:
    """Raises ValueError if any entry is bad."""
    found: dict[str, Invariant] = {}
    for number, entry in enumerate(entries, 1):
        fields = object_of(entry)
        name = (text_of(entry) or text_of(fields.get("id"))).strip()
        if name in found and entry in entries[: number - 1]:
            continue
        if not name or name in found:
            raise ValueError(f"entry {number} needs an id of its own")
        surface = fields.get("contractSurface", fields.get("contract_surface", {}))
        holders = [fields, surface if isinstance(surface, dict) else {"paths": surface}]
        found[name] = Invariant(name, _texts(name, holders, _PATH_KEYS), _texts(name, holders, _MODULE_KEYS))
    return list(found.values())


def _texts(name: str, holders: Iterable[Object], keys: Sequence[str]) -> list[str]:
    found: list[str] = []
    for key, value in ((key, holder[key]) for holder in holders for key in keys if key in holder):
        if not (isinstance(value, list) and all(text_of(each).strip() for each in value)):
            raise ValueError(f"{key} of {name} must be a list of texts")
        found += (each.strip().replace("\\", "/") for each in value)
    return found
