"""The read tables of scopes, and the queries on them."""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from xledger.ledger.formats import exact_json, issues
from xledger.ledger.formats.exact_json import text_of, texts_of
from xledger.ledger.formats.paths import FOLDERS, stem_of
from xledger.ledger.formats.xbrief import PLAN_LINKS, Brief, fingerprint
from xledger.ledger.scope.events import NameRetired, Promoted
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import EPOCH, exact, instant
from xledger.projections.read import endings, flow, roadmap_entry
from xledger.projections.tables import Rows


class Listed(NamedTuple):
    name: str
    path: str
    folder: str
    status: str
    title: str
    id: str | None
    rank: int | None


class Card(NamedTuple):
    name: str
    status: str
    title: str
    updated: str
    session: str | None


def rows(stream: Stream[Scope]) -> Rows:
    scope = stream.state
    if scope is None:
        is_renamed = any(stream.events[head].type == NameRetired.TYPE for head in stream.heads)
        return _rows_of_history(stream) if is_renamed else {}
    brief = scope.brief
    stamped_at = exact(brief.stamped_at() or instant(scope.name[:10]) or EPOCH)
    listed = (scope.place.path, scope.folder, scope.status, brief.title, text_of(brief.plan.get("id")) or None)
    links = [(link.kind, link.target) for link in brief.links()]
    links += [("dependency", stem_of(each)) for each in brief.dependencies]
    links += [("former", name) for name in scope.former_names]
    links += [("retired", scope.name)] * any(each.type == NameRetired.TYPE for each in stream.events.values())
    links += (
        [(kind, str(ref)) for kind in ("issue", "pr") for ref in issues.origins(brief, kind)]
        if brief.references
        else []
    )
    references = [each for each in brief.references if each.get("type") not in PLAN_LINKS]
    return {
        "scopes": [(*listed, brief.rank, stamped_at, fingerprint(brief.text), bool(scope.conflicts))],
        "scope_texts": [(_search_text(scope.name, brief),)],
        "scope_references": [(exact_json.dumps(references),)] if references else [],
        "scope_tags": [(tag,) for tag in dict.fromkeys(map(fold_text, texts_of(brief.plan.get("tags"))))],
        "scope_links": list(dict.fromkeys(links)),
        "roadmap_entries": roadmap_entry.rows(scope),
        "endings": endings.rows(stream),
        "unproven_scopes": [()] * bool(scope.unproven and scope.status == "completed"),
        "running_scopes": [(*(scope.holder or (None,) * 3), json.dumps(brief.fence))] * (scope.status == "running"),
        **_rows_of_history(stream),
    }


def _rows_of_history(stream: Stream[Scope]) -> Rows:
    forced = [("forced", event.at, "", None) for event in stream if _was_forced(stream, event)]
    return {"transitions": flow.rows(stream), "costs": [*forced]}


def _was_forced(stream: Stream[Scope], event: Event) -> bool:
    payload = stream.subject.payload(event) if event.type == Promoted.TYPE else None
    return isinstance(payload, Promoted) and payload.wip_cap_override is not None


def fold_text(text: str) -> str:
    """Text as searches compare it: without case, and with accents composed."""
    if text.isascii():
        return text.lower()
    import unicodedata

    return unicodedata.normalize("NFC", text.casefold())


def _search_text(name: str, brief: Brief) -> str:
    of_items = [text for item in brief.items() for text in (item.title, *item.narrative.values())]
    own = [name, text_of(brief.plan.get("id")), brief.title, *brief.narratives.values()]
    return fold_text("\n".join(own + of_items))


def listed(
    db: Connection,
    *,
    folders: Sequence[str] = (),
    statuses: Sequence[str] = (),
    tags: Sequence[str] = (),
    text: str | None = None,
    limit: int | None = None,
) -> list[Listed]:
    """Scopes in any of the folders and statuses, with all of the tags: by folder, then rank, then name."""
    conditions = ["folder = ?"] + ["stream IN (SELECT stream FROM scope_tags WHERE tag = ?)"] * len(tags)
    values = [*map(fold_text, tags)]
    if statuses:
        conditions.append(f"status IN ({', '.join('?' * len(statuses))})")
        values += statuses
    if text:
        conditions.append("instr((SELECT folded FROM scope_texts t WHERE t.stream = scopes.stream), ?)")
        values.append(fold_text(text))
    query = f"""
        SELECT stream, path, folder, status, title, plan_id, rank FROM scopes WHERE {" AND ".join(conditions)}
        ORDER BY rank IS NULL, rank, stream LIMIT ?
    """
    found: list[Listed] = []
    for folder in FOLDERS:
        room = -1 if limit is None else limit - len(found)
        if room and folder in (folders or FOLDERS):
            found += map(Listed._make, db.execute(query, (folder, *values, room)))
    return found


