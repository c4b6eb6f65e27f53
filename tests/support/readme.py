"""The examples in the manual, for the tests that run them."""

import doctest
import re
import shlex

from tests.support.world import REPOSITORY, World

_VARIES = r"\b(?:[a-z][0-9][a-z0-9]{4})\b|\b[0-9a-f]{12}\b|\b\d+\.\d(?= s\b)|\b2026-07-01(?:T[\d:]+Z)?"
"""Short ids, hashes, durations and times."""


def read(path):
    return (REPOSITORY / path).read_text("utf-8")


def play(world, path, run):
    """Run the page's session, and compare the output. `run` takes a world and a verb's words, and gives a `Result`."""
    steps = re.findall(r"^\$ (.*)\n((?:(?:[^$`\n].*)?\n)*)", read(path), re.MULTILINE)
    assert steps
    for line, shown in steps:
        printed = ""
        for command in line.split(" && "):
            match shlex.split(command):
                case ["xledger", *arguments]:
                    result = run(world, *arguments)
                    assert bool(result.code) == shown.startswith(("Error", "FAIL")), (line, result)
                    printed += result.err + result.out
                case ["git", *arguments]:
                    world.git(*arguments)
                case ["cd", folder]:
                    world = World((world.root / folder).resolve())
                case ["echo", text, ">", file]:
                    world.put(file, f"{text}\n")
                case _:
                    raise AssertionError(f"This test cannot run {command}")
        with_any_value = re.sub(_VARIES, "...", shown)
        assert doctest.OutputChecker().check_output(with_any_value, printed, doctest.ELLIPSIS), (line, printed)


def play_the_readme(world, run):
    world.git("init")
    world.put("auth.py", "MAX_FAILURES = 500\n")
    world.put("test_login.py", "import auth\nif auth.MAX_FAILURES != 5:\n    exit('Still open after five failures.')\n")
    world.commit()
    play(world, "README.md", run)


def python_examples(path):
    blocks = re.findall(r"^```python\n(.*?)^```", read(path), re.MULTILINE | re.DOTALL)
    assert blocks
    return blocks
