"""Tampering is found every time, and an honest ledger raises no alarm."""

import hashlib
import json
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import jsonschema
import pytest

from tests.support.world import REPOSITORY, World, at_a_terminal, posix_only

needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")

COLUMNS = ("id", "stream", "type", "at", "actor", "session", "command", "envelope", "data")


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def honest(repo, person):
    for number in range(3):
        name = repo.create(f"Work {number}", "Secret-0123456789", "Two", then=["promote", "activate"])
    repo.edit(name, lambda plan: plan["items"][0].update(title="One") or plan.pop("acceptance"))
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=é😀")
    repo.ok("evidence:waive", name, "--item=2", "--disposition=waived", "--reason=No")
    repo.ok("ledger:redact", repo.json("scope:show", name)["events"][0]["id"], "--reason=A secret")
    repo.ok("session:ready", "--session-id=ann")
    repo.ok("scope:complete", name, "--session-id=ann")
    repo.commit()
    return repo


def rewrite(world, change, *, rechain=False):
    """Change the rows behind the triggers' back, and put the triggers in place again."""
    with closing(sqlite3.connect(world.database, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        rows, chain = [dict(row) for row in db.execute("SELECT * FROM events ORDER BY position")], ""
        result = change(rows)
        db.executescript("".join(f"DROP TRIGGER {name};" for name, _ in triggers) + "BEGIN; DELETE FROM events")
        for position, row in enumerate(rows, 1):
            chain = sha(chain + row["id"])
            values = position, *(row[key] for key in COLUMNS), chain if rechain else row["chain"]
            db.execute(f"INSERT INTO events VALUES ({', '.join('?' * len(values))})", values)
        db.executescript("".join(f"{sql};" for _, sql in triggers))
    return result


def resealed(row, **changes):
    envelope = json.dumps(json.loads(row["envelope"]) | changes)
    return (
        row | {key: value for key, value in changes.items() if key in row} | {"envelope": envelope, "id": sha(envelope)}
    )


def alter(rows, at, chance):
    column = chance.choice([key for key in (*COLUMNS, "chain") if rows[at][key]])
    text, spot = rows[at][column], chance.randrange(len(rows[at][column]))
    rows[at][column] = text[:spot] + ("#" if text[spot] != "#" else "%") + text[spot + 1 :]


def blank(rows, at, chance):
    rows[at]["data"] = None if rows[at]["data"] and rows[at]["type"] != "ledger.redacted" else "{}"


def remove(rows, at, chance):
    del rows[at]


def insert(rows, at, chance):
    rows.insert(at, resealed(rows[at], actor="mallory"))


def reorder(rows, at, chance):
    rows[at], rows[at + 1] = rows[at + 1], rows[at]


def copy_of(world, name):
    return World(shutil.copytree(world.root, world.root.with_name(name)))


@pytest.mark.parametrize("tamper", [alter, blank, remove, insert, reorder])
def test_seeded_tampering_names_the_first_bad_event(honest, tamper):
    count = honest.json("ledger:verify")["events"]
    for seed in range(12):
        chance, world = random.Random(seed), copy_of(honest, f"copy{seed}")
        at = chance.randrange(count - 1)
        first = rewrite(world, lambda rows, at=at, chance=chance: tamper(rows, at, chance) or rows[at]["id"])
        error = world.refused("ledger:verify")
        assert (error["code"], error["event"], error["position"]) == ("log-altered", first, at + 1)


def test_a_removal_that_is_chained_over(honest):
    rewrite(honest, lambda rows: rows.remove(next(r for r in rows if r["type"] == "scope.promoted")), rechain=True)
    assert "its parent" in honest.refused("ledger:verify")["message"]
    assert honest.refused("ledger:rebuild", exit_code=2)["code"] == "store-damaged"


def test_each_read_table_is_compared(honest):
    from xledger.projections.tables import READ_TABLES

    for table in (each for each in READ_TABLES if honest.sql(f"SELECT 1 FROM {each}")):
        world = copy_of(honest, table)
        world.sql(f"DELETE FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table})")
        assert world.refused("ledger:verify")["differences"][0].startswith(table)


def test_a_row_that_names_a_stream_of_another_kind(honest):
    honest.sql("INSERT INTO scope_tags VALUES ('document/PROJECT-DEFINITION', 'x')")
    assert honest.refused("ledger:verify")["code"] == "tables-differ"


def test_a_checkpoint_finds_a_cut_tail_in_any_clone(honest, tmp_path):
    honest.worktree("side").create("On another branch")
    count = honest.event_count()
    honest.ok("ledger:checkpoint", "--out", checkpoint := tmp_path / "checkpoint.json")
    assert honest.event_count() == count
    honest.ok("scope:create", "--title=Later", "--session-id=ann")
    whole, cut = honest.clone("whole"), honest.clone("cut")
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b"\n", b"\r\n"))
    for world in (honest, whole):
        world.ok("ledger:verify", "--checkpoint", checkpoint)
    next(path for path in cut.event_files() if b"scope.completed" in path.read_bytes()).unlink()
    cut.ok("ledger:verify")
    assert cut.refused("ledger:verify", "--checkpoint", checkpoint)["code"] == "checkpoint-missed"
    rewrite(honest, lambda rows: [rows.pop() for _ in "12"])
    assert "rows of the log" in honest.refused("ledger:verify", "--checkpoint", checkpoint)["message"]


