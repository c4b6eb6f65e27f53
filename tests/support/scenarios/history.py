"""Reading, proving, mending and exchanging the ledger."""

import shutil

import pytest

from tests.support import postgres
from tests.support.scenarios.reports import LAUNCH
from tests.support.scenarios.scopes import see_every_file_state
from tests.support.scenarios.stage import prepares
from tests.support.world import REPOSITORY, World


def _finish_under_a_lease(stage):
    stage.patch.setenv("DEFT_SESSION_ID", "ann")
    stage.do("session:start")
    stage.finish(stage.scope("running"))


def _work_as_a_member_and_under_a_grant(stage):
    stage.scope("pending", "Checkout")
    stage.put("stories.json", {"stories": [{"id": "pay", "title": "Pay", "items": ["It pays"]}]})
    stage.do(
        "authz:grant --parent checkout --draft stories.json --confirm --actor ann",
        "occupancy:grant --child-session-id bob --role leaf-implementation",
        "scope:decompose checkout --draft stories.json --session-id bob",
    )


@prepares("ledger:log")
def log(stage):
    _finish_under_a_lease(stage)
    stage.example()
    stage.see("scope-not-found", "--scope nothing")
    _work_as_a_member_and_under_a_grant(stage)
    stage.see("by a member, and under a grant", "--scope pay")
    frozen = World(stage.root.with_name("frozen"))
    frozen.git("init")
    frozen.put(frozen.database, (REPOSITORY / "tests/lasting/0.1.0/ledger.db").read_bytes())
    stage.see("every type of event", "--project-root", frozen.root)


@prepares("scope:history")
def history(stage):
    _finish_under_a_lease(stage)
    stage.example(shows="events")
    stage.see("scope-not-found", "rate-limit --as-of 2026-01-01")
    _work_as_a_member_and_under_a_grant(stage)
    stage.see("by a member, and under a grant", "pay")


@prepares("ledger:diff")
def diff(stage):
    stage.clock.advance(days=-1)
    stage.scope()
    stage.clock.advance(days=1)
    stage.do("scope:promote rate-limit")
    stage.example()
    stage.see("event-not-found", "00000000")


@prepares("ledger:audit", fixture="repo")
def audit(stage):
    stage.finish(stage.scope("running"))
    stage.example()
    name = stage.scope("running", "Basket")
    stage.edit(name, status="completed")
    stage.move(name, "completed")
    stage.do("ledger:record")
    stage.see("a gate was bypassed", "--fail-on any")
    stage.plant_a_damaged_event_file()
    stage.see("event-file-refused", "--fail-on any")


@prepares("ledger:schema", fixture="empty")
def schema(stage):
    stage.example()
    stage.see("every type")


@prepares("ledger:verify", fixture="repo")
def verify(stage):
    name = stage.scope()
    stage.example(shows="events")
    key = stage.ssh_key()
    stage.ok("ledger:checkpoint", "--out=signed.json", "--key", key)
    stage.see("a signed checkpoint", "--checkpoint signed.json --allowed-signers allowed_signers")
    stage.put("signed.json", "{}")
    stage.see("bad-signature", "--checkpoint signed.json")
    stage.see("bad-checkpoint", "--checkpoint", stage.put("empty.json", "{}"))

    ahead = World(shutil.copytree(stage.root, stage.root.with_name("ahead")))
    ahead.ok("scope:promote", name)
    ahead.ok("ledger:checkpoint", "--out=later.json")
    stage.see("checkpoint-missed", "--checkpoint", ahead.root / "later.json")

    damaged = stage.plant_a_damaged_event_file()
    stage.see("event-file-refused")
    damaged.unlink()
    stage.sql("UPDATE scopes SET title = 'Altered'")
    stage.see("tables-differ")
    stage.do("ledger:rebuild")
    _remove_triggers(stage)
    stage.see("log-unprotected")
    stage.sql("UPDATE events SET actor = 'mallory'")
    stage.see("log-altered")


def _remove_triggers(stage):
    for (trigger,) in stage.sql("SELECT name FROM sqlite_master WHERE type = 'trigger'"):
        stage.sql(f"DROP TRIGGER {trigger}")


@prepares("ledger:checkpoint")
def checkpoint(stage):
    stage.scope()
    stage.ssh_key()
    stage.example(shows="signed")
    stage.see("in-the-way", "--out checkpoint.json")
    stage.see("cannot-sign", "--out other.json --key checkpoint.json")
    _remove_triggers(stage)
    stage.sql("UPDATE events SET actor = 'mallory'")
    stage.see("log-altered", "--out other.json")


