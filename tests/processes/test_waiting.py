"""Readers wait for nobody, and a write that waits says for whom and gives up."""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import count

import pytest

from tests.cli.test_hook import OWNER, ask, code_of, notify, payload
from tests.support.stalling import HASTY, resume, suspended
from tests.support.world import HOOK, World, finish, posix_only
from xledger.commands.services.store import exchange
from xledger.commands.work import scan
from xledger.ledger.store import database

pytestmark = posix_only


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    """A reader that waits then fails its test in seconds."""
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 5)


@contextmanager
def promptly():
    began = time.monotonic()
    yield
    assert time.monotonic() - began < 4.5


def stopped_in_a_transaction(world, *flags):
    """Reading first fills the cache, so that the writer's first commit is the one with its events."""
    time.sleep(0.06)
    world.ok("status")
    return suspended(world, 1, "scope:create", "--title=Stalled", *flags)


@contextmanager
def locking(world, script):
    """Run a script that locks part of the database, prints a line, and waits for one."""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script, world.database], **pipes) as locker:
        locker.stdout.readline()
        yield
        locker.communicate(b"\n")


def test_readers_see_whole_commands_wherever_a_writer_stops(repo):
    parent = repo.create("Parent")
    name, other = repo.child(parent, "Child"), repo.create("Other", then=["promote"])
    readers = (
        *(["scope:list"], ["scope:show", name], ["next"], ["doctor"], ["ledger:audit"], ["ledger:verify"]),
        *(["ledger:rebuild", "--check"], ["xbrief:validate"], ["scope:undo", other, "--dry-run"], ["ledger:log"]),
    )
    seen = set()
    for point in count(1):
        world = World(shutil.copytree(repo.root, repo.root.with_name(f"stop{point}")))
        with suspended(world, point, "scope:promote", name) as writer:
            if writer is None:
                break
            for args in readers:
                with promptly():
                    assert "differ" not in world.ok(*args).err, (point, args)
            assert world.states() == [], point
            seen.add((world.status_of(name), world.plan(parent)["references"][0]["uri"].partition("/")[0]))
            assert resume(writer) == 0
        assert (world.states(), world.status_of(name)) == ([], "pending")
    assert seen == {("proposed", "proposed"), ("pending", "proposed"), ("pending", "pending")}


def test_a_reader_takes_in_new_event_files_beside_a_stopped_writer(repo):
    clone = repo.clone("clone")
    name = clone.create("From elsewhere")
    clone.commit()
    with stopped_in_a_transaction(repo):
        repo.pull(clone)
        with promptly():
            assert repo.spawn("scope:show", name, "--json").json["status"] == "proposed"
        assert (repo.states(), repo.run("doctor").code) == ([], 0)
    assert repo.sql("SELECT 1 FROM events WHERE stream = ?", name) == []
    assert repo.status_of(name) == "proposed"
    assert repo.sql("SELECT 1 FROM events WHERE stream = ?", name) == [(1,)]


def test_a_reader_does_not_wait_for_a_clones_first_command(repo):
    name = repo.create("Work")
    repo.commit()
    clone = repo.clone("clone")
    with suspended(clone, 2, "scope:promote", name), promptly():
        assert clone.status_of(name) == "proposed"


def test_a_reader_does_not_wait_for_the_move_into_git(world):
    name = world.create("Work")
    with stopped_in_a_transaction(world):
        world.git("init")
        with promptly():
            assert world.status_of(name) == "proposed"
    assert world.status_of(name) == "proposed"
    assert list(world.root.rglob("*.db")) == [world.database]


def test_a_reader_does_not_wait_for_a_process_that_has_locked_the_whole_file(repo):
    """SQLite does that for a moment whenever it closes a database, and a process can be suspended then."""
    name = repo.create("Work")
    script = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None);"
        "db.executescript('PRAGMA locking_mode = EXCLUSIVE; UPDATE scopes SET title = 12345');"
        "print(flush=True); input()"
    )
    with locking(repo, script):
        with promptly():
            assert [each["title"] for each in repo.json("scope:list")] == ["12345"]
        assert repo.spawn("scope:promote", name, "--json", program=HASTY).json["error"]["code"] == "store-busy"


def test_a_reader_does_not_wait_for_a_process_that_is_setting_up_the_journals_index(repo):
    """SQLite holds byte 128 of the -shm file meanwhile."""
    name = repo.create("Work")
    script = (
        "import fcntl, sys; open(sys.argv[1] + '-wal', 'w'); index = open(sys.argv[1] + '-shm', 'w');"
        "fcntl.lockf(index, fcntl.LOCK_EX, 1, 128); print(flush=True); input()"
    )
    with locking(repo, script), promptly():
        assert repo.spawn("scope:show", name).code == 0


