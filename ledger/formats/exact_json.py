"""JSON that survives a round trip: key order and every number are kept as written."""

import json
import re
from collections import Counter
from itertools import chain, islice
from json.encoder import encode_basestring
from typing import Any, NoReturn

from xledger.ledger import fast_json
from xledger.ledger.named_tuple import NamedTuple

MAX_DEPTH = 100
MAX_PARTS = 5_000_000
"""Of keys, strings, commas and opening brackets. Parsed, a few megabytes of small values can fill a gigabyte."""
CONFLICT_MARKERS = "it holds git conflict markers"
REPEATED_KEY = "appears twice in one object"

_PART = r""""(?:[^"\\]++|\\.)*+"?|[,{\[]"""

Object = dict[str, Any]


class Unreadable(ValueError):
    """Text that is not what its reader needs. The message gives the cause."""

    def __init__(self, cause: str, path: str | None = None) -> None:
        super().__init__(cause)
        self.path = path


class Number(NamedTuple):
    """A number that is kept as text, because Python would round it or write it differently."""

    spelling: str


def decode(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"line {line}: not UTF-8; save the file as UTF-8") from error


def normal(text: str) -> str:
    """The text without what editors and git change on their own: a BOM and line ends."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def require_few_parts(content: str | bytes) -> None:
    if len(content) > MAX_PARTS:
        parts = re.finditer(_PART, content) if isinstance(content, str) else re.finditer(_PART.encode(), content)
        if next(islice(parts, MAX_PARTS, None), None):
            raise Unreadable(f"it is over the limit of {MAX_PARTS:,} keys and values")


def loads(text: str) -> Any:
    require_few_parts(text)
    too_deep = Unreadable(f"nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        value = _DECODER.decode(normal(text))
    except (json.JSONDecodeError, Unreadable) as error:
        # Conflict markers are the likely cause of any fault, even of one that comes earlier in the text.
        if marker := re.search(r"^<{7,} ", text, re.MULTILINE):
            line = text.count("\n", 0, marker.start()) + 1
            raise Unreadable(f"line {line}, column 1: {CONFLICT_MARKERS}") from error
        if isinstance(error, Unreadable):
            raise
        raise Unreadable(f"line {error.lineno}, column {error.colno}: invalid JSON ({error.msg})") from error
    except RecursionError:
        raise too_deep from None
    if text.count("{") + text.count("[") > MAX_DEPTH and _depth(value) > MAX_DEPTH:
        raise too_deep
    return value


def reloads(text: str) -> Any:
    """As `loads`, but quicker, for text that `loads` has accepted before or that `dumps` wrote."""
    return _TRUSTING_DECODER.decode(text.removeprefix("\ufeff"))


def dumps(value: object) -> str:
    """Directive's layout: two-space indent, non-ASCII as it is, one trailing newline."""
    try:
        return fast_json.dumps(value, _for_orjson, fast_json.OPT_INDENT_2).decode() + "\n"
    except TypeError:
        # orjson refuses half of a surrogate pair, which UTF-8 cannot hold. Python's escape for it is valid JSON.
        return encodable(_dump(value, "\n")) + "\n"


def _for_orjson(value: Any) -> object:
    if isinstance(value, Number):
        return fast_json.Fragment(value.spelling)
    if isinstance(value, tuple):
        return list(value)
    raise TypeError


def encodable(text: str) -> str:
    """The text, with an escape in place of each character that cannot be written as UTF-8."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def copy(value: Any) -> Any:
    """A deep copy of a JSON value. It is several times faster than `copy.deepcopy`."""
    if type(value) is dict:
        return {key: each if type(each) is str else copy(each) for key, each in value.items()}
    return [copy(each) for each in value] if type(value) is list else value


def _dump(value: object, margin: str) -> str:
    inner = margin + "  "
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, Number):
        return value.spelling
    if isinstance(value, dict) and value:
        members = (f"{inner}{encode_basestring(key)}: {_dump(each, inner)}" for key, each in value.items())
        return f"{{{','.join(members)}{margin}}}"
    if isinstance(value, list | tuple) and value:
        return f"[{','.join(inner + _dump(each, inner) for each in value)}{margin}]"
    return json.dumps(value)


def _depth(value: object) -> int:
    depth, level = 0, list[Any]([value])
    while level := [each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)]:
        depth += 1
        level = list(chain.from_iterable(level))
    return depth


def _parse_object(pairs: list[tuple[str, Any]]) -> Object:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Unreadable(f"the key {json.dumps(key)} {REPEATED_KEY}")
    return members


def _parse_integer(spelling: str) -> int | Number:
    return Number(spelling) if len(spelling) > 18 or spelling == "-0" else int(spelling)


def _refuse_constant(spelling: str) -> NoReturn:
    raise Unreadable(f"{spelling} is not a JSON value")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_parse_object, parse_float=Number, parse_int=_parse_integer, parse_constant=_refuse_constant
)
_TRUSTING_DECODER = json.JSONDecoder(parse_float=Number, parse_int=_parse_integer)


def text_of(value: object) -> str:
    """The value if it is a string, else an empty string."""
    return (value if value.isascii() else encodable(value)) if isinstance(value, str) else ""


def object_of(value: object) -> Object:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def texts_of(value: object) -> list[str]:
    return [text for each in value if (text := text_of(each))] if isinstance(value, list) else []
