"""Whether what a user typed is made of whole words of a scope's name."""

import re

_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])"


def words_of(text: str) -> list[str]:
    import unicodedata

    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", "".join(each for each in letters if not unicodedata.combining(each)))


def with_words(typed: str, names: list[str]) -> list[str]:
    """The names that have the words side by side or, if there are none, those that have them in any order.

    The date that starts a name counts only if it was typed whole, so that `12` never means December.
    """
    wanted = words_of(typed)
    is_dated = re.match(_DATE, typed) is not None
    found = {name: words_of(name if is_dated else re.sub(f"^{_DATE}", "", name)) for name in names}
    in_a_row = [name for name, words in found.items() if f" {' '.join(wanted)} " in f" {' '.join(words)} "]
    in_any_order = [name for name, words in found.items() if set(wanted) <= set(words) and not is_dated]
    return (in_a_row or in_any_order) if wanted else []
