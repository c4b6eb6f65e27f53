"""Directive's JSON Lines logs. xledger appends to a log that nobody else has changed, and otherwise rewrites it."""

from collections.abc import Callable

from xledger.commands.work.changes import Changes
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable


def is_intact(work: Changes, path: str) -> bool:
    found = work.checkout.stat(path)
    return found is not None and found.st_size == work.project.cache.get(f"size:{path}")


def is_lost(work: Changes, path: str) -> bool:
    return bool(work.project.cache.get(f"size:{path}")) and not work.checkout.stat(path)


def add(work: Changes, path: str, line: str, rebuild: Callable[[], None]) -> None:
    """Append a line. If the log has to be rewritten, that is done once, at the end of the command."""
    if is_intact(work, path):
        work.append(path, line.encode())
        write = work.writes[path]
        work.cache_updates[f"size:{path}"] = (write.offset or 0) + len(write.content or b"")
    else:
        work.regenerate.setdefault(path, rebuild)


def read(work: Changes, path: str) -> list[str] | None:
    """The log's lines, with their line ends. None if it is unreadable, or this command has recorded it already."""
    if work.is_vouched_for(path):
        return None
    try:
        *ended, last = exact_json.decode(work.checkout.read(path) or b"").split("\n")
    except Unreadable as cause:
        work.project.warn(f"{path} was not adopted: {cause}.")
        return None
    return [each + "\n" for each in ended] + [last] * bool(last)


def write(work: Changes, path: str, lines: list[str]) -> None:
    content = joined(lines)
    work.generate(path, content or None)
    # A log that lacks its last line end cannot simply be added to.
    work.cache_updates[f"size:{path}"] = len(content) if content.endswith(b"\n") else None


def joined(lines: list[str]) -> bytes:
    """An adopted log may lack its last line end, which then must not run into the next line."""
    return "".join([*(line if line.endswith("\n") else line + "\n" for line in lines[:-1]), *lines[-1:]]).encode()
