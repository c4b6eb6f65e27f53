"""The full-text index over table `scope_texts`.

It holds trigrams, so that it finds a part of a word too, and words in scripts that have no spaces. It keeps neither the
text nor positions, so it only narrows a search down, and the text itself decides.

To index many texts takes a third of the time of an import, so those wait for the first search. Until then they have a
negative number in `search_numbers`, and every search reads them.
"""

import json
from collections.abc import Mapping, Sequence
from sqlite3 import Connection

from xledger.ledger.errors import BadUsage
from xledger.ledger.named_tuple import NamedTuple

_CREATE = """
    CREATE VIRTUAL TABLE search USING fts5(
        folded, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1'
    )
"""
_ADD_WAITING = "INSERT INTO search_numbers SELECT min(0, coalesce(min(number), 0)) - 1, ? FROM search_numbers"
_FEW = 100
_MAX_WORDS, _MAX_TRIGRAMS = 100, 40
_MANY_HITS = 1000
"""With this many, it is quicker to go through the scopes in the wanted order, since a list seldom needs them all."""


class Condition(NamedTuple):
    sql: str
    values: Sequence[str]
    is_narrow: bool
    """Whether the index has left only a few scopes to look at."""


def fold_text(text: str) -> str:
    """Text as searches compare it: without case, and with accents composed."""
    if text.isascii():
        return text.lower()
    import unicodedata

    return unicodedata.normalize("NFC", text.casefold())


def note_changes(db: Connection, texts: Mapping[str, object]) -> list[str]:
    """Call this before the scopes' rows are replaced. A text is None if it goes. Returns those whose text differs."""
    query = """
        SELECT stream, folded, number FROM main.scope_texts LEFT JOIN search_numbers USING (stream)
        WHERE stream IN (SELECT value FROM json_each(?))
    """
    stored = {name: (old, number) for name, old, number in db.execute(query, (json.dumps(list(texts)),))}
    changed = [name for name, text in texts.items() if text != stored.get(name, [None])[0]]
    for old, number in (stored[name] for name in changed if name in stored):
        if number and number > 0:
            db.execute("INSERT INTO search (search, rowid, folded) VALUES ('delete', ?, ?)", (number, old))
    db.executemany("DELETE FROM search_numbers WHERE stream = ?", ((name,) for name in changed))
    db.executemany(_ADD_WAITING, ((name,) for name in changed if texts[name] is not None))
    return changed


def is_behind(db: Connection) -> bool:
    return bool(_waiting(db, 1))


def catch_up(db: Connection, *, if_few: bool = False) -> None:
    """Index the texts that are waiting."""
    if (waiting := len(_waiting(db, _FEW + 1))) and not (if_few and waiting > _FEW):
        [(last,)] = db.execute("SELECT max(0, max(number)) FROM search_numbers")
        db.execute("UPDATE search_numbers SET number = ? - number WHERE number < 0", (last,))
        texts = "SELECT number, folded FROM search_numbers JOIN main.scope_texts USING (stream) WHERE number > ?"
        db.execute(f"INSERT INTO search (rowid, folded) {texts} ORDER BY number", (last,))


def rebuild(db: Connection) -> None:
    """Start the index afresh. A redaction needs that too, since the index only marks what is deleted from it."""
    db.execute("DROP TABLE IF EXISTS search")
    db.execute(_CREATE)
    db.execute("DELETE FROM search_numbers")
    db.execute("INSERT INTO search_numbers SELECT -row_number() OVER (), stream FROM main.scope_texts")
    catch_up(db, if_few=True)


def _waiting(db: Connection, limit: int) -> list[str]:
    return [name for (name,) in db.execute("SELECT stream FROM search_numbers WHERE number < 0 LIMIT ?", (limit,))]


def condition(db: Connection, text: str) -> Condition:
    """It is true of a row of `scopes` whose text has all of the words, in any order."""
    words = list(dict.fromkeys(fold_text(text).replace("\0", " ").split()))
    if len(words) > _MAX_WORDS:
        raise BadUsage("bad-usage", f"A search takes at most {_MAX_WORDS} words.", "Give fewer.")
    has_all = " AND ".join(["instr(folded, ?)"] * len(words)) or "true"
    exact = f"EXISTS (SELECT 1 FROM scope_texts t WHERE t.stream = scopes.stream AND {has_all})"
    trigrams = list(dict.fromkeys(word[at : at + 3] for word in words for at in range(len(word) - 2)))
    if not trigrams:
        return Condition(exact, words, is_narrow=False)
    query = " ".join('"{}"'.format(each.replace('"', '""')) for each in trigrams[:_MAX_TRIGRAMS])
    indexed = "SELECT stream FROM search(?) JOIN search_numbers ON number = search.rowid LIMIT ?"
    hits = [name for (name,) in db.execute(indexed, (query, _MANY_HITS))] + _waiting(db, _MANY_HITS)
    if len(hits) >= _MANY_HITS:
        return Condition(exact, words, is_narrow=False)
    if db.execute("SELECT 1 FROM sqlite_temp_master WHERE name = 'viewed'").fetchone():
        hits += (name for (name,) in db.execute("SELECT stream FROM viewed"))  # the index does not know these rows
    among = "scopes.stream IN (SELECT value FROM json_each(?))"
    return Condition(f"{among} AND {exact}", [json.dumps(hits), *words], is_narrow=True)
