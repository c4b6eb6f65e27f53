"""Showing that a test can fail: which files are tests, and what their run on the code from before the work proves."""

import re
from collections.abc import Iterable, Sequence

from xledger.ledger.formats.junit import ABSENT, FAILED, PASSED

_TEST_FOLDER = r"(?:tests?|specs?|__tests__|__mocks__|__snapshots__|testdata|fixtures|e2e)/"
_TEST_NAME = r"(?:test[_.-][^/]*|conftest\.py|[^/]*(?:[_.-](?:tests?|spec|cy)|Tests?|IT|Spec)\.\w+)$"
_TEST_FILE = re.compile(rf"(?:^|/)(?:{_TEST_FOLDER}|{_TEST_NAME})")
_COULD_NOT_START = (126, 127, 9009)
"""What a POSIX shell, and that of Windows, exit with if the program is missing or cannot be run."""


def test_files(changed: Iterable[str], named: Iterable[str]) -> tuple[str, ...]:
    """The changed files that test runners take for tests, and those that the caller says are."""
    return tuple(sorted({*filter(_TEST_FILE.search, changed), *named}))


def fault(exit_code: int | None, tests: Sequence[tuple[str, str]], laid_over: Sequence[str]) -> str | None:
    """Why the run on the earlier code does not show that the test can fail. None if it does.

    A named test may be absent there, since a test of code that does not exist yet often fails to load.
    """
    if exit_code is None:
        return "before this work it ran out of time, which is no failure of the test"
    if exit_code in _COULD_NOT_START:
        return f"before this work it could not start (exit {exit_code}): name its script with --test-file"
    if passing := [name for name, result in tests if result == PASSED]:
        return f"{', '.join(passing)} also passed before this work"
    if not laid_over and any(result == ABSENT for _, result in tests):
        return "before this work the test did not run: name its file with --test-file"
    if exit_code == 0 and not any(result == FAILED for _, result in tests):
        return "it also passed before this work, so it does not test it"
    return None
