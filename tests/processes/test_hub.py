"""The hub, on a real PostgreSQL."""

import os
import random
import sys
import threading
import time
from contextlib import nullcontext
from multiprocessing.connection import wait
from urllib.parse import quote

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.support import postgres
from tests.support.crashing import crashes
from tests.support.forging import forged
from tests.support.racing import processes
from tests.support.secret import SECRET, correct, leak, traces
from tests.support.world import World, posix_only
from xledger.commands.adapters import hub_connection
from xledger.migrations.hub import VERSION_TABLE
from xledger.migrations.hub.schema import metadata

pytestmark = pytest.mark.skipif(not postgres.INITDB, reason="PostgreSQL is not installed")
ALL_POOLED = bool(os.environ.get("XLEDGER_TEST_POOLED"))


@pytest.fixture(scope="module")
def running():
    with postgres.server() as server:
        yield server


@pytest.fixture
def server(running, repo, monkeypatch, request):
    """Tests marked `pooled` also run behind PgBouncer. With XLEDGER_TEST_POOLED set, all of them do."""
    running.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    is_pooled = getattr(request, "param", None) == "pooled" or ALL_POOLED
    if is_pooled and not postgres.PGBOUNCER:
        pytest.skip("PgBouncer is not installed")
    with running.behind_pgbouncer() if is_pooled else nullcontext(running.url) as url:
        monkeypatch.setenv("XLEDGER_HUB", url)
        yield running


pooled = pytest.mark.parametrize("server", ["direct", "pooled"], indirect=True)


@pooled
def test_a_long_history_is_pushed_and_pulled(server, repo, monkeypatch):
    """A statement that is run over five times is one that the driver would prepare."""
    monkeypatch.setattr("xledger.ledger.store.hub._CHUNK", 1)
    clone = repo.clone("clone")
    for number in range(8):
        repo.ok("scope:create", f"--title=Work {number}", "--offline")
    for each in (repo, clone):
        each.ok("ledger:sync")
    assert len(clone.json("scope:list")) == 8


@pytest.mark.parametrize(
    "hosts",
    ["127.0.0.1:9,127.0.0.1:{port}/postgres", "{quoted}:{port}/postgres", "/postgres?host={folder}&port={port}"],
)
def test_libpqs_addresses(server, repo, monkeypatch, hosts):
    rest = hosts.format(port=server.port, folder=server.folder, quoted=quote(str(server.folder), safe=""))
    monkeypatch.setenv("XLEDGER_HUB", f"postgresql://hub:{postgres.PASSWORD}@{rest}")
    repo.create("Work")
    assert server.sql("SELECT count(*) FROM xledger_events WHERE type = 'scope.created'") == [(1,)]


def test_a_second_role_is_told_the_grant_that_it_needs(server, repo, monkeypatch):
    repo.create("First")
    server.sql("CREATE ROLE bob LOGIN PASSWORD 'a/b#c'; GRANT USAGE ON SCHEMA public TO bob")
    monkeypatch.setenv("XLEDGER_HUB", f"postgresql+psycopg://bob:a/b#c@127.0.0.1:{server.port}/postgres")
    fix = repo.refused("scope:create", "--title=Second", exit_code=2)["fix"]
    server.sql(fix.partition(": ")[2].replace("ROLE", "bob"))
    repo.create("Second")


@pooled
def test_activation_and_the_cap_hold_across_machines(server, repo):
    repo.ok("policy:set", "wipCap", "1")
    first, second = repo.create("First"), repo.create("Second")
    repo.commit()
    clone, shallow = repo.clone("clone"), repo.clone("shallow", "--no-local", "--depth=1")
    repo.ok("scope:promote", first)
    assert clone.refused("scope:promote", second)["code"] == "wip-cap"
    shallow.ok("scope:activate", first, "--actor=ann")
    assert "ann has it" in repo.refused("scope:activate", first)["message"]


@pooled
def test_shelving_and_its_undoing_reach_teammates(server, repo):
    name = repo.create("Work", then=["promote"])
    repo.commit()
    ann, bob = repo.clone("ann"), repo.clone("bob")
    ann.git("switch", "-c", "spike")
    ann.ok("scope:activate", name, "--actor=ann")
    bob.ok("ledger:sync")
    assert [(each["status"], each["place"]["via"]) for each in bob.json("scope:list")] == [("running", "hub")]
    revision = f"SELECT version_num FROM {VERSION_TABLE}"
    assert server.sql(revision) == [("0001",)]
    for flags, status in (([], "pending"), (["--undo"], "running"), ([], "pending")):
        repo.ok("ledger:shelve", name, *flags)
        bob.ok("ledger:sync")
        assert (bob.status_of(name), ann.status_of(name)) == (status, "running")
    bob.ok("scope:activate", name, "--actor=bob")
    assert bob.json("ledger:conflicts") == []
    assert server.sql(revision) == [("0002",)]  # which has release 0.1.0 ask for an upgrade


