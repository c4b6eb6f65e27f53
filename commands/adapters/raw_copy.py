"""Copying a database's files without asking SQLite, which is the only way while another process has it locked."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

# A process that closes a file loses all its POSIX locks on it, those of its other threads included. So another
# process does the copying.
_COPY = """
import contextlib, shutil, sys
for ending in ("", "-wal", "-journal"):
    with contextlib.suppress(FileNotFoundError):
        shutil.copyfile(sys.argv[1] + ending, sys.argv[2] + ending)
"""


@contextmanager
def of_database(path: str) -> Iterator[str]:
    """The path of a copy, which lasts for the block. It is sound only if the files did not change meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, "ledger.db")
        done = subprocess.run([sys.executable, "-ISc", _COPY, path, copy], input=b"", capture_output=True)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise OSError(f"The ledger {path} is locked, and could not be copied: {cause}")
        yield copy
