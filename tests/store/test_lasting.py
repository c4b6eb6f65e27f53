"""What an earlier release stored opens, whole, and rebuilds the same bytes."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.world import REPOSITORY, World

FROZEN = sorted(path.parent for path in (REPOSITORY / "tests/lasting").glob("*/ledger.db"))
RENDERS = ("roadmap:render", "spec:render", "prd:render", "backlog:render", "decision:journal", "roadmap:progress")


@pytest.mark.parametrize("with_database", [True, False])
@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: path.name)
def test_it_rebuilds_the_same_bytes(empty, frozen, with_database):
    empty.git("init")
    shutil.copytree(frozen / "events", empty.root / ".xledger")
    if with_database:
        empty.database.parent.mkdir()
        shutil.copyfile(frozen / "ledger.db", empty.database)
    empty.ok("ledger:verify")
    for verb in ("ledger:rebuild", *RENDERS):
        empty.ok(verb)
    rebuilt = {
        path: content for path, content in empty.tree().items() if not path.startswith((".xledger", "xbrief/.triage"))
    }
    assert rebuilt == World(frozen / "files").tree()
    assert empty.json("triage:history", "a/b#1")[1]["decision"] == "reset"


def test_every_event_type_is_frozen(empty):
    types = set()
    for frozen in FROZEN:
        with closing(sqlite3.connect(f"{(frozen / 'ledger.db').as_uri()}?immutable=1", uri=True)) as db:
            types.update(db.execute("SELECT type, json_extract(envelope, '$.schema') FROM events"))
    assert {(name, each["x-schema"]) for name, each in empty.json("ledger:schema")["events"].items()} - types == set()