def test_the_hook_gives_its_verdict_beside_a_stopped_writer(repo):
    repo.create("Work", then=["promote", "activate"])
    repo.commit()
    repo.ok("session:ready", OWNER)
    with stopped_in_a_transaction(repo, OWNER):
        for session, verdict in (("a", None), ("stranger", "lease-held")):
            with promptly():
                reply = repo.spawn("--host=claude", program=(HOOK,), stdin=payload(repo, session=session))
            assert code_of(reply.out) == verdict
        with promptly():
            assert "xledger" in notify(repo, "SessionStart", source="compact")
            notify(repo, "SessionEnd")


@pytest.mark.parametrize(("flags", "verdict"), [((), None), (("--single-use",), "store-busy")])
def test_a_grant_for_one_use_allows_nothing_until_it_can_be_spent(repo, person, flags, verdict):
    repo.create("Work", then=["promote", "activate"])
    repo.commit()
    repo.ok("session:ready", OWNER)
    repo.ok("authz:grant", "--operations=edit", "--surfaces=src/**", "--cohort=c", *flags)
    repo.ok("authz:uat-start", "--campaign=c")
    with stopped_in_a_transaction(repo, OWNER), promptly():
        assert ask(repo) == verdict
        assert ask(repo, file_path="lib/a.py") not in (None, "store-busy")
    assert ask(repo) is None


def test_a_waiting_write_says_for_whom_and_gives_up(repo):
    other = repo.worktree("other")
    with stopped_in_a_transaction(repo, "--actor=ann", "--session-id=s1") as writer:
        holder = f"scope:create (pid {writer.pid}, actor ann, session s1, in {repo.root})"
        result = other.spawn("scope:create", "--title=Impatient", "--json", program=HASTY)
        assert (result.code, result.err) == (2, f"Waiting for {holder}, which holds the ledger.\n")
        assert (result.json["error"]["code"], holder in result.json["error"]["message"]) == ("store-busy", True)
        patient = other.start("scope:create", "--title=Patient")
        assert holder in patient.stderr.readline().decode()
        assert (resume(writer), finish(patient).code) == (0, 0)
    assert sorted(each["title"] for each in repo.json("scope:list")) == ["Patient", "Stalled"]


def test_the_real_patience_is_under_thirty_seconds(monkeypatch):
    monkeypatch.undo()
    assert database.PATIENCE_SECONDS <= 25


def test_another_programs_transaction_holds_up_only_writers(repo):
    name = repo.add("by-hand")
    with closing(sqlite3.connect(repo.database, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        with promptly():
            assert repo.states() == [("new", name)]
        result = repo.spawn("ledger:record", program=HASTY)
    assert (result.code, result.err.startswith("Waiting for another process")) == (2, True)


def test_a_reader_holds_up_no_writer_and_reads_again_if_overtaken(repo, monkeypatch):
    name = repo.create("Work")
    full_scan, writes = scan.full_scan, [("scope:promote", name)]

    def overtaken(work):
        while writes:
            assert repo.spawn(*writes.pop(), program=HASTY).code == 0
        return full_scan(work)

    monkeypatch.setattr(scan, "full_scan", overtaken)
    status = repo.json("status")
    assert (status["files"], status["folder_totals"]["pending"]) == ([], 1)


@pytest.fixture
def read_only(monkeypatch):
    """This process cannot write the store. The processes that it starts can."""
    return lambda: monkeypatch.setattr(database, "writable", lambda path: False)


def test_an_export_that_cannot_lock_the_store_gives_whole_commands(repo, read_only, monkeypatch):
    for number in range(40):
        repo.add(f"work-{number}", narratives={"Overview": "word " * 100})
    repo.ok("ledger:record")
    before, line_of = repo.ok("ledger:export").out, exchange.event_files.line_of
    writes = [("scope:cancel", "2026-01-01-work-1"), ("scope:create", "--title=Meanwhile")]

    def beside_a_writer(event):
        while writes:
            assert repo.spawn(*writes.pop()).code == 0
        return line_of(event)

    read_only()
    monkeypatch.setattr(exchange.event_files, "line_of", beside_a_writer)
    assert repo.ok("ledger:export").out == before


def test_a_report_that_cannot_lock_the_store_is_read_again(repo, read_only, monkeypatch):
    """The write is in another worktree, so only the database changes."""
    other, full_scan, writes = repo.worktree("other"), scan.full_scan, [("scope:create", "--title=Meanwhile")]

    def overtaken(work):
        while writes:
            assert other.spawn(*writes.pop()).code == 0
        return full_scan(work)

    read_only()
    monkeypatch.setattr(scan, "full_scan", overtaken)
    status = repo.json("status")
    assert (status["events"], status["scopes"]) == (repo.event_count(), 1)
