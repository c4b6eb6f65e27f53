"""Whether what a user typed is made of whole words of a scope's name."""

import re

_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])"


def words_of(text: str) -> list[str]:
    import unicodedata

    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(each for each in letters if not unicodedata.combining(each)))


def with_words(typed: str, names: list[str], *, loosely: bool) -> list[str]:
    """The names that have the words side by side or else in that order. Asked `loosely`, any order will do too.

    The date that starts a name counts only if it was typed whole, so that `12` never means December.
    """
    wanted = words_of(typed)
    # A name has lost its title's symbols, so `C#` would otherwise mean `C++` too.
    if not wanted or not (loosely or re.fullmatch(r"[\w\s.,:'/-]+", typed)):
        return []
    is_dated = re.match(_DATE, typed) is not None
    found = {name: words_of(name if is_dated else re.sub(f"^{_DATE}", "", name)) for name in names}
    if (
        in_a_row := [name for name, words in found.items() if f" {' '.join(wanted)} " in f" {' '.join(words)} "]
    ) or is_dated:
        return in_a_row
    in_order = [name for name, words in found.items() if _is_in_order(wanted, words)]
    return in_order or [name for name, words in found.items() if loosely and set(wanted) <= set(words)]


def _is_in_order(wanted: list[str], words: list[str]) -> bool:
    rest = iter(words)
    return all(word in rest for word in wanted)