def test_one_server_holds_many_projects(server, repo, tmp_path, monkeypatch):
    other = World(tmp_path / "other")
    other.ok("init")
    repo.create("Ours")
    other.create("Theirs")
    assert (repo.json("ledger:sync")["pulled"], len(other.json("scope:list"))) == (0, 1)
    monkeypatch.setenv("XLEDGER_HUB_PROJECT", other.json("ledger:sync")["project"])
    auditor = World(tmp_path / "auditor")
    auditor.ok("ledger:sync")
    assert [each["title"] for each in auditor.json("scope:list")] == ["Theirs"]


def test_sync_carries_the_audit_streams(server, repo):
    clone = repo.clone("clone")
    repo.ok("session:start", "--session-id=ann")
    assert repo.json("ledger:sync")["pushed"] == repo.event_count()
    clone.ok("ledger:sync")
    assert clone.sql("SELECT actor FROM events WHERE type = 'lease.granted'") == [("ann",)]
    assert [clone.json("ledger:sync")[key] for key in ("pushed", "pulled")] == [0, 0]
    server.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    assert clone.json("ledger:sync")["pushed"] == clone.event_count()


def test_with_the_hub_down(server, repo):
    name = repo.create("Work")
    server.crash()
    try:
        repo.ok("scope:list")
        error = repo.refused("scope:promote", name)
        assert (error["code"], "--offline" in error["fix"]) == ("hub-unavailable", True)
        repo.ok("scope:promote", name, "--offline")
    finally:
        server.start()
    repo.create("Next")
    assert server.sql("SELECT count(*) FROM xledger_events WHERE type = 'scope.promoted'") == [(1,)]


def test_no_password_is_shown_or_stored(server, repo, monkeypatch):
    repo.create("Work")
    secret = postgres.PASSWORD
    for url in (
        server.url.replace(secret, secret + "x"),
        server.url.replace(secret, f"a@{secret}"),
        server.url.replace("/postgres", "/absent"),
        server.url.replace("postgresql", "mysql"),
        server.url + "?nonsense=1",
        f"host=127.0.0.1 password={secret}",
    ):
        monkeypatch.setenv("XLEDGER_HUB", url)
        result = repo.run("ledger:sync")
        assert (result.code > 0, secret in result.out + result.err) == (True, False)
    assert not any(secret.encode() in path.read_bytes() for path in repo.root.rglob("*") if path.is_file())


def test_the_schema(server, repo):
    repo.ok("ledger:sync")
    for table in metadata.tables:
        for statement in (f"UPDATE {table} SET project = ''", f"DELETE FROM {table}", f"TRUNCATE {table}"):
            with pytest.raises(psycopg.Error, match="append-only"):
                server.sql(statement)
    with hub_connection.connected(server.url) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []
    server.sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    assert repo.refused("ledger:sync", exit_code=2)["code"] == "upgrade-needed"


def test_a_slow_commit_is_not_overtaken(server, repo):
    """Even writers that take no lock of their own commit in the order of their numbers."""
    project = repo.json("ledger:sync")["project"]
    statement = "INSERT INTO xledger_events VALUES (%s, 0, %s, %s, %s, %s, %s, %s)"
    slow, fast, bad = (
        (project, e.id, e.stream, e.type, e.at, e.envelope.decode(), e.data.decode())
        for e in (forged(stream="slow"), forged(stream="fast"), forged(stream="../bad"))
    )
    with psycopg.connect(server.url) as connection:
        connection.execute(statement, slow)
        later = threading.Thread(target=server.sql, args=(statement, *fast))
        later.start()
        while not server.sql("SELECT 1 FROM pg_locks WHERE NOT granted"):
            assert later.is_alive()
    later.join()
    server.sql(statement, *bad)
    assert "not a safe name" in repo.ok("ledger:sync").err
    assert [each["name"] for each in repo.json("scope:list")] == ["fast", "slow"]


