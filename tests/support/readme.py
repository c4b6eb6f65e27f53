"""The examples in the manual, for the tests that run them."""

import re

from tests.support.world import REPOSITORY


def read(path):
    return (REPOSITORY / path).read_text("utf-8")


def console_example():
    """Each command of the README's session, with the output that is shown for it."""
    steps = re.findall(r"^\$ xledger (.*)\n((?:[^$`].*\n)*)", read("README.md"), re.MULTILINE)
    assert steps
    return steps


def shell_example(path):
    """As `console_example`, for a page whose session also runs other programs. Each command is its whole line."""
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", read(path), re.MULTILINE)
    assert steps
    return steps


def python_examples(path):
    blocks = re.findall(r"^```python\n(.*?)^```", read(path), re.MULTILINE | re.DOTALL)
    assert blocks
    return blocks
