"""The read tables of scopes, and the queries on them."""

import json
from collections.abc import Collection, Iterable
from sqlite3 import Connection

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import text_of, texts_of
from xledger.ledger.formats.paths import FOLDERS, stem_of
from xledger.ledger.formats.xbrief import PLAN_LINKS, Brief, fingerprint
from xledger.ledger.scope import events, planning
from xledger.ledger.scope.events import NameRetired, Promoted
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.transitions import why_blocked
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import EPOCH, exact, instant
from xledger.projections.read import endings, flow, roadmap_entry
from xledger.projections.read.periods import Period, periods
from xledger.projections.search import fold_text
from xledger.projections.tables import Row, Rows

_SIGNS_OF_WORK = (events.Claimed.TYPE, events.EvidenceRecorded.TYPE, events.EvidenceWaived.TYPE)
_MAY_COST = (Promoted.TYPE, events.Requeued.TYPE)


def rows(stream: Stream[Scope]) -> Rows:
    scope, spells = stream.state, periods(stream)
    if scope is None:
        is_renamed = any(stream.events[head].type == NameRetired.TYPE for head in stream.heads)
        return _rows_of_history(stream, spells) if is_renamed else {}
    brief = scope.brief
    tags = texts_of(brief.plan.get("tags"))
    links = [(link.kind, link.target) for link in brief.links()]
    links += [("dependency", stem_of(each)) for each in brief.dependencies]
    links += [("former", name) for name in scope.former_names]
    links += [("shared", scope.shared_name)] if scope.shared_name else []
    links += [("retired", scope.name)] * any(each.type == NameRetired.TYPE for each in stream.events.values())
    if every_reference := brief.references:
        from xledger.ledger.formats import issues

        links += [(kind, str(ref)) for kind in ("issue", "pr") for ref in issues.among(every_reference, kind)]
    references = [each for each in every_reference if each.get("type") not in PLAN_LINKS]
    return {
        "scopes": [_scope_row(stream, scope, spells[-1].start)],
        "scope_texts": [(_search_text(scope.name, brief, tags),)],
        "scope_references": [(exact_json.dumps(references),)] if references else [],
        "scope_tags": [(tag,) for tag in dict.fromkeys(map(fold_text, tags))],
        "scope_links": list(dict.fromkeys(links)),
        "roadmap_entries": roadmap_entry.rows(scope),
        "endings": endings.rows(stream),
        "unproven_scopes": [()] * bool(scope.unproven and scope.status == "completed"),
        "running_scopes": [(*(scope.holder or (None,) * 3), json.dumps(brief.fence))]
        if scope.status == "running"
        else [],
        **_rows_of_history(stream, spells),
    }


def _scope_row(stream: Stream[Scope], scope: Scope, since: str) -> Row:
    """`since` is when it got its status. `worked_at` is the last sign of work, which an edit is not."""
    brief, name = scope.brief, scope.name
    stamped_at = exact(brief.stamped_at() or instant(name[:10]) or EPOCH)
    priority, rank = planning.priority_of(brief), brief.rank
    worked_at = changed_at = since
    for event in stream.events.values():
        if event.at > worked_at and event.type in _SIGNS_OF_WORK:
            worked_at = event.at
        if event.at > changed_at and event.type != events.Relinked.TYPE:
            changed_at = event.at
    return (
        *(scope.place.path, scope.folder, scope.status, brief.title, text_of(brief.plan.get("id")) or None),
        *(rank, stamped_at, fingerprint(brief.text), bool(scope.conflicts)),
        *(planning.short_id(scope.first_name), scope.first_name, planning.queue_key(name, priority, rank)),
        *(priority, planning.assignee_of(brief), planning.due_of(brief), since, worked_at, changed_at),
        *(scope.holder if scope.holder and scope.folder == "active" else (None,) * 3),
        why_blocked(stream) if scope.status == "blocked" else None,
    )


def _rows_of_history(stream: Stream[Scope], spells: list[Period]) -> Rows:
    may_cost = (event for event in stream.events.values() if event.type in _MAY_COST)
    costs = [(kind, event.at, "", None) for event in may_cost if (kind := _cost_of(stream, event))]
    return {"transitions": flow.rows(stream), "periods": [*spells], "costs": [*costs]}


def _cost_of(stream: Stream[Scope], event: Event) -> str | None:
    match stream.as_folded(event):
        case Promoted(wip_cap_override=dict()):
            return "forced"
        case events.Requeued(is_steal=True):
            return "steal"
    return None


def _search_text(name: str, brief: Brief, tags: list[str]) -> str:
    texts = [name, text_of(brief.plan.get("id")), brief.title, *brief.narratives.values(), *tags]
    for item in brief.items():
        texts += [item.title, *item.narrative.values()] if "narrative" in item.fields else [item.title]
    return fold_text("\n".join(texts))


def in_folders(db: Connection, folders: Iterable[str] = FOLDERS) -> list[str]:
    """The names of the scopes, by folder and then in the order of the queue."""
    query = "SELECT stream FROM scopes WHERE folder = ? ORDER BY queue_key"
    return [name for folder in folders for (name,) in db.execute(query, (folder,))]


def folder_totals(db: Connection) -> dict[str, int]:
    return dict.fromkeys(FOLDERS, 0) | dict(db.execute("SELECT folder, count(*) FROM scopes GROUP BY folder"))


def tags(db: Connection) -> list[str]:
    return [tag for (tag,) in db.execute("SELECT DISTINCT tag FROM scope_tags ORDER BY tag")]


def tags_of(db: Connection, names: Iterable[str]) -> dict[str, list[str]]:
    query = "SELECT stream, tag FROM scope_tags WHERE stream IN (SELECT value FROM json_each(?)) ORDER BY tag"
    found: dict[str, list[str]] = {}
    for name, tag in db.execute(query, (json.dumps(list(names)),)):
        found.setdefault(name, []).append(tag)
    return found


def search_text(db: Connection, name: str) -> str:
    return str(db.execute("SELECT folded FROM scope_texts WHERE stream = ?", (name,)).fetchone()[0])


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


def with_short_id(db: Connection, short_id: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT stream FROM scopes WHERE short_id = ?", (short_id.lower(),))]


def with_title(db: Connection, title: str, folders: Collection[str] = FOLDERS) -> list[str]:
    found = db.execute("SELECT stream, folder FROM scopes WHERE title = ? COLLATE NOCASE", (title,))
    return sorted(name for name, folder in found if folder in folders)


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
    """The scopes that have had another name or shared one, and those that a merge has brought back under an old one."""
    query = "SELECT DISTINCT stream FROM scope_links WHERE kind IN ('former', 'retired', 'shared')"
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
    query = "SELECT stream FROM scopes WHERE conflicted = 1 UNION SELECT stream FROM documents WHERE conflicted"
    return [name for (name,) in db.execute(query)]


def layout(db: Connection) -> str | None:
    """`xbrief` or `vbrief`: the directory that holds the project definition or, without one, the first scope."""
    for table in ("documents", "scopes"):
        if row := db.execute(f"SELECT path FROM {table} ORDER BY stream LIMIT 1").fetchone():
            return str(row[0]).partition("/")[0]
    return None