@posix_only
def test_a_crash_at_any_point_leaves_one_event_or_none(server, repo):
    name = repo.create("Work")
    for world in crashes(repo, "scope:promote", name):
        world.run("scope:promote", name)
        assert (world.types(name), world.states()) == (["scope.created", "scope.promoted"], [])
        assert server.sql("SELECT count(*) FROM xledger_events WHERE type = 'scope.promoted'") == [(1,)]
        server.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


def _claim(root, names, pipe, environment):
    os.environ.update(environment)
    world = World(root)
    while waiting := [each["name"] for each in world.json("scope:list", "--folder=pending")]:
        name = min(waiting, key=names.index)
        result = world.run("scope:activate", name, f"--actor={root.name}", "--json")
        if result.code == 0:
            pipe.send(result.json["event"])
        elif result.json["error"]["code"] == "hub-unavailable":
            time.sleep(0.05)
        else:
            assert result.json["error"]["code"] == "wrong-folder", result


@posix_only
def test_eight_machines_race_for_two_hundred_scopes(server, repo):
    """They want the scopes in nearly the same order. Clients are killed, and the server crashes twice."""
    names, chance = [repo.add(f"work-{number:03d}", "pending") for number in range(200)], random.Random(1)
    repo.ok("init")
    repo.commit()
    worlds, context = [repo.clone(f"machine{number}") for number in range(8)], processes()
    acknowledged, pipes, clients = [], [], {}

    def start(number):
        ours, theirs = context.Pipe(duplex=False)
        order = names[number % 2 :: 2] + names[1 - number % 2 :: 2]
        clients[number] = context.Process(target=_claim, args=(worlds[number].root, order, theirs, dict(os.environ)))
        clients[number].start()
        theirs.close()
        pipes.append(ours)

    for number in range(8):
        start(number)
    while pipes:
        for pipe in wait(pipes, 120) or pytest.fail("the race has stalled"):
            try:
                acknowledged.append(pipe.recv())
            except EOFError:
                pipes.remove(pipe)
                continue
            if len(acknowledged) % 15 == 0:
                clients[victim := chance.randrange(8)].kill()
                clients[victim].join()
                start(victim)
            if len(acknowledged) % 70 == 0:
                server.crash()
                server.start()
    for client in clients.values():
        client.join()
    assert [client.exitcode for client in clients.values()] == [0] * 8
    won = dict(server.sql("SELECT id, stream FROM xledger_events WHERE type = 'scope.activated'"))
    assert sorted(won.values()) == names
    assert len(set(acknowledged)) == len(acknowledged) > 180
    assert set(acknowledged) <= won.keys()
    for world in worlds[:2]:
        world.ok("ledger:sync")
        world.ok("ledger:verify")
        assert (world.json("ledger:conflicts"), len(world.json("scope:list", "--folder=active"))) == ([], 200)


def test_a_redaction_reaches_the_hub_and_its_clients(server, repo, person):
    name, event = leak(repo)
    repo.commit()
    clone = repo.clone("clone")
    clone.ok("ledger:sync")
    correct(repo, name)
    repo.ok("ledger:redact", event, "--reason=r")
    with pytest.raises(psycopg.Error, match="append-only"):
        server.sql("UPDATE xledger_events SET data = NULL")
    clone.ok("ledger:rebuild", "--latest")
    assert (traces(clone), server.sql("SELECT 1 FROM xledger_events WHERE strpos(data, %s) > 0", SECRET)) == ([], [])


@posix_only
def test_a_kept_connection_is_not_shared_with_a_forked_child_and_is_closed_at_exit(server, repo):
    script = """if True:
        import os, xledger
        xledger.connect(".").create("Parent")
        for clone in "../a", "../b":
            if not os.fork():
                for number in range(6):
                    xledger.connect(clone).create(f"Work {clone[-1]} {number}")
                raise SystemExit
        assert [os.wait()[1], os.wait()[1]] == [0, 0]
        xledger.connect(".").create("Last")
    """
    repo.clone("a"), repo.clone("b")
    abandoned = "SELECT sum(sessions_abandoned) FROM pg_stat_database"
    before = server.sql(abandoned)
    result = repo.spawn(program=(sys.executable, "-c", script))
    assert (result.code, len(repo.json("scope:list"))) == (0, 14), result
    assert server.sql(abandoned) == before


def test_a_kept_connection_that_the_server_has_dropped_is_replaced(server, repo):
    repo.ok("ledger:sync")
    repo.create("First")
    others = "FROM pg_stat_activity WHERE application_name LIKE 'scope:create%'"
    assert server.sql(f"SELECT pg_terminate_backend(pid, 5000) {others}") == [(True,)] or ALL_POOLED
    repo.create("Second")
