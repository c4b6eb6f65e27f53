"""Finding the JUnit reports that one run wrote, and what they say about the tests that were named."""

import glob
import os

from xledger.ledger.formats import junit
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof.jobs import Job


class Reported(NamedTuple):
    files: tuple[str, ...] = ()
    tests: tuple[tuple[str, str], ...] = ()
    fault: str | None = None


class Reports:
    """Make it before the command runs, so that a report that was lying there already does not count."""

    def __init__(self, folder: str, job: Job) -> None:
        self._folder, self._job = folder, job
        self._before = self._found()

    def read(self) -> Reported:
        if self._job.junit is None:
            return Reported()
        written = tuple(path for path, stamp in self._found().items() if stamp != self._before.get(path))
        cases: list[junit.Case] = []
        fault = None if written else f"it wrote no report at {self._job.junit}"
        for path in written:
            try:
                with open(path, "rb") as file:
                    cases += junit.cases(file.read(junit.LIMIT + 1))
            except (Unreadable, OSError) as cause:
                fault = f"its report {os.path.basename(path)} cannot be read: {cause}"
        tests = tuple((name, junit.result_of(name, cases)) for name in self._job.tests)
        return Reported(written, tests, fault or _fault(tests, {each.result for each in cases}))

    def _found(self) -> dict[str, tuple[int, ...]]:
        """`--junit` is a file, a folder of XML files, or a pattern."""
        if (given := self._job.junit) is None:
            return {}
        full = os.path.join(self._folder, given)
        pattern = os.path.join(glob.escape(given), "*.xml") if os.path.isdir(full) else given
        names = [given] if os.path.isfile(full) else sorted(glob.glob(pattern, root_dir=self._folder, recursive=True))
        paths = filter(os.path.isfile, (os.path.normpath(os.path.join(self._folder, name)) for name in names))
        return {path: ((stat := os.stat(path)).st_mtime_ns, stat.st_size, stat.st_ino) for path in paths}


def _fault(tests: tuple[tuple[str, str], ...], results: set[str]) -> str | None:
    if tests:
        words = {junit.FAILED: "failed", junit.SKIPPED: "was skipped", junit.ABSENT: "is not in the report"}
        return "; ".join(f"{name} {words[result]}" for name, result in tests if result in words) or None
    if junit.FAILED in results:
        return "its report has a test that failed"
    return None if junit.PASSED in results else "its report has no test that passed"
