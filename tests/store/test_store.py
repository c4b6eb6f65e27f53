import json
import os
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.support.given import author
from tests.support.world import XLEDGER, World, posix_only
from xledger.ledger.store import database, integrity, log
from xledger.ledger.store.event import Payload, payload, seal
from xledger.migrations import HEAD, blank, runner
from xledger.migrations.schema import metadata
from xledger.projections.tables import READ_TABLES


def test_the_migrations_make_the_schema():
    with closing(database.connect(":memory:")) as db, runner.schema_change(db) as connection:
        runner.upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert database.revision(db) == HEAD


def test_a_new_database_is_what_the_migrations_make(empty):
    assert blank.statements() == blank.from_migrations(), "python -m xledger.migrations.blank"
    empty.ok("init")
    with closing(database.connect(str(empty.database))) as db, runner.schema_change(db) as connection:
        only_ours = {
            "include_name": lambda name, kind, parents: (
                not (name or "").startswith("search_") or name == "search_numbers"
            )
        }
        differences = compare_metadata(MigrationContext.configure(connection, opts=only_ours), metadata)
        assert [change[1].name for change in differences] == ["search"]
        assert database.revision(db) == HEAD


def test_the_hashes_can_be_checked_with_plain_sql(world):
    name = world.create("Ünï 😀", then=["promote"])
    chain, previous = "", []
    for event_id, envelope, data, stored in world.sql("SELECT id, envelope, data, chain FROM events ORDER BY position"):
        chain, fields = sha256((chain + event_id).encode()).hexdigest(), json.loads(envelope)
        assert (sha256(envelope.encode()).hexdigest(), sha256(data.encode()).hexdigest()) == (
            event_id,
            fields["payload"],
        )
        assert stored == chain
        if fields["stream"] == name:
            assert (fields["parents"], fields["version"]) == (previous[-1:], len(previous) + 1)
            previous.append(event_id)
    assert len(previous) == 2


@pytest.mark.parametrize(
    "statement", ["UPDATE events SET actor = 'x'", "DELETE FROM events", "REPLACE INTO events SELECT * FROM events"]
)
def test_the_log_is_append_only(world, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        world.sql(statement)


@pytest.mark.parametrize(
    ("statement", "position"),
    [
        ("UPDATE events SET data = replace(data, 'Work', 'Play') WHERE position = 3", 3),
        ("UPDATE events SET data = NULL WHERE position = 2", 2),
        ("UPDATE events SET envelope = replace(envelope, 'operator', 'other') WHERE position = 3", 3),
        ("UPDATE events SET actor = 'other' WHERE position = 3", 3),
        ("UPDATE events SET chain = '' WHERE position = 3", 3),
        ("DELETE FROM events WHERE position = 3", 4),
    ],
)
def test_verification_names_the_first_bad_event(world, statement, position):
    world.create("Work", then=["promote", "activate"])
    for trigger in integrity.TRIGGERS:
        world.sql(f"DROP TRIGGER {trigger}")
    assert world.refused("ledger:verify")["code"] == "log-unprotected"
    world.sql(statement)
    assert world.refused("ledger:verify")["position"] == position
    assert world.refused("ledger:rebuild", exit_code=2)["code"] == "store-damaged"


@pytest.mark.parametrize(
    "statement",
    ["UPDATE scopes SET status = 'completed'", "DELETE FROM transitions", "INSERT INTO scope_tags VALUES ('x', 'y')"],
)
def test_a_read_table_that_differs_is_found_and_rebuilt(world, statement):
    world.create("Work", then=["promote"])
    world.sql(statement)
    assert world.refused("ledger:verify")["code"] == "tables-differ"
    world.ok("ledger:rebuild")
    world.ok("ledger:verify")


def test_every_table_but_the_log_can_be_dropped(world):
    name = world.create("Work", then=["promote"])
    for table in (*READ_TABLES, "memos", "due_writes"):
        world.sql(f"DROP TABLE {table}")
    assert world.refused("scope:list", exit_code=2)["fix"] == "xledger ledger:rebuild"
    world.ok("ledger:rebuild")
    assert world.status_of(name) == "pending"


@pytest.mark.parametrize("verb", ["status", "init", "ledger:rebuild"])
def test_a_newer_database_asks_for_an_upgrade(world, verb):
    world.sql("UPDATE alembic_version SET version_num = '9999'")
    before = world.database.read_bytes()
    assert world.refused(verb, exit_code=2)["code"] == "upgrade-needed"
    assert world.database.read_bytes() == before


@pytest.mark.parametrize(("kind", "schema"), [("scope.teleported", 1), ("scope.promoted", 99)])
def test_a_newer_event_blocks_writes_to_its_stream_alone(world, kind, schema):
    @payload
    class Newer(Payload):
        TYPE, SCHEMA = kind, schema

    name, other = world.create("A"), world.create("B")
    with closing(database.connect(str(world.database))) as db:
        [root] = log.of_stream(db, name)
        log.append(db, [seal(name, Newer(), author(), (root.id,), 2), seal("future/x", Newer(), author(), (), 1)])
    assert world.refused("scope:promote", name, exit_code=2)["code"] == "upgrade-needed"
    world.ok("scope:promote", other)
    world.ok("ledger:verify")
    assert world.status_of(name) == "proposed"


def test_without_wal_the_rollback_journal_serves(empty, monkeypatch):
    connect = sqlite3.connect
    no_shared_memory = "unix-none" if os.name == "posix" else "win32-none"
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **more: connect(f"file:{path}?vfs={no_shared_memory}", uri=True, **more)
    )
    empty.ok("init")
    assert empty.status_of(empty.create("A", then=["promote"])) == "pending"
    assert empty.sql("PRAGMA journal_mode") == [("delete",)]


