"""Replay and verification of a long log, beside the `eventsourcing` library and a bare loop.

Each measurement is a process of its own, so that its memory is its own.
"""

import argparse
import hashlib
import json
import os
import resource
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

import orjson
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate

import xledger
from benchmarks.project import name_of, run, steps_of
from benchmarks.timing import SMALL_PARENT, Row
from xledger.commands.adapters.caller import caller_at
from xledger.commands.work.open import opened as open_for_changes
from xledger.commands.work.open import read
from xledger.ledger.store import database, integrity, log
from xledger.ledger.store.event import Author
from xledger.ledger.store.kinds import fold
from xledger.ledger.times import exact
from xledger.projections import tables

STATUSES = {"scope.promoted": "pending", "scope.activated": "running", "scope.blocked": "blocked"}
STATUSES |= {"scope.unblocked": "running", "scope.completed": "completed"}


def project(state: dict, kind: str, actor: str, data: dict) -> dict:
    """The projector that both libraries run: each scope's status, text, evidence and last actor."""
    state["actor"] = actor
    if kind in STATUSES:
        state["status"] = STATUSES[kind]
    elif kind == "evidence.recorded":
        state.setdefault("evidence", {})[data["item"]] = data["pointer"]
    elif kind == "scope.created":
        state.update(status=data["status"], text=data["text"])
    return state


class Tracked(Aggregate):
    """The same events, as `eventsourcing` keeps them."""

    class Created(Aggregate.Created):
        name: str
        kind: str
        actor: str
        data: dict

    class Happened(Aggregate.Event):
        kind: str
        actor: str
        data: dict

        def apply(self, scope: "Tracked") -> None:
            project(scope.state, self.kind, self.actor, self.data)

    def __init__(self, name: str, kind: str, actor: str, data: dict) -> None:
        self.state = project({}, kind, actor, data)

    @staticmethod
    def create_id(name: str, **_: object):
        return uuid5(NAMESPACE_URL, name)


def peer(root: Path) -> Application:
    return Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(root / "peer.db")})


def build(root: Path, scopes: int) -> None:
    """The log alone, since neither measurement reads a table or a file."""
    root.mkdir(parents=True)
    run(root, "init")
    other = peer(root)
    with open_for_changes(caller_at(str(root), print)) as opened:
        for start in range(0, scopes, 1000):
            saved = []
            with database.transaction(opened.db):
                for number in range(start, min(start + 1000, scopes)):
                    stream, at = fold(name_of(number), ()), exact(datetime.now(UTC))
                    for step in steps_of(number, number / scopes, at):
                        for payload in step(stream.state):
                            stream.add(payload, Author(at, "agent:1", None, os.urandom(16).hex()))
                    first, *rest = (
                        {"kind": e.type, "actor": e.actor, "data": json.loads(e.data)}
                        for e in log.append(opened.db, stream)
                    )
                    saved.append(Tracked(stream.name, **first))
                    for fields in rest:
                        saved[-1].trigger_event(Tracked.Happened, **fields)
            other.save(*saved)


def our_replay(root: Path, scopes: int) -> int:
    with xledger.open_ledger(root) as ledger:
        states = ledger.replay(lambda state, event: project(state, event.type, event.actor, event.data), dict)
        return sum(state.get("status") == "completed" for _, state in states)


def peer_replay(root: Path, scopes: int) -> int:
    other = peer(root)
    return sum(
        other.repository.get(Tracked.create_id(name_of(n))).state["status"] == "completed" for n in range(scopes)
    )


def full_fold(root: Path, scopes: int) -> int:
    with read(caller_at(str(root), print)) as opened:
        streams = (stream for stream in tables.replay(opened.db) if "/" not in stream.name)
        return sum(stream.state.brief.status == "completed" for stream in streams)


def verification(root: Path, scopes: int) -> int:
    with read(caller_at(str(root), print)) as opened:
        assert integrity.first_fault(opened.db) is None
        return log.count(opened.db)


def bare_loop(root: Path, scopes: int) -> int:
    db, count = sqlite3.connect(root / ".deft/ledger.db"), 0
    for envelope, data in db.execute("SELECT CAST(envelope AS BLOB), CAST(data AS BLOB) FROM events ORDER BY position"):
        orjson.loads(envelope), orjson.loads(data), hashlib.sha256(envelope).digest(), hashlib.sha256(data).digest()
        count += 1
    return count


CASES = {each.__name__: each for each in (peer_replay, our_replay, full_fold, bare_loop, verification)}


def measure(root: Path, scopes: int, rounds: int) -> Iterator[Row]:
    argv = [*SMALL_PARENT, sys.executable, "-m", "benchmarks.replay", f"--scopes={scopes}", f"--keep={root}", "--only"]
    if not root.exists():
        subprocess.run([*argv, "build"], check=True)
    runs = [{name: json.loads(subprocess.check_output([*argv, name])) for name in CASES} for _ in range(rounds)]
    best = {name: min(each[name] for each in runs) for name in CASES}
    assert best["peer_replay"][2] == best["our_replay"][2] == best["full_fold"][2] > 0
    for label, name, beside, target in (
        (f"replay of {best['bare_loop'][2]:,} events by `eventsourcing`", "peer_replay", None, None),
        ("the same replay by xledger", "our_replay", "peer_replay", 0.5),
        ("the full fold, which also builds every brief", "full_fold", "peer_replay", 0.5),
        ("a bare loop that reads, parses and hashes them", "bare_loop", None, None),
        ("hash verification", "verification", "bare_loop", 2),
    ):
        seconds, megabytes, _ = best[name]
        other = {"peer_replay": "`eventsourcing`", "bare_loop": "the bare loop"}.get(beside, "")
        yield Row(label, seconds, beside and seconds / best[beside][0], other, target, megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scopes", type=int, required=True)
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--only", choices=["build", *CASES], required=True)
    options = parser.parse_args()
    if options.only == "build":
        build(options.keep, options.scopes)
    else:
        started, result = time.perf_counter(), CASES[options.only](options.keep, options.scopes)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(json.dumps([time.perf_counter() - started, peak, result]))


if __name__ == "__main__":
    main()
