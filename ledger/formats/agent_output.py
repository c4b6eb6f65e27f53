"""What a headless run of Claude Code or Codex prints: lines of JSON, among others."""

import json
from collections.abc import Iterable
from contextlib import suppress

from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.named_tuple import NamedTuple

_LOOKED_AT = 1 << 16
"""How much of the end of an answer is searched for a report."""


class Output(NamedTuple):
    session: str = ""
    """The host's own id for it."""
    answer: str = ""
    """The agent's last message."""
    is_finished: bool = False


def read(lines: Iterable[bytes]) -> Output:
    found = Output()
    for line in lines:
        with suppress(ValueError, RecursionError):
            found = _after(found, object_of(json.loads(line)))
    return found


def report_in(answer: str, key: str) -> str | None:
    """The last JSON object in the answer that has this key, in a Markdown fence or not."""
    text, start, found = answer[-_LOOKED_AT:], 0, None
    while (start := text.find("{", start)) >= 0:
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError):
            start += 1
        else:
            found, start = text[start:end] if key in value else found, end
    return found


def _after(found: Output, event: Object) -> Output:
    item = object_of(event.get("item"))
    match event.get("type"):
        case "system" | "thread.started" if not found.session:
            return found._replace(session=text_of(event.get("session_id") or event.get("thread_id")))
        case "result":
            return found._replace(answer=text_of(event.get("result")), is_finished=event.get("is_error") is False)
        case "item.completed" if item.get("type") == "agent_message":
            return found._replace(answer=text_of(item.get("text")))
        case "turn.completed" | "turn.failed":
            return found._replace(is_finished=event["type"] == "turn.completed")
    return found