def test_the_database_uses_wal(world):
    assert world.sql("PRAGMA journal_mode") == [("wal",)]


@posix_only
def test_a_read_only_git_directory(repo):
    name = repo.create("A")
    # Root ignores permissions, unless it gives that right up.
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    if drop and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere, and setpriv is absent")
    for path in [*(repo.root / ".git").rglob("*"), repo.root / ".git"]:
        path.chmod(path.stat().st_mode & ~0o222)
    repo.add("unrecorded")
    for args in (
        *(["status"], ["scope:list"], ["scope:show", name], ["lifecycle:stats", "--as-of=2026-01-01"]),
        *(["ledger:verify"], ["xbrief:validate"], ["ledger:rebuild", "--out", str(repo.root.parent / "out")]),
    ):
        result = repo.spawn(*args, program=[*drop, XLEDGER])
        assert result.code == 0, result
    for args in (["scope:promote", name], ["init"]):
        result = repo.spawn(*args, program=[*drop, XLEDGER])
        assert (result.code, f"Allow writes to {repo.database.parent}" in result.err) == (2, True)
    assert list(repo.root.rglob("*.db")) == [repo.database]


def test_git_comes_later(world):
    name = world.create("A", then=["promote"])
    ids = world.sql("SELECT id FROM events")
    world.git("init")
    assert world.status_of(name) == "pending"
    assert world.sql("SELECT id FROM events") == ids
    assert list(world.root.rglob("*.db")) == [world.root / ".git/xledger/ledger.db"]


@pytest.mark.parametrize("fixture", ["world", "repo"])
def test_the_folder_is_moved(request, fixture, tmp_path):
    world = request.getfixturevalue(fixture)
    name = world.create("A", then=["promote"])
    moved = World(world.root.rename(tmp_path / "moved"))
    assert moved.json("scope:activate", name)["status"] == "running"


def test_a_project_moves_within_its_repository(empty):
    empty.git("init")
    project = World(empty.root / "app")
    project.ok("init", "--project-root=.")
    name, path = project.create("A"), project.database
    copy = World(shutil.copytree(project.root, empty.root / "copy"))
    assert copy.database != path
    moved = World(project.root.rename(empty.root / "renamed"))
    assert (moved.status_of(name), moved.database) == ("proposed", path)


def test_the_database_can_be_put_elsewhere(empty, tmp_path, monkeypatch):
    monkeypatch.setenv("XLEDGER_DB", str(tmp_path / "a #?%" / "own.db"))
    empty.ok("init")
    assert empty.json("status")["database"] == str(tmp_path / "a #?%" / "own.db")


def test_a_damaged_database_gets_a_message(world):
    world.database.write_bytes(b"not a database" * 99)
    assert world.refused("status", exit_code=2)["code"] == "store-damaged"


def test_everyday_verbs_read_no_other_history(world, monkeypatch):
    for number in range(5):
        world.create(f"Old {number}", then=["promote", "activate", "complete"])
    world.ok("status")
    read = set()
    unseal = log.unseal
    monkeypatch.setattr(log, "unseal", lambda *row: read.add(unseal(*row).stream) or unseal(*row))
    name = world.create("New", then=["promote", "activate", "complete"])
    for verb in ("scope:list", "lifecycle:stats", "roadmap:render", "project:render", "status", "ledger:record"):
        world.ok(verb)
    assert {stream for stream in read if not stream.startswith("generation/")} == {name, "document/PROJECT-DEFINITION"}