def cards(db: Connection, folder: str, limit: int) -> list[Card]:
    """One column of the board: open work by rank, and ended work newest first."""
    order = "stamped_at DESC" if folder in ("completed", "cancelled") else "rank IS NULL, rank"
    query = f"""
        SELECT stream, status, title, stamped_at, session FROM scopes LEFT JOIN running_scopes USING (stream)
        WHERE folder = ? ORDER BY {order}, stream LIMIT ?
    """
    return list(map(Card._make, db.execute(query, (folder, limit))))


def folder_totals(db: Connection) -> dict[str, int]:
    return dict.fromkeys(FOLDERS, 0) | dict(db.execute("SELECT folder, count(*) FROM scopes GROUP BY folder"))


def count_in(db: Connection, folder: str) -> int:
    return int(db.execute("SELECT count(*) FROM scopes WHERE folder = ?", (folder,)).fetchone()[0])


def folder_of(db: Connection, name: str) -> str | None:
    row = db.execute("SELECT folder FROM scopes WHERE stream = ?", (name,)).fetchone()
    return str(row[0]) if row else None


def with_plan_id(db: Connection, plan_id: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT stream FROM scopes WHERE plan_id = ?", (plan_id,))]


def with_issue(db: Connection, repo: str | None, number: int) -> list[str]:
    """The scopes that refer to an issue.

    A brief that gives only the number matches any repository. If `repo` is None, only the numbers are compared.
    """
    query = "SELECT DISTINCT stream FROM scope_links WHERE kind = 'issue' AND target "
    if repo:
        return sorted(name for (name,) in db.execute(f"{query} IN (?, ?)", (f"{repo}#{number}", f"#{number}")))
    return sorted(name for (name,) in db.execute(f"{query} GLOB ?", (f"*#{number}",)))


def with_part(db: Connection, part: str) -> list[str]:
    query = "SELECT stream FROM scopes WHERE instr(lower(stream), lower(?))"
    return [name for (name,) in db.execute(query, (part,))]


def now_named(db: Connection, name: str) -> str:
    """The name of the scope that once had this one. Any other name is given back as it is."""
    [(found,)] = db.execute("SELECT min(stream) FROM scope_links WHERE target = ? AND kind = 'former'", (name,))
    return str(found) if found and not folder_of(db, name) else name


def former_names(db: Connection, names: Iterable[str]) -> list[str]:
    query = "SELECT target FROM scope_links WHERE kind = 'former' AND stream IN (SELECT value FROM json_each(?))"
    return [name for (name,) in db.execute(query, (json.dumps(list(names)),))]


def renamed(db: Connection) -> list[str]:
    """The scopes that have had another name, and those that a merge has brought back under a name that was given up."""
    query = "SELECT DISTINCT stream FROM scope_links WHERE kind IN ('former', 'retired')"
    return [name for (name,) in db.execute(query)]


def linking_to(db: Connection, name: str, *, with_dependents: bool = False) -> list[str]:
    """The scopes that link to this one by its path, as their parent or their child."""
    query = "SELECT DISTINCT stream FROM scope_links WHERE target = ? AND kind IN ('parent', 'child', ?)"
    return [source for (source,) in db.execute(query, (name, "dependency" if with_dependents else None))]


def unproven(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT stream FROM unproven_scopes")]


def recorded_files(db: Connection, folder: str | None = None) -> dict[str, tuple[str, str]]:
    """The stream and fingerprint at each path in one folder, or in the whole project."""
    query = "SELECT path, stream, digest FROM scopes"
    if folder is None:
        found = db.execute(f"{query} UNION ALL SELECT path, stream, digest FROM documents")
    else:
        found = db.execute(f"{query} WHERE folder = ?", (folder,))
    return {path: (stream, digest) for path, stream, digest in found}


def conflicted(db: Connection) -> list[str]:
    query = "SELECT stream FROM scopes WHERE conflicted UNION SELECT stream FROM documents WHERE conflicted"
    return [name for (name,) in db.execute(query)]


def layout(db: Connection) -> str | None:
    """`xbrief` or `vbrief`: the directory that holds the project definition or, without one, the first scope."""
    for table in ("documents", "scopes"):
        if row := db.execute(f"SELECT path FROM {table} ORDER BY stream LIMIT 1").fetchone():
            return str(row[0]).partition("/")[0]
    return None
