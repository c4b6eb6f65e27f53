"""`xledger.connect`, as a script or a long-lived server uses it."""

import logging
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

import pytest

import xledger
from tests.support.world import World


def error_of(call, *args, **options):
    with pytest.raises(xledger.LedgerError) as caught:
        call(*args, **options)
    return caught.value


def test_work_goes_from_created_to_completed_and_nothing_is_printed(repo, capfd):
    with xledger.connect(repo.root, actor="bot") as ledger:
        scope = ledger.create("Rate-limit logins", items=["Five failures lock the account"])
        assert (scope.folder, ledger.next().action) == ("proposed", "scope:promote")
        assert ledger.promote(scope).status == "pending"
        assert ledger.activate("logins").path == f"xbrief/active/{scope.name}.xbrief.json"
        refusal = error_of(ledger.complete, scope.name)
        assert refusal.as_json() == repo.refused("scope:complete", scope.name)
        assert ledger.next().needs == ("--pointer",)
        ledger.record_evidence(scope, item=1, kind="test", pointer="tests/test_login.py")
        done = ledger.complete(scope)
        assert (ledger.scopes(), ledger.scopes(folder="active"), ledger.next().action) == ([done], [], "idle")
    assert capfd.readouterr() == ("", "")
    assert {each["actor"] for each in repo.json("ledger:log", "--scope", scope.name)} == {"bot"}
    repo.ok("ledger:rebuild", "--check")
    repo.commit()
    assert repo.clone("restored").status_of(scope.name) == "completed"


def test_the_advice_runs_as_a_command_from_anywhere(world, tmp_path):
    with chdir(world.root.parent), xledger.connect(world.root.name, actor="bot") as ledger, chdir(tmp_path.parent):
        name = ledger.create("Work").name
        World(tmp_path / "elsewhere").ok(*ledger.next().argv)
    assert world.json("scope:show", name)["events"][-1]["actor"] == "bot"


def test_threads_share_a_connection_and_each_scope_is_claimed_once(repo):
    with xledger.connect(repo.root, actor="bot") as ledger, ThreadPoolExecutor(8) as pool:
        names = [each.name for each in pool.map(lambda _: ledger.promote(ledger.create("Work")), range(8))]
        claims = list(pool.map(lambda _: ledger.next(claim=True), range(16)))
    assert len(set(names)) == 8
    assert sorted(each.scope for each in claims if each.claimed) == sorted(names)
    repo.ok("ledger:verify")
    repo.ok("ledger:rebuild", "--check")


def test_threads_open_fresh_clones_at_once(repo):
    name = repo.create("Work")
    repo.commit()

    def names_in(clone):
        with xledger.connect(clone.root) as ledger:
            return [each.name for each in ledger.scopes()]

    clones = [repo.clone(f"clone{number}") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(names_in, clones)) == [[name]] * 4


def test_a_connection_sees_what_others_did_since_and_logs_its_warnings(world, caplog):
    with xledger.connect(world.root) as ledger, caplog.at_level(logging.WARNING, "xledger"):
        name = world.create("Work")
        world.edit(name, title="Edited by hand")
        world.ok("policy:set", "wipCap", "0")
        assert error_of(ledger.promote, name).code == "wip-cap"
        world.ok("policy:set", "wipCap", "1")
        assert ledger.promote(name).title == "Edited by hand"
    assert "Recorded an outside change" in caplog.text


def test_the_session_is_the_one_that_the_lease_knows(world):
    world.ok("session:start", "--session-id=ann")
    with xledger.connect(world.root, session="ann") as own, xledger.connect(world.root, actor="bob") as other:
        assert error_of(other.promote, own.create("Work")).code == "lease-held"


@pytest.mark.parametrize(
    "call",
    [
        lambda ledger: ledger.create(" "),
        lambda ledger: ledger.create(None),
        lambda ledger: ledger.create("Work", items="One criterion"),
        lambda ledger: ledger.create("Work", items=[{"title": "One"}]),
        lambda ledger: ledger.create("Work", items=None),
        lambda ledger: ledger.create("Work", items={"One": "Two"}),
        lambda ledger: ledger.promote(None),
        lambda ledger: ledger.record_evidence("work", "1", "hearsay", "p"),
        lambda ledger: ledger.record_evidence("work", "1", "test", ""),
        lambda ledger: ledger.scopes(folder="done"),
    ],
)
def test_a_bad_argument_is_a_ledger_error_and_records_nothing(world, call):
    world.create("Work", "It works")
    before = world.event_count()
    with xledger.connect(world.root) as ledger:
        assert error_of(call, ledger).code == "bad-usage"
    assert world.event_count() == before


def test_a_token_in_an_argument_is_not_stored(world):
    token = "xlw_" + "0" * 48
    with xledger.connect(world.root) as ledger:
        name = ledger.create(f"Use {token}", [token]).name
    assert token not in world.file(name).read_text() + name


def test_connecting_needs_a_project(empty):
    assert error_of(xledger.connect, empty.root).fix == "xledger init"
    assert error_of(xledger.connect, empty.root / "nowhere").code == "no-such-folder"
    assert error_of(xledger.connect, 5).code == "bad-usage"
    assert list(empty.root.iterdir()) == []


def test_a_failure_of_the_system_is_a_ledger_error(world, monkeypatch):
    def deny(*args):
        raise PermissionError("denied")

    with xledger.connect(world.root) as ledger:
        monkeypatch.setattr("xledger.commands.adapters.checkout.Checkout.stat", deny)
        assert error_of(ledger.create, "Work").code == "io-error"


def test_the_programs_own_errors_pass_through(world):
    with pytest.raises(FileNotFoundError), xledger.connect(world.root):
        (world.root / "absent").read_text()


def test_an_error_survives_a_process_pool(world):
    with xledger.connect(world.root) as ledger:
        error = error_of(ledger.complete, world.create("Work"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.as_json()) == (type(error), str(error), error.as_json())


def test_a_writer_token_that_comes_after_connecting_counts(world, monkeypatch):
    name = world.create("Work", then=["promote"])
    with xledger.connect(world.root) as ledger:
        claim = world.json("scope:handoff", name)["claim_token"]
        token = world.json("scope:claim", name, "--claim-token", claim)["writer_token"]
        assert error_of(ledger.activate, name).code == "writer-token"
        monkeypatch.setenv("XLEDGER_WRITER_TOKEN", token)
        assert ledger.activate(name).status == "running"


def test_a_script_needs_no_with_block_and_prints_no_warning(world):
    script = """if True:
        import pathlib, xledger
        ledger = xledger.connect()
        path = pathlib.Path(ledger.create("Work with no criteria").path)
        assert ledger.complete(ledger.activate(ledger.promote(path))).status == "completed"
    """
    result = world.spawn("-c", script, program=[sys.executable])
    assert (result.code, result.out, result.err) == (0, "", "")
