"""The examples in the manual, for the tests that run them.

A page shows commands after `$ `, each with its output, in which `...` stands for any text. A command must succeed,
unless its output starts with `Error` or `FAIL`, or the next one is `echo $?`. A block that follows the words
"Save this as `PATH`:" is written to that file.
"""

import re
import shlex

from tests.support.world import HOOK, REPOSITORY, Result, World

_VARIES = re.compile(
    r"""\b[a-z][0-9][a-z0-9]{4}\b       # a short id
      | \b[0-9a-f]{12,16}\b             # a hash
      | \bgrant-\d+-[0-9a-f]+           # a grant's id
      | \b\d+\.\d(?=\ s\b)              # a duration
      | \b2026-07-01(?:T[\d:]+Z)?       # a time
      | (?<=127\.0\.0\.1:)\d+           # a port
    """,
    re.VERBOSE,
)
_STEP = re.compile(
    r"^\$ (?P<line>.*)\n(?P<shown>(?:(?:[^$`\n].*)?\n)*)"
    r"|[Ss]ave\sthis\sas\s`(?P<file>[^`]+)`:\n\n```\w*\n(?P<content>(?:.*\n)*?)```",
    re.MULTILINE,
)


def read(path):
    return (REPOSITORY / path).read_text("utf-8")


def fits(shown, printed):
    """Whether the page shows this output. A value that varies from run to run stands for one word."""
    parts = (r"\S+".join(map(re.escape, _VARIES.split(part))) for part in shown.split("..."))
    return bool(re.fullmatch(".*".join(parts), printed, re.DOTALL))


class _Shell:
    """As much of a shell as the examples use."""

    def __init__(self, world, run):
        self.world, self.run, self.code = world, run, 0

    def enter(self, line):
        printed = ""
        for command in line.split(" && "):
            result = self._command(shlex.split(command)) or Result(0, "", "")
            printed, self.code = printed + result.err + result.out, result.code
            if self.code:
                break
        return printed

    def _command(self, words):
        match words:
            case ["xledger", *arguments]:
                return self.run(self.world, *arguments)
            case ["echo", text, "|", "xledger-hook", *arguments]:
                return self.world.spawn(*arguments, program=[HOOK], stdin=text.encode())
            case ["echo", "$?"]:
                return Result(0, f"{self.code}\n", "")
            case ["echo", text]:
                return Result(0, f"{text}\n", "")
            case ["cat", file]:
                return Result(0, (self.world.root / file).read_text("utf-8"), "")
            case ["echo", text, ">", file]:
                self.world.put(file, f"{text}\n")
            case ["git", *arguments]:
                self.world.git(*arguments)
            case ["cd", folder]:
                self.world = World((self.world.root / folder).resolve())
            case _:
                raise AssertionError(f"This test cannot run {shlex.join(words)}")
        return None


def play(world, path, run):
    """Run the page's session, and compare the output. `run` takes a world and a verb's words, and gives a `Result`."""
    steps, shell = list(_STEP.finditer(read(path))), _Shell(world, run)
    assert any(step["line"] for step in steps)
    for step, following in zip(steps, [*(each["line"] for each in steps[1:]), None], strict=True):
        if step["file"]:
            shell.world.put(step["file"], step["content"])
            continue
        printed = shell.enter(step["line"])
        assert fits(step["shown"], printed), f"$ {step['line']}\n{printed}"
        if following != "echo $?":
            assert bool(shell.code) == step["shown"].startswith(("Error", "FAIL")), (step["line"], shell.code)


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
