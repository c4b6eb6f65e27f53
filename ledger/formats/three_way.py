"""Merging two versions of a JSON value that share a base, field by field."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from xledger.ledger.formats.paths import stem_of

Path = tuple[str, ...]

_ABSENT: Any = object()


class Merge:
    """One merge, whose result is `value`. Where the sides conflict, ours wins and the path is added to `conflicts`.

    If `whole(path)` is true, the value there is not merged field by field, and no conflict is noted: the side
    with the higher `rank(base, value)` wins, or else ours.
    With `yielding`, theirs wins the conflicts.
    """

    def __init__(
        self,
        base: Any,
        ours: Any,
        theirs: Any,
        whole: Callable[[Path], bool],
        *,
        yielding: bool = False,
        rank: Callable[[Any, Any], Any] = lambda base, value: 0,
    ) -> None:
        self._rank = rank
        self._yielding = yielding
        self.conflicts: list[str] = []
        self._whole = whole
        self.value = self._merge(base, ours, theirs, ())

    def _merge(self, base: Any, ours: Any, theirs: Any, path: Path) -> Any:
        if theirs in (ours, base):
            return ours
        if ours == base:
            return theirs
        if self._whole(path):
            return max(ours, theirs, key=lambda value: self._rank(base, value))
        if isinstance(ours, dict) and isinstance(theirs, dict):
            return self._merge_members(base if isinstance(base, dict) else {}, ours, theirs, path)
        if isinstance(ours, list) and isinstance(theirs, list):
            keyed = _keyed(base if isinstance(base, list) else [], {})
            return list(self._merge_members(keyed, _keyed(ours, keyed), _keyed(theirs, keyed), path).values())
        self.conflicts.append(".".join(path))
        return theirs if self._yielding else ours

    def _merge_members(self, base: dict[Any, Any], ours: dict[Any, Any], theirs: dict[Any, Any], path: Path) -> Any:
        # Our order of the keys is used, unless only their side changed the order.
        we_reordered = [key for key in ours if key in base] != [key for key in base if key in ours]
        they_kept_order = [key for key in theirs if key in base] == [key for key in base if key in theirs]
        merged = {}
        for key in ours | theirs if we_reordered or they_kept_order else theirs | ours:
            old, our, their = (side.get(key, _ABSENT) for side in (base, ours, theirs))
            step = key if isinstance(key, str) else f"[{key[0]}]"
            if (value := self._merge(old, our, their, (*path, step))) is not _ABSENT:
                merged[key] = value
        return merged


def merge_lines(base: str, ours: str, theirs: str) -> str:
    """The text with both sides' changes. Where they change the same lines, ours wins."""
    from difflib import SequenceMatcher

    def hunks(side: list[str]) -> Iterator[tuple[int, int, list[str]]]:
        old, new = ([line.strip("\ufeff\r\n") for line in each] for each in (lines, side))
        for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            if tag == "replace" and end - start == last - first:  # one hunk a line, so that nearby ticks can merge
                yield from ((start + n, start + n + 1, [side[first + n]]) for n in range(end - start))
            elif tag != "equal":
                yield start, end, side[first:last]

    if base in (ours, theirs):
        return theirs if base == ours else ours
    lines, own, others = (text.splitlines(keepends=True) for text in (base, ours, theirs))
    changes = list(hunks(own))
    changes += [
        hunk
        for hunk in hunks(others)
        if not any(hunk == each or (hunk[0] < each[1] and each[0] < hunk[1]) for each in changes)
    ]
    for start, end, new in sorted(changes, key=lambda hunk: hunk[:2], reverse=True):
        lines[start:end] = new
    return "".join(lines)


def leaves(value: object, path: Path = ()) -> Iterator[tuple[Path, object]]:
    """Every value that is not an object or a list, at any depth, with its path."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, str(key)))
    else:
        yield path, value


def _keyed(elements: list[Any], base: dict[Hashable, Any]) -> dict[Hashable, Any]:
    """Turn a list into a dict keyed by what identifies each element, so that an insertion changes no other key."""
    seen = Counter[str]()
    keys: list[Hashable] = []
    for identity in map(_identity, elements):
        seen[identity] += 1
        keys.append((identity, seen[identity]))
    # A new element with no id, in the position of one that has gone, is taken to be that element reworded.
    # A link that is renamed while another is dropped shifts its position, so it must not be taken for that other.
    present = set(keys)
    for index, (key, old) in enumerate(zip(keys, base, strict=False)):
        element = elements[index]
        is_known = isinstance(element, dict) and ("id" in element or (_is_link(element) and len(keys) < len(base)))
        if key not in base and old not in present and not is_known:
            keys[index] = old
    return dict(zip(keys, elements, strict=True))


def _identity(element: object) -> str:
    if isinstance(element, dict):
        if _is_link(element):
            return stem_of(element["uri"])
        for key in ("id", "uri", "url", "title"):
            if key in element:
                return str(element[key])
    return str(element)


def _is_link(element: dict[str, Any]) -> bool:
    return isinstance(element.get("uri"), str) and element["uri"].endswith("brief.json")
