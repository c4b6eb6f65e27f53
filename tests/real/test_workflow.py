"""The workflow that the manual offers."""

import subprocess

from tests.support.world import REPOSITORY


def test_actionlint_passes_the_example():
    command = [REPOSITORY / ".tools/conda/bin/actionlint", REPOSITORY / "examples/github/xledger.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
