import re
import runpy
import subprocess
import sys

import xledger
from tests.support.readme import play_the_readme, read
from tests.support.world import REPOSITORY, World
from xledger.commands.catalog import VERBS
from xledger.ledger.gates import Gate


def test_the_readmes_examples(empty, clock):
    play_the_readme(empty, World.run)


def test_the_generated_pages_are_current():
    for path, content in runpy.run_path(str(REPOSITORY / "docs/make_reference.py"))["pages"]().items():
        assert content == path.read_text("utf-8"), "make docs"


def test_every_verb_is_compared_with_directives():
    named = set(re.findall(r"`([a-z0-9:-]+)`", read("docs/compatibility.md")))
    assert [verb for verb in VERBS if not {verb, verb.rpartition(":")[2]} & named] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    for page in [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]:
        for target, heading in re.findall(r"\]\(([\w/.-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            assert not heading or heading in anchors(linked), (page.name, target, heading)


def test_the_demo():
    done = subprocess.run([sys.executable, REPOSITORY / "examples/demo.py"], capture_output=True, text=True)
    assert (done.returncode, "All 4 briefs are back" in done.stdout) == (0, True), done


def test_every_public_name_and_every_gate_is_documented():
    methods = [name for name in dir(xledger.Connection) if not name.startswith("_")]
    assert [name for name in (*xledger.__all__, *methods) if f"`{name}" not in read("docs/python.md")] == []
    assert [gate for gate in Gate if f"| `{gate}` |" not in read("docs/gates.md")] == []
