"""The full-text index over table `scope_texts`.

It holds trigrams, so that it finds a part of a word too, and words in scripts that have no spaces. It keeps neither the
text nor positions, so it only narrows a search down, and the text itself decides.
"""

from collections.abc import Sequence
from sqlite3 import Connection

_CREATE = """
    CREATE VIRTUAL TABLE search USING fts5(
        folded, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1'
    )
"""
_MAX_TRIGRAMS = 40


def fold_text(text: str) -> str:
    """Text as searches compare it: without case, and with accents composed."""
    if text.isascii():
        return text.lower()
    import unicodedata

    return unicodedata.normalize("NFC", text.casefold())


def update(db: Connection, name: str, text: object) -> bool:
    """Call this before the scope's row is replaced. `text` is None if it goes. Returns whether the text differs."""
    [old] = db.execute("SELECT folded FROM main.scope_texts WHERE stream = ?", (name,)).fetchone() or [None]
    if old == text:
        return False
    for (number,) in db.execute("SELECT number FROM search_numbers WHERE stream = ?", (name,)).fetchall():
        db.execute("INSERT INTO search (search, rowid, folded) VALUES ('delete', ?, ?)", (number, old))
        db.execute("DELETE FROM search_numbers WHERE number = ?", (number,))
    if text is not None:
        number = db.execute("INSERT INTO search_numbers (stream) VALUES (?)", (name,)).lastrowid
        db.execute("INSERT INTO search (rowid, folded) VALUES (?, ?)", (number, text))
    return True


def rebuild(db: Connection) -> None:
    """Make the index afresh. A redaction needs that too, since the index only marks what is deleted from it."""
    db.execute("DROP TABLE IF EXISTS search")
    db.execute(_CREATE)
    db.execute("DELETE FROM search_numbers")
    db.execute("INSERT INTO search_numbers (stream) SELECT stream FROM main.scope_texts")
    texts = "SELECT number, folded FROM search_numbers JOIN main.scope_texts USING (stream) ORDER BY number"
    db.execute(f"INSERT INTO search (rowid, folded) {texts}")


def condition(db: Connection, text: str) -> tuple[str, Sequence[str]]:
    """SQL, and its values, that is true of a row of `scopes` whose text has all of the words, in any order."""
    words = list(dict.fromkeys(fold_text(text).replace("\0", " ").split()))
    has_all = " AND ".join(["instr(folded, ?)"] * len(words)) or "true"
    exact = f"EXISTS (SELECT 1 FROM scope_texts t WHERE t.stream = scopes.stream AND {has_all})"
    trigrams = list(dict.fromkeys(word[at : at + 3] for word in words for at in range(len(word) - 2)))
    if not trigrams:
        return exact, words
    query = " ".join('"{}"'.format(each.replace('"', '""')) for each in trigrams[:_MAX_TRIGRAMS])
    hits = "SELECT stream FROM search(?) JOIN search_numbers ON number = search.rowid"
    if db.execute("SELECT 1 FROM sqlite_temp_master WHERE name = 'viewed'").fetchone():
        hits += " UNION SELECT stream FROM viewed"  # the index does not know the rows that are laid over the tables
    return f"scopes.stream IN ({hits}) AND {exact}", [query, *words]
