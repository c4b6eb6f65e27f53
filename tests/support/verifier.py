"""A verifier written from docs/format.md, with the standard library alone: verifier.py ROOT DATABASE CHECKPOINT."""

import hashlib
import json
import sqlite3
import sys
from pathlib import Path


def sha(content):
    return hashlib.sha256(content).hexdigest()


def require(condition, cause):
    if not condition:
        raise ValueError(cause)


def check_set(events):
    """`events` maps each id to the bytes of its envelope and of its payload."""
    for event_id, (envelope, _) in events.items():
        require(sha(envelope) == event_id, f"id of {event_id}")
    envelopes = {event_id: json.loads(envelope) for event_id, (envelope, _) in events.items()}
    redacted = {json.loads(events[each][1])["event"] for each in events if envelopes[each]["type"] == "ledger.redacted"}
    for event_id, fields in envelopes.items():
        data, parents = events[event_id][1], [envelopes[parent] for parent in fields["parents"]]
        require(event_id in redacted if data is None else sha(data) == fields["payload"], f"payload of {event_id}")
        require(all(parent["stream"] == fields["stream"] for parent in parents), f"parents of {event_id}")
        require(
            fields["version"] == 1 + max((each["version"] for each in parents), default=0), f"version of {event_id}"
        )


def from_database(path):
    events, chain, copied = {}, "", ("stream", "type", "at", "actor", "session", "command")
    query = f"SELECT position, id, chain, CAST(envelope AS BLOB), CAST(data AS BLOB), {', '.join(copied)} FROM events"
    for number, (position, event_id, stored, envelope, data, *columns) in enumerate(
        sqlite3.connect(path).execute(f"{query} ORDER BY position"), 1
    ):
        chain = sha((chain + event_id).encode())
        require((position, stored) == (number, chain), f"chain at {position}")
        require(columns == [json.loads(envelope)[key] for key in copied], f"columns at {position}")
        events[event_id] = envelope, data
    return events


def from_files(root):
    events = {}
    for path in Path(root).glob(".xledger/*/*.jsonl"):
        ids = []
        for line in path.read_bytes().splitlines():
            envelope, _, data = line[84:-1].partition(b',"data":')
            ids.append(line[7:71].decode())
            events[ids[-1]] = envelope, None if data == b"null" else data
        name = sha("".join(sorted(ids)).encode())[:32]
        require((path.parent.name, path.stem) == (name[:2], name), f"name of {path.name}")
    return events


def main(root, database, checkpoint):
    stored, carried = from_database(database), from_files(root)
    for events in (stored, carried):
        check_set(events)
        for stream, heads in json.loads(Path(checkpoint).read_bytes())["heads"].items():
            require(events.keys() >= set(heads), f"heads of {stream}")
    return f"{len(stored)} events"


if __name__ == "__main__":
    try:
        print(main(*sys.argv[1:]))
    except (ValueError, KeyError) as cause:
        print("bad", cause)
