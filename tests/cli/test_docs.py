import re
import runpy
import shlex
import subprocess
import sys
from contextlib import chdir

from tests.support.world import REPOSITORY
from xledger.commands.catalog import VERBS


def read(path):
    return (REPOSITORY / path).read_text("utf-8")


def test_the_readmes_examples(empty, clock):
    steps = re.findall(r"^\$ xledger (.*)\n((?:[^$`].*\n)*)", read("README.md"), re.MULTILINE)
    assert steps
    for arguments, shown in steps:
        result = empty.run(*shlex.split(arguments))
        assert result.err + result.out == shown


def test_the_verb_reference_is_current():
    assert runpy.run_path(str(REPOSITORY / "docs/make_reference.py"))["reference"]() == read("docs/verbs.md"), (
        "make docs"
    )


def test_every_verb_is_compared_with_directives():
    named = set(re.findall(r"`([a-z:-]+)`", read("docs/compatibility.md")))
    assert [verb for verb in VERBS if not {verb, verb.rpartition(":")[2]} & named] == []


def test_links_between_pages_lead_somewhere():
    for page in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w/.-]+)(?:#[\w-]+)?\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_demo():
    done = subprocess.run([sys.executable, REPOSITORY / "examples/demo.py"], capture_output=True, text=True)
    assert (done.returncode, "All 4 briefs are back" in done.stdout) == (0, True), done


def test_the_python_example(world, capsys):
    name = world.create("Work", then=["promote", "activate"])
    with chdir(world.root):
        exec(read("docs/auditing.md").partition("```python")[2].partition("```")[0], {})
    assert f"{name} operator\n{name} [('operator', 3)]" in capsys.readouterr().out
