"""History reconstructed from git, and read back."""

import csv
import io
import json
from collections import Counter
from datetime import UTC, datetime

import pytest

import xledger
from tests.support.world import DATA, World, at_a_terminal, brief, needs_data, posix_only

pytestmark = pytest.mark.usefixtures("clock")


def briefs(world):
    return {path: content for path, content in world.tree().items() if path.count("/") == 2 and "brief.json" in path}


def rebuilt(world, when, out):
    world.ok("ledger:rebuild", "--out", out, "--as-of", when)
    return briefs(World(out))


@needs_data
def test_the_real_history(empty, tmp_path):
    empty.git("clone", DATA / "directive-history.bundle", ".")
    other = empty.clone("other")
    assert empty.json("init", "--from-git")["reconstructed"] == {
        "arrived": 321,
        "moved": 113,
        "edited": 7,
        "removed": 0,
    }
    assert (empty.states(), empty.json("init", "--from-git")["events"]) == ([], 0)
    commits = empty.git("log", "--format=%H %cI").splitlines()
    assert len(commits) == 19
    for commit, when in map(str.split, commits):
        other.git("checkout", commit)
        assert rebuilt(empty, when, tmp_path / commit) == briefs(other)
    other.git("checkout", commits[0].split()[0])
    other.ok("init", "--from-git", "--actor=someone")
    assert other.tree(".xledger") == empty.tree(".xledger")


@pytest.fixture
def past(empty, monkeypatch):
    def commit(day, who="Ann Author"):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-03-0{day}T12:00:00+02:00")
        monkeypatch.setenv("GIT_AUTHOR_NAME", who)
        empty.commit()

    empty.git("init")
    empty.put("vbrief/proposed/2026-01-01-a.vbrief.json", brief("A"))
    doomed = empty.put("vbrief/pending/2026-01-01-doomed.vbrief.json", brief("Doomed", "pending"))
    broken = empty.put("vbrief/proposed/2026-01-01-broken.vbrief.json", "{")
    commit(1)
    empty.git("checkout", "-b", "side")
    empty.move("2026-01-01-a", "pending")
    commit(2)
    empty.move("2026-01-01-a", "active")
    commit(3)
    empty.git("checkout", "main")
    empty.git("merge", "--no-ff", "--no-commit", "side")
    commit(4, "Bob")
    doomed.unlink()
    empty.put(broken, brief("Mended"))
    commit(5)
    empty.git("mv", "vbrief", "xbrief")
    for path in list(empty.root.glob("xbrief/*/*")):
        path.rename(str(path).replace(".vbrief.", ".xbrief."))
    commit(6)
    return empty


def test_merges_deletions_broken_files_and_the_rename(past, tmp_path):
    past.git("config", "log.showSignature", "true")
    past.git("config", "diff.renames", "copies")
    assert "2026-01-01-broken" in past.ok("init", "--from-git").err
    told = [
        (e["type"], e["at"][:13], e["actor"], e["reconstructed"])
        for e in past.json("ledger:log", "--scope=2026-01-01-a")
    ]
    assert told == [
        ("history.arrived", "2026-03-01T10", "Ann Author", True),
        ("history.moved", "2026-03-04T10", "Bob", True),
        ("history.edited", "2026-03-06T10", "Ann Author", True),
    ]
    assert (past.states(), len(past.json("scope:list"))) == ([], 2)
    assert sorted(rebuilt(past, "2026-03-05", tmp_path / "then")) == [
        "vbrief/active/2026-01-01-a.vbrief.json",
        "vbrief/pending/2026-01-01-doomed.vbrief.json",
    ]
    assert past.json("scope:history", "2026-01-01-doomed")["seconds_by_status"] == {"pending": 4 * 86400}
    changes = {each["name"][11:]: each["change"] for each in past.json("ledger:diff", "2026-03-02", "now")}
    assert changes == {"a": "moved", "broken": "added", "doomed": "removed"}
    past.ok("scope:complete", "2026-01-01-a")
    past.commit()
    assert past.json("init", "--from-git")["events"] == 0


def test_a_shallow_clone_meets_the_whole_history_without_conflict(past):
    shallow = past.clone("shallow", "--no-local", "--depth=2")
    assert "shallow" in shallow.ok("init", "--from-git").err
    shallow.ok("scope:block", "2026-01-01-a")
    past.ok("init", "--from-git")
    shallow.ok("ledger:export", "../events.jsonl")
    past.ok("ledger:import", "../events.jsonl")
    assert (past.json("ledger:conflicts"), past.status_of("2026-01-01-a")) == ([], "blocked")


def test_the_past_can_be_added_after_adoption(past):
    past.ok("init")
    past.edit("2026-01-01-a", title="Edited")
    past.ok("scope:block", "2026-01-01-a")
    past.ok("init", "--from-git")
    assert (past.states(), past.json("scope:show", "2026-01-01-a")["title"]) == ([], "Edited")
    assert len(past.json("ledger:log", "--type=history.*")) == 7


