"""A hub that says nothing, or whose lock a stalled client holds."""

import time

import pytest

from tests.support import postgres
from tests.support.stalling import HASTY, falling_silent, resume, silent_port, suspended
from tests.support.world import finish, posix_only

needs_postgres = pytest.mark.skipif(not postgres.INITDB, reason="PostgreSQL is not installed")


@pytest.fixture(scope="module")
def server():
    with postgres.server() as running:
        yield running


def given_up(world, url, *args):
    began = time.monotonic()
    result = world.spawn(*args, "--json", program=HASTY, env={"XLEDGER_HUB": url})
    assert time.monotonic() - began < 9
    assert (result.code, result.json["error"]["code"]) == (1, "hub-unavailable"), result
    assert "--offline" in result.json["error"]["fix"]
    return result


def test_a_hub_that_accepts_and_says_nothing(repo, monkeypatch):
    name, other = repo.create("Work"), repo.create("Other", then=["promote"])
    with silent_port() as port:
        url = f"postgresql://hub@127.0.0.1:{port}/hub?connect_timeout=60"
        assert given_up(repo, url, "scope:promote", name).err == "Waiting for the hub to answer.\n"
        with repo.start("scope:promote", name, env={"XLEDGER_HUB": url}) as writer:
            writer.stderr.readline()
            monkeypatch.setenv("XLEDGER_HUB", url)
            for args in (["next"], ["status"], ["scope:show", name], ["scope:undo", other, "--dry-run"]):
                repo.ok(*args)
            assert writer.poll() is None
            writer.kill()


@needs_postgres
@pytest.mark.parametrize("words", [b"pg_catalog.version", b"FROM xledger_events", b"COMMIT\0"])
def test_a_hub_that_falls_silent(server, repo, monkeypatch, words):
    monkeypatch.setenv("XLEDGER_HUB", server.url)
    monkeypatch.setenv("XLEDGER_HUB_PROJECT", words.hex())
    name = repo.create("Work")
    with falling_silent(server.port, words) as port:
        error = given_up(repo, server.url.replace(str(server.port), str(port)), "scope:promote", name).json["error"]
    is_recorded = words == b"COMMIT\0"
    assert ("may have recorded" in error["message"]) == is_recorded
    repo.ok("ledger:sync")
    assert (repo.status_of(name), repo.states()) == ("pending" if is_recorded else "proposed", [])


@needs_postgres
@posix_only
def test_a_stalled_client_holds_the_hubs_lock(server, repo, monkeypatch):
    monkeypatch.setenv("XLEDGER_HUB", server.url)
    monkeypatch.setenv("XLEDGER_HUB_PROJECT", "stalled")
    name = repo.create("Work")
    repo.commit()
    clone = repo.clone("clone")
    time.sleep(0.06)
    repo.ok("status")
    with suspended(repo, 1, "scope:create", "--title=Stalled", "--actor=ann") as stalled:
        holder = f"scope:create (pid {stalled.pid}, actor ann"
        result = given_up(clone, server.url, "scope:promote", name)
        assert result.err.startswith(f"Waiting for {holder}")
        assert holder in result.json["error"]["message"]
        patient = clone.start("scope:promote", name)
        patient.stderr.readline()
        assert (resume(stalled), finish(patient).code) == (0, 0)
