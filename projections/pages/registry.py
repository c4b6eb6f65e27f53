"""The registry of scopes in the project definition."""

import re
from sqlite3 import Connection

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.creation import new_brief
from xledger.ledger.times import timestamp

_NARRATIVES = ("Overview", "tech stack", "Architecture", "RisksAndUnknowns", "Configuration")


def blank_definition(layout: str) -> Brief:
    narratives = dict.fromkeys(_NARRATIVES, "")
    plan = {"title": "PROJECT-DEFINITION", "status": "running", "narratives": narratives, "items": []}
    return new_brief(layout, plan)


def entries(db: Connection, unreadable: dict[str, str]) -> list[Object]:
    """One entry for each scope, and for each file in `unreadable`, which says for each path why it cannot be read."""
    found = {}
    query = "SELECT stream, path, status, title, json FROM scopes LEFT JOIN scope_references USING (stream)"
    for name, path, status, title, references in db.execute(query):
        metadata = {"references": exact_json.loads(references)} if references else {}
        found[name] = _entry(path, title or name, status, metadata)
    for path, cause in unreadable.items():
        entry = _entry(path, f"[unreadable] {path.rpartition('/')[2]}", "draft", {"error": cause})
        found.setdefault(entry["id"], entry)
    return sorted(found.values(), key=_order)


def refreshed(definition: Brief, items: list[Object], at: str) -> Brief | None:
    """The definition with these entries as its registry, or None if that would change nothing."""
    brief = definition.draft()
    brief.plan["items"] = items
    flags = _staleness_flags(brief, items)
    if items == definition.plan.get("items") and flags == definition.metadata.get("staleness_flags", []):
        return None
    brief.plan["metadata"] = brief.metadata | {"staleness_flags": flags}
    for envelope in brief.envelopes:
        envelope["updated"] = timestamp(at)
    return brief


def _entry(path: str, title: str, status: str, more_metadata: Object) -> Object:
    _, folder, file_name = path.split("/")
    metadata = {"source_path": f"{folder}/{file_name}", "lifecycle_folder": folder, **more_metadata}
    return {"id": file_name.rsplit(".", 2)[0], "title": title, "status": status, "metadata": metadata}


def _order(entry: Object) -> tuple[int, str]:
    return FOLDERS.index(entry["metadata"]["lifecycle_folder"]), entry["metadata"]["source_path"]


def _staleness_flags(definition: Brief, items: list[Object]) -> list[str]:
    """A hint for each completed scope whose title shares a word with the name of a narrative."""
    completed = [(item["title"], _words(item["title"])) for item in items if item["status"] == "completed"]
    flags = set()
    for key in definition.narratives:
        topics = _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key))
        for title, words in completed:
            if shared := ", ".join(sorted(topics & words)):
                flags.add(f"Narrative '{key}' may be stale: completed scope '{title}' shares topics ({shared})")
    return sorted(flags)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))
