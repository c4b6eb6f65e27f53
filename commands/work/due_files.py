"""A checkout as it will be once the outbox is done, for a reader that finds a command committed but not yet written."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.work.outbox import Write
from xledger.ledger.formats.exact_json import Unreadable


def laid_over(checkout: Checkout, writes: Iterable[Write]) -> Checkout:
    view = _WithDueFiles(*checkout)
    view.due = {}
    for write in writes:
        with suppress(Unreadable):
            present = view.read(write.path)
            if write.offset is not None:
                view.due[write.path] = (present or b"")[: write.offset] + (write.content or b"")
            elif write.may_replace(present):
                view.due[write.path] = write.content
    return view


class _WithDueFiles(Checkout):
    due: dict[str, bytes | None]

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        return self.due[path] if path in self.due else super().read(path, limit)

    def has(self, path: str) -> bool:
        return self.due[path] is not None if path in self.due else super().has(path)

    def stat(self, path: str) -> os.stat_result | None:
        """A due file counts as changed just now, so that nothing cached about it is believed."""
        if path not in self.due:
            return super().stat(path) or (_made_now(stat.S_IFDIR, 0) if any(self._due_under(path)) else None)
        content = self.due[path]
        return None if content is None else _made_now(stat.S_IFREG, len(content))

    def names(self, folder: str) -> list[str]:
        due = (path.removeprefix(f"{folder}/").partition("/")[0] for path in self._due_under(folder))
        kept = (name for name in super().names(folder) if f"{folder}/{name}" not in self.due)
        return list({*kept, *due})

    def walk(self, folder: str) -> Iterator[str]:
        yield from (path for path in super().walk(folder) if path not in self.due)
        yield from (path for path in self._due_under(folder) if "/." not in path.removeprefix(folder))

    def _due_under(self, folder: str) -> Iterator[str]:
        return (path for path, content in self.due.items() if content is not None and path.startswith(f"{folder}/"))


def _made_now(kind: int, size: int) -> os.stat_result:
    now = time.time_ns()
    times = dict.fromkeys(("st_atime_ns", "st_mtime_ns", "st_ctime_ns"), now)
    return os.stat_result((kind, 0, 0, 1, 0, 0, size, *[now // 1_000_000_000] * 3), times)