@prepares("ledger:redact")
def redact(stage):
    name = stage.scope(narratives={"Overview": "The password is hunter2-0123456789"})
    stage.edit(name, narratives={"Overview": "The password is hunter2-0123456789, still"})
    stage.do("ledger:record")
    stage.edit(name, narratives={"Overview": "Ask for the password"})
    stage.do("ledger:record")
    _, leaked, _, latest = (each["id"] for each in stage.do("scope:show rate-limit")["events"])
    stage.example({"3fa85f64": leaked[:8]}, shows="redacted")
    stage.see("not-redactable", f"{stage.do('scope:promote rate-limit')['event']} --reason Why --confirm")
    stage.see("not-superseded", f"{latest} --reason Why --confirm")
    stage.see("event-not-found", "00000000 --reason Why --confirm")


@prepares("ledger:record")
def record(stage):
    stage.edit(stage.scope(), title="Edited by hand")
    stage.example(shows="recorded")
    stage.untidy()
    stage.see("an unreadable file")


@prepares("ledger:rebuild", fixture="repo")
def rebuild(stage):
    name = stage.scope()
    stage.example()
    out = World(stage.root.with_name("out"))
    stage.see("into another folder", "--out", out.root)
    out.put(out.file(name), "Mine")
    stage.see("in-the-way", "--out", out.root)
    see_every_file_state(stage, "--check")
    stage.see("mending the files")


@prepares("ledger:forget")
def forget(stage):
    stage.do(f"xbrief:create {LAUNCH}")
    stage.example(shows="path")
    stage.see("sheet-not-found", "nothing.json")


@prepares("doctor")
def doctor(stage):
    stage.example()
    stage.untidy()
    stage.see("an unreadable file")


@prepares("ledger:conflicts", fixture="repo")
def conflicts(stage):
    stage.conflict()
    stage.example()


@prepares("ledger:resolve", fixture="repo")
def resolve(stage):
    stage.conflict()
    stage.see("not-a-side", "rate-limit --keep 00000000")
    stage.example({"3fa85f64": stage.do("ledger:conflicts")[0]["sides"][0]["id"][:8]})
    stage.commit()
    clone = stage.clone("namesake")
    for each in (stage, clone):
        each.create("Basket", f"From {each.root.name}")
        each.commit()
    stage.pull(clone, check=False)
    stage.do("ledger:rebuild")
    stage.commit()
    stage.see("two scopes of one name", "basket --keep", stage.do("ledger:conflicts")[0]["sides"][0]["id"])


@prepares("ledger:shelve", fixture="repo")
def shelve(stage):
    name = stage.scope("pending")
    stage.commit()
    stage.worktree("spike").ok("scope:activate", name)
    stage.example(shows="events")
    stage.see("a no-op", "rate-limit")
    stage.see("taking a branch back", "--branch spike --undo")
    stage.see("branch-not-found", "--branch nothing")
    stage.do("policy:set eventFiles false")
    stage.see("no-event-files", "rate-limit")


@prepares("ledger:sync", fixture="repo")
def sync(stage):
    if not postgres.INITDB:
        pytest.skip("PostgreSQL is not installed")
    stage.see("no-hub")
    stage.scope()
    with postgres.server() as hub:
        stage.patch.setenv("XLEDGER_HUB", hub.url)
        stage.example(shows="pushed", undo=lambda: hub.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public"))
    stage.see("hub-unavailable")


@prepares("ledger:export", "ledger:backup")
def copy_out(stage):
    stage.scope()
    stage.see("in-the-way", "--out", stage.example(shows="events")["out"])


@prepares("ledger:import")
def import_events(stage):
    other = World(shutil.copytree(stage.root, stage.root.with_name("other")))
    other.create("Rate-limit")
    other.ok("ledger:export", stage.root / "events.jsonl")
    stage.example(shows="imported")
    stage.see("a line is left out", "", stage.put("damaged.jsonl", "Damaged\n"))


@prepares("ledger:acknowledge")
def acknowledge(stage):
    stage.finish(stage.scope("running"))
    stage.example({"3f9a01c2": stage.do("ledger:audit")["findings"][0]["id"]}, shows="changed")
    stage.see("finding-not-found", "000000 --reason Why --confirm")
