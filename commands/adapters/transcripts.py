"""Finding and reading the files in which agent hosts keep their sessions."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from xledger.commands.adapters import host_homes

_TAIL_BYTES = 1 << 18
_MAX_LINE_BYTES = 32 << 20


def of_session(host: str, raw_id: str, given: str = "") -> list[str]:
    """The session's transcript, and those of its subagents. `given` is the path that the host named, if it did."""
    if os.sep in raw_id or "/" in raw_id:
        return []
    home, name = escape(host_homes.folder(host)), escape(raw_id)
    usual = {
        "claude": f"{home}/projects/*/{name}.jsonl",
        "codex": f"{home}/sessions/*/*/*/rollout-*-{name}.jsonl",
        "copilot": f"{home}/session-state/{name}/events.jsonl",
    }
    found = [given] if given else glob(usual[host]) if host in usual else []
    if not (found and os.path.isfile(found[0])):
        return []
    if host == "codex":
        return [found[0], *_codex_subagents(found[0], raw_id)]
    beside = f"{escape(os.path.dirname(found[0]))}/{name}"
    return [found[0], *sorted(glob(f"{beside}/**/*.jsonl", recursive=True))]


def lines(path: str) -> Iterator[bytes]:
    with suppress(OSError), open(path, "rb") as file:
        yield from iter(lambda: file.readline(_MAX_LINE_BYTES), b"")


def is_between_turns(codex_transcript: str) -> bool:
    """False too if that cannot be told."""
    with suppress(OSError), open(codex_transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(codex_transcript) - _TAIL_BYTES))
        tail = file.read()
        last = {
            kind: tail.rfind(f'"type":"{kind}"'.encode()) for kind in ("task_started", "task_complete", "turn_aborted")
        }
        return max(last["task_complete"], last["turn_aborted"]) > last["task_started"]
    return False


def _codex_subagents(transcript: str, raw_id: str) -> Iterator[str]:
    """Codex files them by the day, like any session. Each names its parent's session in its first line."""
    day = os.path.dirname(transcript)
    days = glob(os.path.join(escape(day), "..", "..", "..", "[0-9]*", "*", "*"))
    for folder in sorted(each for each in map(os.path.normpath, days) if each >= day):
        for path in sorted(glob(os.path.join(escape(folder), "rollout-*.jsonl"))):
            if path != transcript and f'"session_id":"{raw_id}"'.encode() in next(lines(path), b""):
                yield path
