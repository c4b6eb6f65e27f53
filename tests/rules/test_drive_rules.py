"""The review loop's rules, on the history that a release wrote."""

import sqlite3
from contextlib import closing

from tests.support.world import REPOSITORY
from xledger.ledger.review import drive
from xledger.ledger.scope.events import Unblocked
from xledger.ledger.store import log
from xledger.ledger.store.kinds import fold

FROZEN = REPOSITORY / "tests/lasting/0.1.0/ledger.db"
TASK = "2026-07-01-task"


def test_a_drive_lifts_the_block_that_the_first_release_made():
    with closing(sqlite3.connect(f"{FROZEN.as_uri()}?immutable=1", uri=True)) as db:
        history, reviews = (fold(name, log.of_stream(db, name)) for name in (TASK, f"review/{TASK}"))
    [stopped_at] = (event.at for event in reviews if event.type == "drive.stopped")
    history, reviews = history.as_of(stopped_at), reviews.as_of(stopped_at)
    assert drive.unblock(history.state, history, reviews) == [Unblocked("drive")]
