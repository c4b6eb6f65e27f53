"""The audit, the board and the HTML report."""

import re

import pytest

from tests.support.forging import forged, plant
from tests.support.world import at_a_terminal, posix_only
from xledger.commands.adapters.caller import caller_at
from xledger.commands.work.write import write
from xledger.ledger.scope import events, undo

ANN, BOB = "--session-id=ann", "--session-id=bob"


def found(world, *args):
    """Each finding's kind, and the types of its events."""
    types = {each["id"]: each["type"] for each in world.json("ledger:log")}
    return [(each["kind"], *map(types.get, each["events"])) for each in world.json("ledger:audit", *args)["findings"]]


@pytest.fixture
def name(clock, repo):
    name = repo.create("Work", "It works", then=["promote"])
    repo.ok("scope:activate", name, ANN)
    clock.advance(minutes=1)
    return name


def meet(world, name, *args):
    world.ok("evidence:run", name, "--item=1", "--command=true", *args)


def test_honest_work_has_no_findings(repo, name, person):
    repo.ok("authz:grant", "--operations=merge", "--single-use", "--expires=1h")
    repo.ok("authz:check", "--operation=merge")
    meet(repo, name, ANN)
    repo.ok("scope:complete", name, ANN)
    repo.edit(name, title="Edited later")
    repo.ok("ledger:record")
    repo.ok("session:start", ANN)
    repo.ok("occupancy:steal", "--occupant=ann", "--confirm", BOB)
    assert found(repo, "--fail-on=any") == []


def test_a_completion_by_hand(repo, name):
    repo.edit(name, lambda plan: plan["items"][0].update(status="completed"))
    repo.move(name, "completed")
    repo.ok("ledger:record")
    assert found(repo) == [("gate-bypassed", "scope.moved"), ("ticked-by-hand", "scope.moved")]
    assert [repo.run("ledger:audit", "--fail-on", kinds).code for kinds in ("waiver", "waiver,gate-bypassed", "x")] == [
        0,
        1,
        2,
    ]
    assert found(repo, "--since=2026-07-02", "--fail-on=any") == []


def test_a_completion_that_nobody_recorded(repo, name):
    repo.move(name, "completed")
    count = repo.event_count()
    assert (found(repo), repo.run("ledger:audit", "--fail-on=any").code) == ([("gate-bypassed",)], 1)
    assert repo.event_count() == count


def test_deleting_a_criterion_is_found_and_rewording_a_closed_one_is_no_new_tick(repo, name):
    done = repo.add("done", "running", items=[{"title": "Born ticked", "status": "completed"}])
    repo.edit(name, items=[])
    repo.ok("ledger:record")
    repo.edit(done, lambda plan: plan["items"][0].update(title="Reworded"))
    repo.ok("ledger:record")
    assert sorted(found(repo)) == [
        *[("criteria-weakened", "scope.edited")] * 2,
        ("ticked-by-hand", "scope.edited"),
        ("ticked-by-hand", "scope.found"),
    ]


def test_no_gate_passes_over_a_tampered_event_file(repo, name):
    repo.commit()
    clone = repo.clone("clone")
    for world in (repo, clone):
        [path] = [each for each in world.event_files() if b"scope.activated" in each.read_bytes()]
        path.write_bytes(path.read_bytes().replace(b'"ann"', b'"bob"'))
        for args in (["ledger:verify"], ["ledger:audit", "--fail-on=any"]):
            assert path.name in world.refused(*args)["message"]


def test_a_forged_completion(repo, name):
    last = repo.json("ledger:log", "--scope", name)[-1]
    plant(repo, forged(events.Completed(), name, (last["id"],), last["version"] + 1))
    repo.ok("ledger:rebuild")
    assert found(repo) == [("gate-bypassed", "scope.completed")]
    assert repo.run("verify:completed-write-guard").code == 1


def undo_without_the_gates(world, name):
    """Undo the scope's last event as release 0.1.0 did, which did not look at its reviews."""
    with write(caller_at(str(world.root), print), "scope:undo") as work:
        stream = work.briefs.for_gates(name)
        work.briefs.apply(name, undo.undo(stream, list(stream)[-1], work.author.at))


@pytest.fixture
def reopened(repo, name, clock):
    """A scope that passed its review and was completed, and whose completion was then undone."""
    repo.ok("policy:set", "requireReview", "true")
    meet(repo, name, "--actor=ci")
    repo.commit()
    repo.review(name, flags=["--actor=lead"])
    for verb in ("scope:complete", "scope:undo"):
        clock.advance(minutes=1)
        repo.ok(verb, name)
    clock.advance(minutes=1)
    return name


@pytest.fixture
def completed_despite_review(repo, reopened, clock):
    repo.review(reopened, "A defect")
    clock.advance(minutes=1)
    assert repo.refused("scope:undo", reopened)["code"] == "review-failed"
    undo_without_the_gates(repo, reopened)
    assert repo.status_of(reopened) == "completed"


def test_the_audit_finds_an_undo_that_completes_after_a_failed_review(repo, completed_despite_review):
    repo.commit()
    assert found(repo.clone("clone")) == [("gate-bypassed", "scope.undone")]
    assert found(repo) == [("gate-bypassed", "scope.undone"), ("past-refusal", "scope.undone", "gate.refused")]


