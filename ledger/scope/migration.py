"""Converting briefs from the legacy `vbrief/` layout to xBRIEF 0.8."""

from typing import Any

from xledger.ledger.formats.exact_json import list_of, object_of
from xledger.ledger.formats.xbrief import ENVELOPES, Brief
from xledger.ledger.scope.events import DocumentMigrated, Migrated
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


def migrate(scope: Scope) -> list[Payload]:
    brief = converted(scope.brief)
    if brief is scope.brief and scope.place.directory == scope.place.suffix == "xbrief":
        return []
    return [(Migrated if scope.folder else DocumentMigrated)(brief.text, "xbrief", "xbrief", scope.status)]


def converted(old: Brief) -> Brief:
    if "vBRIEFInfo" not in old.data and object_of(old.data.get("xBRIEFInfo")).get("version") == "0.8":
        return old
    envelope = old.envelopes[-1] if old.envelopes else {}
    kept = {key: value for key, value in old.data.items() if key not in ENVELOPES}
    brief = Brief(data=_with_xbrief_paths(kept | {"xBRIEFInfo": envelope | {"version": "0.8"}}))
    for item in brief.items() if envelope.get("version") == "0.5" else ():
        if "subItems" in item.fields:
            item.fields["items"] = list_of(item.fields.pop("subItems")) + list_of(item.fields.get("items"))
    return brief


def _with_xbrief_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_xbrief_paths(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_xbrief_paths(each) for each in value]
    if isinstance(value, str) and not value.startswith(("http://", "https://")):
        return value.replace(".vbrief.json", ".xbrief.json").replace("vbrief/", "xbrief/")
    return value
