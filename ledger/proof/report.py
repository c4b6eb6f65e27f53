"""A run as JSON."""

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.review.events import CommandRan


def run_as_json(ran: CommandRan) -> Object:
    before = ran.before and {"commit": ran.before[0], "exit_code": ran.before[1], "test_files": list(ran.test_files)}
    return {
        "passed": ran.passed,
        "failure": None if ran.passed else ran.failure,
        "command": ran.line,
        "folder": ran.folder or ".",
        "exit_code": ran.exit_code,
        "timed_out": ran.exit_code is None,
        "seconds": ran.duration_seconds,
        "output_digest": ran.output_digest,
        "output_tail": ran.output_tail,
        "work": {"commit": ran.commit, "base": ran.base, "digest": ran.diff},
        "junit": ran.junit,
        "tests": [{"name": name, "result": result} for name, result in ran.tests],
        "fails_before": before,
    }