@posix_only
def test_a_terminal_gets_a_progress_bar(past):
    assert "Reading history" in at_a_terminal(past, "init", "--from-git", env={"TERM": "xterm"}).out


@pytest.fixture
def name(clock, repo):
    name = repo.create("Work", "It works")
    for hours, verb, actor in ((1, "promote", "ann"), (2, "activate", "bob")):
        clock.advance(hours=hours)
        repo.ok(f"scope:{verb}", name, "--actor", actor, "--session-id", f"s-{actor}")
    clock.advance(hours=3)
    return name


def test_the_log_filters(repo, name):
    def types(*args):
        return [each["type"].removeprefix("scope.") for each in repo.json("ledger:log", *args)]

    assert types("--scope=work") == ["created", "clauses_derived", "promoted", "activated"]
    assert types("--actor=bob") == types("--session=s-bob") == types("--limit=1") == ["activated"]
    assert types("--type=*.created", "--type=scope.activated") == ["created", "activated"]
    assert types("--since=2026-07-01T15:00+02:00", "--as-of=2026-07-01T13:00") == ["clauses_derived", "promoted"]
    assert types("--actor=' OR 1=1 --") == []
    assert repo.ok("ledger:log", "--format=json").json == repo.json("ledger:log")


def test_following_the_log(repo, name):
    with repo.start("ledger:log", "--follow", "--json", "--limit=1") as process:
        try:
            assert json.loads(process.stdout.readline())["type"] == "scope.activated"
            repo.ok("scope:block", name)
            assert json.loads(process.stdout.readline())["type"] == "scope.blocked"
        finally:
            process.kill()


def test_a_scopes_history(repo, name):
    repo.ok("session:start", "--session-id=ann")
    repo.ok("occupancy:grant", "--session-id=ann", "--child-session-id=cy", "--role=orchestrator")
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=tests/a.py", "--session-id=cy")
    shown = repo.ok("scope:history", name).out
    assert "cy  as orchestrator under ann's lease  1 (It works): test; tests/a.py" in shown
    assert shown.endswith("Time: proposed 1h 0m -> pending 2h 0m -> running 3h 0m so far\n")
    then = repo.json("scope:history", name, "--as-of=2026-07-01T13:30")
    assert then["seconds_by_status"] == {"proposed": 3600, "pending": 1800}


def test_every_report_honours_as_of(repo, name):
    reports = [["status"], ["board"], ["scope:list"], ["scope:show", name], ["scope:history", name], ["ledger:log"]]
    reports += [[verb] for verb in ("lifecycle:stats", "value:show", "ledger:audit", "occupancy:show", "policy:show")]
    reports += [["escalation:list"], ["authz:show"], ["ledger:conflicts"]]
    before = [repo.json(*args, "--as-of=2026-07-01T17:00") for args in reports]
    repo.ok("policy:set", "wipCap", "0")
    repo.ok("scope:promote", repo.create("Later"), "--force")
    repo.ok("scope:cancel", name)
    repo.ok("escalation:file", "--type=question", "--title=Why?")
    repo.ok("session:start")
    assert [repo.json(*args, "--as-of=2026-07-01T17:00") for args in reports] == before


@pytest.mark.parametrize(
    "text", ["=cmd|' /C calc'!A0", "@SUM(1)", "-1+1", "\x1b]0;title\x07\x1b[2J\x9b", "a\r\n=1", "[red]x"]
)
def test_text_stays_text(repo, text):
    name = repo.json("scope:create", f"--title={text}", f"--item={text}", f"--actor={text}", f"--reason={text}")["name"]
    for args in (
        ["ledger:log"],
        ["ledger:log", "--json"],
        ["scope:history", name],
        ["board"],
        ["ledger:diff", "2000-01-01"],
    ):
        assert repo.ok(*args).out.replace("\n", "").isprintable()
    rows = list(csv.reader(io.StringIO(repo.ok("ledger:log", "--csv", "--scope", name).out)))
    assert (len(rows), rows[0][:5]) == (2, ["id", "stream", "type", "at", "actor"])
    assert all(cell.isprintable() and not cell.startswith(tuple("=+-@")) for cell in rows[1])


def test_the_python_api(repo, name):
    with xledger.open_ledger(repo.root) as ledger:
        repo.ok("scope:block", name)
        [event] = ledger.events(type="scope.act*", since=datetime(2026, 7, 1, 15, tzinfo=UTC))
        assert (event.stream, event.actor, event.data["worktree"]) == (name, "bob", str(repo.root))
        acts = dict(ledger.replay(lambda counts, event: counts + Counter([event.actor]), Counter))
        assert acts[name] == {"operator": 1, "ann": 2, "bob": 1}
    with pytest.raises(xledger.LedgerError), xledger.open_ledger(repo.root.parent):
        pass
