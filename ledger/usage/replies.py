"""The token counts in each agent host's transcript. No host documents its shape, so any other gives no counts."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import orjson

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import exact, instant
from xledger.ledger.usage.tokens import Tokens

UNKNOWN_MODEL = "unknown"


class Reply(NamedTuple):
    """One answer of a model."""

    id: str
    at: str
    model: str
    tokens: Tokens


def replies(host: str, lines: Iterable[bytes]) -> list[Reply] | None:
    """In order of time. None if the shape is not known, or if any count is damaged.

    Hosts write one reply on several lines as it grows. It has the time of the first, and the counts of the last.
    """
    if host not in _READERS:
        return None
    mark, reader = _READERS[host]
    found: dict[str, Reply] = {}
    try:
        for reply in reader(_objects(line for line in lines if mark in line)):
            found[reply.id] = reply._replace(at=found.get(reply.id, reply).at)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return sorted(found.values(), key=lambda each: each.at) or None


def _objects(lines: Iterable[bytes]) -> Iterator[Object]:
    for line in lines:
        with suppress(orjson.JSONDecodeError):  # a host that is killed leaves half a line
            yield orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))


def _of_claude(lines: Iterable[Object]) -> Iterator[Reply]:
    for line in (each for each in lines if each.get("type") == "assistant"):
        message, usage = line["message"], line["message"]["usage"]
        cached = (usage.get(f"cache_{each}_input_tokens") or 0 for each in ("read", "creation"))
        yield from _reply(line, message["id"], message["model"], usage["input_tokens"], usage["output_tokens"], *cached)


def _of_codex(lines: Iterable[Object]) -> Iterator[Reply]:
    for line in (each for each in lines if each.get("type") == "token_usage_record"):
        record, usage = line["payload"], line["payload"]["usage"]
        read, written = usage["cached_input_tokens"], usage.get("cache_write_input_tokens") or 0
        fresh = usage["input_tokens"] - read - written
        yield from _reply(line, record["response_id"], record["model"], fresh, usage["output_tokens"], read, written)


def _of_copilot(lines: Iterable[Object]) -> Iterator[Reply]:
    for line in (each for each in lines if each.get("type") == "session.usage_record"):
        usage = line["data"]["usage"]
        read, written = (usage.get(f"cache{each}Tokens") or 0 for each in ("Read", "Write"))
        fresh = usage["inputTokens"] - read - written
        yield from _reply(line, line["id"], usage["model"], fresh, usage["outputTokens"], read, written)


def _of_gemini(lines: Iterable[Object]) -> Iterator[Reply]:
    for line in (each for each in lines if each.get("type") == "gemini" and each.get("tokens")):
        usage = line["tokens"]
        read, output = usage.get("cached") or 0, usage["output"] + (usage.get("thoughts") or 0)
        yield from _reply(
            line, line["id"], line["model"], usage["input"] + (usage.get("tool") or 0) - read, output, read, 0
        )


def _reply(line: Object, reply_id: object, model: str, *counts: object) -> Iterator[Reply]:
    """A reply that cost nothing is one that the host made up, as it does for an error."""
    at, numbers = instant(line["timestamp"]), [each for each in counts if type(each) is int and 0 <= each < 2**40]
    if at is None or len(numbers) < len(counts):
        raise ValueError
    # The model's name is the only text that is kept, so it has to look like one.
    name = model if re.fullmatch(r"[\w.:/@\[\]-]{1,100}", model, re.ASCII) else UNKNOWN_MODEL
    if any(numbers):
        yield Reply(str(reply_id), exact(at), name, Tokens(*numbers))


_READERS: dict[str, tuple[bytes, Callable[[Iterable[Object]], Iterator[Reply]]]] = {
    "claude": (b'"assistant"', _of_claude),
    "codex": (b'"token_usage_record"', _of_codex),
    "copilot": (b'"session.usage_record"', _of_copilot),
    "gemini": (b'"tokens"', _of_gemini),
}
"""For each host: what a line must hold to be worth parsing, since a transcript can be huge, and its reader."""
