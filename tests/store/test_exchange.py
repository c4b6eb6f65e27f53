"""Events from elsewhere are untrusted, and replicas converge."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from tests.support.forging import forged, plant
from tests.support.given import NAME, authored
from tests.support.world import World, brief, finish, layout_a
from xledger.ledger.authority.grants import Granted
from xledger.ledger.scope import events
from xledger.ledger.store import event_files


def created(**changes):
    return events.Created(**vars(authored(events.Created)) | changes)


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (forged()._replace(id="0" * 64), "does not hash to its id"),
        (forged()._replace(data=b"{}"), "does not match the hash"),
        (forged()._replace(data=None), "payload"),
        (forged(stream="../../outside"), "not a safe name"),
        (forged(stream="C:\\outside"), "not a safe name"),
        (forged(stream="scope/a"), "not a safe name"),
        (forged(events.DocumentAdopted(layout_a(brief()), "xbrief", "xbrief", ""), "document/other"), "outside"),
        (forged(created(directory="../outside")), "outside the lifecycle folders"),
        (forged(created(suffix="/../../x")), "outside the lifecycle folders"),
        (forged(created(status="done")), "status"),
        (forged(created(text="[]")), "no `plan` object"),
        (forged(created(text=7)), "valid string"),
        (forged(type="scope.promoted"), "takes the fields"),
        (forged(at="yesterday"), "its time"),
        (forged(actor=7), "actor"),
        (forged(version=5), "does not follow from its parents"),
        (forged(Granted("g", {"operations": ["merge"]}, None, False, None), "grant/x/g"), "local event"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_event_file_is_named_and_the_rest_loads(repo, event, cause):
    path = plant(repo, event)
    plant(repo, forged(stream="2026-01-01-good"))
    listed = repo.ok("scope:list", "--json")
    assert [each["name"] for each in listed.json] == ["2026-01-01-good"]
    assert f"Left out {path}: " in listed.err
    assert cause in listed.err
    assert repo.run("ledger:rebuild").code == repo.run("doctor").code == 1
    assert [each["path"] for each in repo.refused("ledger:rebuild", "--check")["files"]] == [path]
    assert sorted(each.name for each in repo.root.parent.iterdir()) == ["project"]


@pytest.mark.parametrize("content", [b"", b"\xff\0", b"{}\n", b"<<<<<<< HEAD\n", event_files.line_of(forged())])
def test_a_file_that_is_not_its_events(repo, content):
    assert plant(repo, forged(), content) in repo.ok("scope:list").err


def test_a_bom_and_crlf_change_nothing(repo):
    event = forged()
    plant(repo, event, b"\xef\xbb\xbf" + event_files.line_of(event).replace(b"\n", b"\r\n\r\n"))
    repo.ok("ledger:rebuild")
    assert (repo.plan(NAME)["status"], repo.states()) == ("proposed", [])


def test_an_event_file_altered_in_place_is_found_and_restored(repo):
    [path] = repo.event_files()
    content = path.read_bytes()
    path.write_bytes(content.replace(b"operator", b"somebody"))
    assert repo.states() == [("refused", "")]
    repo.ok("ledger:rebuild")
    assert path.read_bytes() == content


def test_only_changed_shards_are_listed(repo, monkeypatch):
    for number in range(5):
        repo.create(f"Work {number}")
    monkeypatch.setattr("xledger.commands.work.replication.checkout_events.is_settled", lambda stat: True)
    repo.ok("scope:list")
    listed = []
    monkeypatch.setattr(
        "xledger.commands.work.replication.checkout_events._unseen_in",
        lambda project, shard: listed.append(shard.name) or [],
    )
    path = plant(repo, forged())
    repo.ok("scope:list")
    assert listed == [path.split("/")[1]]


def test_export_and_import(world, tmp_path):
    world.create("Work", "It works", then=["promote"])
    world.ok("session:start", "--session-id=ann")
    lines = world.ok("ledger:export").out.splitlines()
    assert [json.loads(line)["id"] for line in lines] == [
        id for (id,) in world.sql("SELECT id FROM events ORDER BY position")
    ]
    other = World(tmp_path / "other")
    shuffled = other.put("../events.jsonl", "\r\n".join(["nonsense", *reversed(lines)]))
    result = other.run("ledger:import", shuffled, "--json")
    assert (result.code, result.json["imported"], list(result.json["refused"])) == (1, len(lines), ["line 1"])
    world.ok("ledger:export", "--out", tmp_path / "again.jsonl")
    assert other.json("ledger:import", tmp_path / "again.jsonl")["imported"] == 0
    assert world.refused("ledger:export", tmp_path / "again.jsonl")["code"] == "in-the-way"
    other.ok("ledger:rebuild")
    assert other.tree("xbrief") == world.tree("xbrief")
    other.ok("session:start", "--session-id=bob")  # another machine's lease is history, not authority


def test_a_backup_beside_writers(world, tmp_path):
    writers = [world.start("scope:create", f"--title=Work {number}") for number in range(6)]
    counts = []
    while not counts or any(writer.poll() is None for writer in writers):
        counts.append(world.json("ledger:backup", tmp_path / f"{len(counts)}.db")["events"])
    assert [finish(writer).code for writer in writers] == [0] * 6
    for number in {counts.index(count) for count in counts}:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("XLEDGER_DB", str(tmp_path / f"{number}.db"))
            assert world.json("ledger:verify")["events"] == counts[number]
    with closing(sqlite3.connect(tmp_path / "0.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


NAMES = ["2026-01-01-a", "2026-01-01-b"]
VERBS = ["promote", "activate", "complete", "fail", "cancel", "restore", "block", "demote", "undo"]
replicas, names = st.integers(0, 2), st.sampled_from(NAMES)


class Replicas(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Path(tempfile.mkdtemp())
        self.worlds = [World(self.scratch / name) for name in "abc"]
        for world in self.worlds:
            world.add("a", "pending", references=[{"type": "x-xbrief/plan", "uri": f"active/{NAMES[1]}.xbrief.json"}])
            world.add("b", "running", items=["two"], planRef=f"pending/{NAMES[0]}.xbrief.json")
            (world.root / ".xledger").mkdir()
            world.ok("init")

    @rule(at=replicas, verb=st.sampled_from(VERBS), name=names)
    def run_verb(self, at, verb, name):
        assert self.worlds[at].run(f"scope:{verb}", name, f"--actor={at}").code in (0, 1)

    @rule(at=replicas)
    def record_evidence(self, at):
        assert self.worlds[at].run("evidence:record", NAMES[1], "--item=1", "--kind=test", f"--pointer={at}").code < 2

    @rule(at=replicas, name=names, field=st.sampled_from(["title", "note"]), value=st.sampled_from("xyz"))
    def edit(self, at, name, field, value):
        self.worlds[at].ok("ledger:rebuild")
        self.worlds[at].edit(name, **{field: value})
        self.worlds[at].ok("ledger:record")

    @rule(at=replicas, side=st.integers(0, 1))
    def resolve(self, at, side):
        for conflict in self.worlds[at].json("ledger:conflicts"):
            self.worlds[at].ok("ledger:resolve", conflict["name"], "--keep", conflict["sides"][side]["id"])

    @rule(source=replicas, sink=replicas, share=st.sampled_from([1, 2, 3]))
    def copy_event_files(self, source, sink, share):
        """Some of the files, so that ancestors arrive late."""
        for path in self.worlds[source].event_files()[::share]:
            self.worlds[sink].put(path.relative_to(self.worlds[source].root), path.read_bytes())
        self.worlds[sink].ok("status")
        self.exchange(source, sink)
        shutil.rmtree(self.worlds[sink].root / "xbrief")  # git would have brought the briefs too
        self.worlds[sink].ok("ledger:rebuild")

    @rule(source=replicas, sink=replicas)
    def exchange(self, source, sink):
        export = self.scratch / "events.jsonl"
        export.write_text(self.worlds[source].ok("ledger:export").out)
        self.worlds[sink].ok("ledger:import", export)
        assert self.worlds[sink].json("ledger:import", export)["imported"] == 0

    def teardown(self):
        try:
            for source, sink in ((0, 1), (1, 2), (2, 0), (0, 1)):
                self.exchange(source, sink)
            for world in self.worlds:
                assert world.json("ledger:rebuild", "--latest")["recorded"] == []
                world.ok("roadmap:render")
                world.ok("ledger:verify")
            first, *others = ((world.tree(), world.json("ledger:conflicts")) for world in self.worlds)
            assert others == [first, first]
        finally:
            shutil.rmtree(self.scratch)


TestReplicas = Replicas.TestCase
TestReplicas.settings = settings(max_examples=settings().max_examples // 6, stateful_step_count=25)