def test_the_write_guard_fails_an_undo_that_completes_after_a_failed_review(repo, completed_despite_review):
    repo.commit()
    for world in (repo, repo.clone("clone")):
        result = world.run("verify:completed-write-guard", "--base-ref=HEAD~", "--json")
        messages = [check["message"] for check in result.json["checks"]]
        assert (result.code, messages) == (1, ["it reached completed/ past the gate"])


def test_the_write_guards_fix_for_such_an_undo_works(repo, reopened, completed_despite_review, clock):
    [check] = repo.run("verify:completed-write-guard", "--json").json["checks"]
    undoing, completing = (step.split()[1:] for step in check["fix"].split(", then "))
    clock.advance(minutes=1)
    repo.ok(*undoing)
    repo.put("app.py", "fixed\n")
    meet(repo, reopened)
    repo.review(reopened)
    repo.ok(*completing)
    repo.ok("verify:completed-write-guard")


def test_an_honest_undo_and_redo_is_no_finding(repo, reopened):
    repo.ok("scope:undo", reopened)
    assert repo.status_of(reopened) == "completed"
    assert found(repo, "--fail-on=any") == []
    repo.ok("verify:completed-write-guard")


def test_a_review_that_fails_after_an_honest_redo_does_not_count_against_it(repo, reopened, clock):
    for _ in range(2):
        repo.ok("scope:undo", reopened)
        clock.advance(minutes=1)
    repo.review(reopened, "A defect")
    assert found(repo, "--fail-on=any") == []


def test_waivers_recorded_and_typed(repo, name, person):
    repo.ok("evidence:waive", name, "--item=1", "--disposition=waived", "--reason=No")
    repo.edit(name, lambda plan: plan["items"].append({"title": "Two", "x-directive/disposition": {"reason": "Typed"}}))
    repo.ok("ledger:record")
    assert sorted(found(repo)) == [("waiver", "evidence.waived"), ("waiver", "scope.edited")]


def test_a_forced_promotion(repo, name):
    repo.ok("policy:set", "wipCap", "1")
    repo.ok("scope:promote", repo.create("More"), "--force")
    assert found(repo) == [("forced-promotion", "scope.promoted")]


def test_a_steal_from_a_holder_at_work(repo, name):
    repo.ok("session:start", ANN)
    repo.ok("occupancy:steal", "--occupant=ann", "--confirm", BOB)
    assert found(repo) == found(repo, "--scope", name) == [("mid-work-steal", "lease.stolen", "scope.activated")]


def test_an_act_under_an_expired_grant_shows_in_a_clone(repo, name, clock):
    repo.ok("session:start", ANN)
    repo.ok("occupancy:grant", ANN, "--child-session-id=bob", "--role=orchestrator", "--ttl-minutes=5")
    repo.ok("scope:block", name, BOB)
    clock.advance(minutes=30)
    repo.ok("scope:unblock", name, BOB)
    repo.commit()
    assert found(repo.clone("clone")) == [("expired-grant", "scope.unblocked")]


def test_a_grant_that_was_used_after_its_end(repo, person, clock, monkeypatch):
    repo.ok("authz:grant", "--operations=merge", "--expires=1h")
    clock.advance(hours=2)
    with monkeypatch.context() as patch:
        patch.setattr("xledger.ledger.authority.gate.fault", lambda grant, now: None)
        repo.ok("authz:check", "--operation=merge")
    assert found(repo) == [("expired-grant", "authz.checked", "authz.granted")]


def test_evidence_by_the_one_who_completes(repo, name):
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p", ANN)
    repo.ok("scope:complete", name, ANN)
    assert found(repo) == [("self-evidence", "scope.completed", "evidence.recorded"), ("unproven", "scope.completed")]


@posix_only
def test_the_board(repo, name):
    for number in range(3):
        repo.create(f"[red]Idea {number}")
    assert repo.json("board", "--limit=2")["proposed"]["count"] == 3
    short_id = repo.json("scope:show", name)["short_id"]
    assert f"and 1 more\npending (0)\nactive (1)\n  {short_id}  Work (1m, ann)" in repo.ok("board", "--limit=2").out
    drawn = at_a_terminal(repo, "board", env={"COLUMNS": "160", "PYTHONIOENCODING": "utf-8"}).out
    assert re.search(r"proposed \(3\).*active \(1\)", drawn)
    assert "[red]Idea 0" in drawn


def test_a_report_is_pure_and_overwrites_only_a_report(repo, name, tmp_path):
    pages = []
    for _ in "12":
        repo.ok("report", "--out", tmp_path / "report.html", "--as-of=2026-07-02")
        pages.append((tmp_path / "report.html").read_text("utf-8"))
    assert pages[0] == pages[1]
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", pages[0])
    assert repo.refused("report", "--out", repo.file(name))["code"] == "in-the-way"


def test_since_takes_an_age(world, clock):
    world.create("Old")
    clock.advance(days=3)
    name = world.create("New")
    assert [each["stream"] for each in world.json("ledger:log", "--since=2d", "--type=scope.*")] == [name]
