"""Random verbs and hand edits. The live state always equals a replay, and no edit is lost."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.conftest import Clock
from tests.support.world import World
from xledger.ledger.formats.paths import FOLDERS

NAMES = ["2026-01-01-a", "2026-01-01-b"]
VERBS = ["promote", "activate", "complete", "fail", "cancel", "restore", "block", "unblock", "demote", "undo"]
names = st.sampled_from(NAMES)


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.clock, self.patch = Clock(), pytest.MonkeyPatch()
        self.patch.setattr("xledger.commands.adapters.clock.now", lambda: self.clock.now)
        self.scratch = Path(tempfile.mkdtemp())
        self.world = World(self.scratch / "project")
        self.world.add(
            "a", items=["one"], references=[{"type": "x-xbrief/plan", "uri": f"pending/{NAMES[1]}.xbrief.json"}]
        )
        self.world.add("b", "pending", items=["two"], planRef=f"proposed/{NAMES[0]}.xbrief.json")
        self.world.ok("init")
        self.typed = []
        """Every mark that a person has typed into a file."""
        self.undone = set()
        self.copies = []

    def files(self, name):
        return sorted(self.world.root.glob(f"xbrief/*/{name}.xbrief.json"))

    def is_recorded(self, mark):
        return bool(self.world.sql("SELECT 1 FROM events WHERE instr(data, ?)", mark))

    @rule(verb=st.sampled_from(VERBS), name=names, wait=st.sampled_from([0, 1, 1]))
    def run_verb(self, verb, name, wait):
        self.clock.advance(seconds=wait)
        before = self.world.tree(), self.world.event_count()
        self.copies += [(path, path.read_bytes()) for path in self.files(name) if not self.world.states()]
        result = self.world.run(f"scope:{verb}", name)
        assert result.code in (0, 1), result
        if result.code:
            assert (self.world.tree(), self.world.event_count()) == before
        elif verb == "undo":
            self.undone.update(self.typed)

    @rule(name=names)
    def record_evidence(self, name):
        assert self.world.run("evidence:record", name, "--item=1", "--kind=test", "--pointer=p").code in (0, 1)

    @rule(name=names, last=st.booleans())
    def edit(self, name, last):
        for path in self.files(name)[-1:] if last else self.files(name)[:1]:
            mark, data = f"mark-{len(self.typed)}-", json.loads(path.read_text())
            data["plan"][mark] = True
            self.world.put(path, data)
            self.typed.append((name, mark))

    @rule(name=names, folder=st.sampled_from(FOLDERS))
    def move(self, name, folder):
        if len(self.files(name)) == 1:
            self.world.move(name, folder)

    @rule(name=names)
    def delete(self, name):
        if all(state == "behind" for state, _ in self.world.states()):
            for path in self.files(name):
                path.unlink()

    @rule(pick=st.integers(0, 99))
    def bring_back_an_old_copy(self, pick):
        if self.copies and not self.world.states():
            path, content = self.copies[pick % len(self.copies)]
            if not path.exists():
                statuses = self.world.json("scope:list")
                self.world.put(path, content)
                self.world.ok("ledger:record")
                assert self.world.json("scope:list") == statuses

    @rule(verb=st.sampled_from(["ledger:record", "ledger:rebuild", "roadmap:render", "project:render"]))
    def tidy(self, verb):
        self.world.ok(verb)

    @invariant()
    def the_tables_equal_a_replay(self):
        self.world.ok("ledger:verify")

    @invariant()
    def every_edit_is_on_disk_or_on_record(self):
        on_disk = b"".join(self.world.tree("xbrief").values()).decode()
        assert [mark for _, mark in self.typed if mark not in on_disk and not self.is_recorded(mark)] == []

    def teardown(self):
        try:
            self.world.ok("ledger:rebuild")
            assert self.world.states() == []
            self.world.ok("ledger:rebuild", "--out", self.scratch / "replay")
            assert World(self.scratch / "replay").tree("xbrief") == self.world.tree("xbrief")
            assert [
                each for each in self.typed if each not in self.undone and each[1] not in self.world.plan(each[0])
            ] == []
        finally:
            self.patch.undo()
            shutil.rmtree(self.scratch)


TestProject = Project.TestCase
TestProject.settings = settings(max_examples=settings().max_examples // 4, stateful_step_count=25)