def test_a_checkpoint_finds_a_recomputed_history(world, tmp_path):
    def forge(rows):
        ids = {}
        for number, row in enumerate(rows):
            parents = [ids[each] for each in json.loads(row["envelope"])["parents"]]
            rows[number] = resealed(row, actor="mallory", parents=parents)
            ids[row["id"]] = rows[number]["id"]

    world.create("Work", then=["promote"])
    world.ok("ledger:checkpoint", "--out", checkpoint := tmp_path / "checkpoint.json")
    rewrite(world, forge, rechain=True)
    world.ok("ledger:rebuild")
    world.ok("ledger:verify")
    assert world.refused("ledger:verify", "--checkpoint", checkpoint)["code"] == "checkpoint-missed"


@pytest.fixture
def keys(tmp_path, world):
    for name in ("ann", "mallory"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    world.put("signers", f"ann@example.invalid {(tmp_path / 'ann.pub').read_text()}")
    return tmp_path / "ann", tmp_path / "mallory"


@needs_ssh
def test_a_signed_checkpoint(world, keys, tmp_path):
    good, forged, unsigned = (tmp_path / f"{name}.json" for name in ("good", "forged", "unsigned"))
    for path, key in ((good, ["--key", keys[0]]), (forged, ["--key", keys[1]]), (unsigned, [])):
        world.ok("ledger:checkpoint", "--out", path, *key)
    assert "unverified" in world.ok("ledger:verify", "--checkpoint", good).out
    world.ok("policy:set", "allowedSigners", "signers")
    assert world.json("ledger:verify", "--checkpoint", good)["signed_by"] == "ann@example.invalid"
    good.write_text(good.read_text().replace('"position": 2', '"position": 0'))
    for path in (good, forged, unsigned):
        assert world.refused("ledger:verify", "--checkpoint", path)["code"] == "bad-signature"


@needs_ssh
def test_policy_makes_signed_approvals_mandatory(world, keys, person, monkeypatch):
    name = world.create("Work", "One", then=["promote", "activate"])
    grant, waive = (
        ["authz:grant", "--operations=merge"],
        ["evidence:waive", name, "--item=1", "--disposition=waived", "--reason=No"],
    )
    for args in (grant, waive):
        world.ok(*args)
    for args in (["authz:show"], ["scope:show", name], ["ledger:audit"]):
        assert "unverified" in world.ok(*args).out
    world.ok("policy:set", "allowedSigners", "signers")
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    assert world.refused("authz:check", "--operation=merge")["code"] == "authz-grant-unsigned"
    assert "not signed" in world.refused("scope:complete", name)["message"]
    for args in (grant, waive):
        for key in ([], ["--key", keys[1]]):
            assert world.refused(*args, *key)["code"] == "signature-required"
        world.ok(*args, "--key", keys[0])
    for args in (["authz:show"], ["scope:show", name], ["ledger:audit"]):
        assert "signed by ann@example.invalid" in world.ok(*args).out
    world.ok("authz:check", "--operation=merge")
    world.edit(name, lambda plan: plan["items"].append(plan["items"][0] | {"title": "Copied"}))
    assert [each["item"] for each in world.refused("scope:complete", name)["unmet"]] == ["2"]


@needs_ssh
def test_a_retired_key_keeps_its_earlier_signatures(world, keys, person, clock):
    name = world.create("Work", "One", then=["promote", "activate"])
    world.ok("policy:set", "allowedSigners", "signers")
    world.ok("evidence:waive", name, "--item=1", "--disposition=waived", "--reason=No", "--key", keys[0])
    who, key = (world.root / "signers").read_text().split(" ", 1)
    for retired, signer in (("20260705", who), ("20260625", None)):
        world.put("signers", f'{who} valid-before="{retired}" {key}')
        assert world.json("scope:show", name)["items"][0]["signed_by"] == signer


@needs_ssh
@posix_only
def test_a_key_asks_for_its_passphrase_at_the_terminal_even_with_a_display(world, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "open sesame", "-f", tmp_path / "key"], check=True)
    words = ("ledger:checkpoint", "--out=signed.json", f"--key={tmp_path / 'key'}")
    result = at_a_terminal(
        world, *words, typed="open sesame", after="passphrase", env={"DISPLAY": ":9", "SSH_ASKPASS": "false"}
    )
    assert result.code == 0 and "SSH SIGNATURE" in (world.root / "signed.json.sig").read_text(), result


def test_every_event_fits_its_schema(honest):
    schemas = honest.json("ledger:schema")
    for line in map(json.loads, honest.ok("ledger:export").out.splitlines()):
        jsonschema.validate(line["envelope"], schemas["envelope"])
        if line["data"] is not None:
            jsonschema.validate(line["data"], schemas["events"][line["envelope"]["type"]])
    documented = set(re.findall(r"`([a-z]+\.[a-z_]+)`", (REPOSITORY / "docs/format.md").read_text()))
    assert schemas["events"].keys() - documented == set()


def test_the_independent_verifier(honest, tmp_path):
    def verdict(world):
        argv = [
            sys.executable,
            "-I",
            "-S",
            REPOSITORY / "tests/support/verifier.py",
            world.root,
            world.database,
            checkpoint,
        ]
        return subprocess.run(argv, capture_output=True, text=True).stdout.strip()

    honest.ok("ledger:checkpoint", "--out", checkpoint := tmp_path / "checkpoint.json")
    assert verdict(honest) == f"{honest.event_count()} events"
    for number, tamper in enumerate([alter, blank, remove, insert, reorder]):
        rewrite(
            world := copy_of(honest, f"copy{number}"), lambda rows, tamper=tamper: tamper(rows, 5, random.Random(1))
        )
        assert verdict(world).startswith("bad")
    path = honest.event_files()[0]
    path.write_bytes(path.read_bytes().replace(b'"schema":1', b'"schema":2'))
    assert verdict(honest).startswith("bad")
