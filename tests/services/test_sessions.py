"""Sessions, leases, the ritual, freshness and process cost, through the verbs."""

import json
import shutil

import pytest

from tests.support.world import World

ANN, BOB = "--session-id=ann", "--session-id=bob"


def deft(world, name):
    return json.loads((world.root / ".deft" / name).read_text())


def local_files(world):
    paths = (path for top in (".deft", ".deft-cache") for path in (world.root / top).rglob("*") if path.is_file())
    return {path.relative_to(world.root): path.read_bytes() for path in paths}


def test_a_start_claims_the_lease_and_records_the_ritual(repo, clock):
    started = repo.json("session:start", ANN)
    assert (started["ready"], started["ceremony_tier"]) == (True, "cold")
    assert started["quick_steps"]["triage_welcome"]["skipped"]
    lease, ritual = deft(repo, "occupancy.json"), deft(repo, "ritual-state.json")
    assert (lease["session_id"], lease["claimed_at"]) == ("ann", "2026-07-01T12:00:00Z")
    assert ritual["git_head"] == repo.git("rev-parse", "HEAD")
    assert repo.git("status", "--porcelain") == ""


def test_a_strangers_scope_verb_is_refused(repo):
    name = repo.create("A")
    repo.ok("session:start", ANN)
    for caller in ([BOB], []):
        assert repo.refused("scope:promote", name, *caller)["occupant"] == "ann"
    repo.ok("occupancy:grant", ANN, "--child-session-id=bob", "--role=leaf-implementation")
    repo.ok("scope:promote", name, BOB)
    repo.ok("occupancy:grant", ANN, "--child-session-id=bob", "--revoke")
    assert repo.refused("scope:activate", name, BOB)["code"] == "lease-held"


def test_activity_renews_and_a_replaced_holder_is_refused(repo, clock):
    repo.ok("session:start", ANN)
    for number in range(3):
        clock.advance(minutes=15)
        repo.ok("scope:create", f"--title=Work {number}", ANN)
    assert repo.refused("session:start", BOB)["occupant"] == "ann"
    clock.advance(minutes=20)
    repo.ok("session:start", BOB)
    for args in (["scope:create", "--title=Late"], ["occupancy:heartbeat"], ["session:end"]):
        assert repo.refused(*args, ANN)["occupant"] == "bob"


def test_a_failed_claim_leaves_no_lease(repo):
    (repo.root / "AGENTS.md").mkdir()
    assert repo.refused("session:start", ANN)["code"] == "ritual-step-failed"
    assert repo.json("occupancy:show") == []
    repo.ok("session:start", ANN, "--defer=alignment=known")


def test_the_order_in_which_the_caller_is_resolved(repo, monkeypatch):
    def actor(*args):
        return repo.json("scope:show", repo.json("scope:create", "--title=A", *args)["name"])["events"][0]["actor"]

    assert actor() == "operator"
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "a")
    assert actor() == "host:claude:v1:YQ"
    monkeypatch.setenv("DEFT_SESSION_ID", "inherited")
    assert (actor(), actor(ANN), actor(ANN, "--actor=cy")) == ("inherited", "ann", "cy")
    assert repo.json("session:start")["session_id"] == "host:claude:v1:YQ"


def test_a_steal_is_on_record(repo):
    repo.ok("session:start", ANN)
    repo.refused("occupancy:steal", "--occupant=ann", BOB, exit_code=2)
    assert repo.json("occupancy:steal", "--occupant=ann", "--confirm", BOB)["previous"]["session_id"] == "ann"
    assert repo.sql("SELECT actor FROM events WHERE type = 'lease.stolen'") == [("bob",)]
    assert repo.refused("verify:session-ritual", BOB)["recovery_tier"] == "rearm"


def test_each_worktree_has_its_own_lease(repo):
    other = repo.worktree("other")
    repo.ok("session:start", ANN)
    other.ok("session:start", BOB)
    shown = {each["session_id"]: each["worktree_path"] for each in repo.json("occupancy:show")}
    assert shown == {"ann": str(repo.root), "bob": str(other.root)}
    other.ok("session:end", BOB)
    assert (len(repo.json("occupancy:show")), (other.root / ".deft/occupancy.json").exists()) == (1, False)


@pytest.mark.parametrize("flag", ["--read-only", "--posture=assist"])
def test_a_light_start_records_nothing(repo, flag):
    count = repo.event_count()
    repo.ok("session:start", flag)
    assert repo.event_count() == count


def test_the_ritual_goes_stale_and_is_rearmed(repo, clock):
    assert repo.refused("session:start", "--rearm", ANN)["code"] == "cold-start-needed"
    repo.ok("session:start", ANN)
    repo.commit("A later commit")
    repo.ok("verify:session-ritual", "--tier=gated", ANN)
    clock.advance(hours=8)
    assert repo.refused("verify:session-ritual", ANN)["recovery_tier"] == "rearm"
    assert repo.json("session:ready", ANN)["ceremony_tier"] == "rearm"
    assert repo.json("session:ready", ANN)["ceremony_tier"] is None
    repo.git("checkout", "--orphan", "unrelated")
    repo.commit()
    assert repo.refused("verify:session-ritual", ANN)["recovery_tier"] == "cold"


def test_a_gated_step_is_a_real_check(repo):
    repo.ok("session:start", ANN)
    repo.sql("DROP TRIGGER events_no_delete")
    assert "events_no_delete" in repo.refused("verify:session-ritual", "--tier=gated", ANN)["message"]
    repo.ok("session:start", ANN, "--defer=doctor=known")
    repo.ok("verify:session-ritual", "--tier=gated", ANN)


def test_doctor_names_the_fix(repo):
    repo.ok("doctor")
    repo.file(repo.create("A")).unlink()
    result = repo.run("doctor")
    assert (result.code, "Fix: xledger ledger:rebuild" in result.out) == (1, True)


def test_freshness(repo):
    def state(*args):
        result = repo.run("freshness:report", "--json", *args)
        return result.json["state"], result.code

    assert state(ANN) == ("unbound", 1)
    repo.ok("session:start", ANN)
    assert (state(ANN), state(BOB), state()) == (("current", 0), ("unbound", 1), ("unbound", 1))
    assert not repo.json("update")["changed"]
    repo.put("docs/a.md", "A guide")
    assert repo.json("update")["generation"] == 2
    assert state(ANN) == ("stale_soft", 1)
    repo.put("AGENTS.md", "New rules\n")
    repo.ok("update")
    assert state(ANN) == ("stale_hard", 2)
    repo.ok("freshness:bind", ANN)
    assert state(ANN) == ("unbound", 1)
    repo.ok("freshness:bind", ANN, "--confirm-payload-loaded")
    repo.put("AGENTS.md", "\ufeffNew rules\r\n")
    assert (repo.json("update")["changed"], state(ANN)) == (False, ("current", 0))
    repo.ok("policy:set", "freshnessSurfaces.skills", '["guides/*.md"]', ANN)
    repo.put("guides/a.md", "A skill")
    repo.ok("update")
    assert repo.run("freshness:report", "--json", ANN).json["hardDiffs"] == ["skills"]


def test_process_cost(repo, clock):
    for number, ms in enumerate([10, 20, 90]):
        clock.advance(seconds=1)
        steps = [{"name": "alignment", "duration_ms": number}]
        fields = {"ceremony_tier": "rearm", "duration_ms": ms, "exit_code": 0, "steps": steps}
        repo.ok("lifecycle:event", "emit", "session:start", "--payload", json.dumps(fields))
    repo.ok("policy:set", "wipCap", "0")
    name = repo.create("A")
    repo.refused("scope:promote", name)
    repo.ok("scope:promote", name, "--force")
    shown = repo.json("value:show")
    assert shown["tiers"]["rearm"] == {"count": 3, "medianMs": 20, "p95Ms": 90}
    assert shown["steps"] == {"alignment": {"count": 3, "medianMs": 1, "p95Ms": 2}}
    assert (shown["ceremonyCost"]["lastRearmDurationMs"], shown["ceremonyCost"]["lastColdDurationMs"]) == (90, None)
    assert shown["gates"] == {"refusals": {"wip-cap": 1}, "steals": 0, "forcedPromotions": 1}
    clock.advance(days=2)
    assert repo.ok("value:show", "--window=1d", "--format=json").json["tiers"]["rearm"]["count"] == 0


def test_value_always_exits_0(empty):
    assert "7d is used" in empty.ok("value:show", "--window=soon").err


def test_approving_a_plan_again_changes_nothing(world):
    approve = ["lifecycle:event", "emit", "plan:approved", "--plan-ref=https://example.invalid/o/r/pull/7"]
    first = world.json(*approve, "--approver=ann")
    assert first["payload"]["pr_number"] == 7
    assert world.json(*approve, "--approver", "ann") == first
    world.ok(*approve, "--approver=bob")
    assert len((world.root / ".deft-cache/events.jsonl").read_text().splitlines()) == 2
    assert world.refused(*approve, exit_code=2)["code"] == "bad-event"
    assert world.refused("lifecycle:event", "emit", "made:up", exit_code=2)["code"] == "unknown-event"


@pytest.fixture
def busy(repo, person):
    repo.ok("session:ready", ANN)
    repo.ok("occupancy:grant", ANN, "--child-session-id=bob", "--role=orchestrator")
    repo.ok("authz:grant", "--operations=push", "--single-use")
    repo.ok("authz:check", "--operation=push")
    repo.ok("escalation:file", "--type=question", "--title=Où?")
    repo.ok("authz:uat-start", "--campaign=july")
    return repo


def test_the_local_files_rebuild_byte_for_byte(busy):
    before = local_files(busy)
    assert len(before) == 10
    for top in (".deft", ".deft-cache"):
        shutil.rmtree(busy.root / top)
    busy.ok("ledger:rebuild")
    assert local_files(busy) == before


def test_directives_files_are_adopted(busy, tmp_path):
    copy = World(shutil.copytree(busy.root, tmp_path / "copy", ignore=shutil.ignore_patterns(".git")))
    copy.git("init")
    for path, content in local_files(copy).items():
        copy.put(path, b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n").replace(b"/project", b"/copy"))
    with open(copy.root / ".deft-cache/events.jsonl", "ab") as log:
        log.write(b'{"torn')
    audit = copy.put("xbrief/.eval/scope-lifecycle.jsonl", '{"action": "demote"}\n')
    before = local_files(copy)
    assert "events.jsonl, line 2: not a JSON object" in copy.ok("init").err
    assert local_files(copy) == before
    assert copy.refused("session:start", "--session-id=cy")["occupant"] == "ann"
    assert copy.json("authz:show")["state"]["uat"]["campaignId"] == "july"
    assert copy.json("escalation:list")[0]["title"] == "Où?"
    assert copy.json("value:show")["tiers"]["cold"]["count"] == 1
    audit.unlink()
    for top in (".deft", ".deft-cache"):
        shutil.rmtree(copy.root / top)
    copy.ok("ledger:rebuild")
    assert (local_files(copy), audit.exists()) == (before, True)


def test_writing_a_grant_file_gains_nothing(repo, person):
    made = repo.json("authz:grant", "--operations=push")
    repo.put(".deft/authz/grants/forged.json", made | {"id": "forged", "scope": {"operations": ["merge"]}})
    repo.ok("init")
    assert repo.refused("authz:check", "--operation=merge")["code"] == "authz-grant-missing"


def test_ready_binds_the_live_generation_and_its_steps_are_costed(repo):
    repo.ok("session:ready", ANN)
    repo.put("AGENTS.md", "New rules")
    repo.ok("update")
    repo.ok("session:ready", ANN)
    repo.ok("freshness:report", ANN)
    shown = repo.json("value:show")
    assert (shown["tiers"]["gated"]["count"], shown["steps"]["doctor"]["count"]) == (2, 2)


def test_a_removed_worktree_leaves_no_lease(repo):
    repo.worktree("other").ok("session:start", ANN)
    repo.git("worktree", "remove", "--force", "other")
    repo.git("branch", "-D", "other")
    assert repo.json("occupancy:show") == []
    repo.worktree("other").ok("session:start", BOB)
    assert [each["session_id"] for each in repo.json("occupancy:show")] == ["bob"]


def test_status_notes_a_local_file_that_is_stale(busy):
    (busy.root / ".deft/occupancy.json").unlink()
    assert [(each["state"], each["path"]) for each in busy.json("status")["files"]] == [
        ("stale", ".deft/occupancy.json")
    ]


def test_a_made_up_id_comes_with_what_to_do(repo):
    started = repo.ok("session:ready")
    assert f"export {started.out.splitlines()[-1]}" in started.err
    assert repo.refused("session:ready")["fix"].startswith("If the lease is yours")


def test_init_stamps_the_instructions_that_it_wrote(empty):
    empty.ok("init", "--agents-md")
    assert empty.run("freshness:report", "--session-id=s").err == ""


def test_two_signals_of_one_command_after_a_foreign_line(world):
    from xledger.commands.adapters.caller import caller_at
    from xledger.commands.work.local import local_events
    from xledger.commands.work.write import write_local

    log = world.put(".deft-cache/events.jsonl", '{"event": "theirs"}\n')
    with write_local(caller_at(str(world.root), print), "lifecycle:event") as work:
        for name in "ab":
            local_events.emit(work, name, {})
    written = log.read_text()
    assert [json.loads(line)["event"] for line in written.splitlines()] == ["theirs", "a", "b"]
    log.unlink()
    world.ok("ledger:rebuild")
    assert log.read_text() == written


def test_an_interruption_takes_the_callers_session(world):
    line = world.json("lifecycle:event", "emit", "session:interrupted", "--session-id=s1", "--reason=other")
    assert line["payload"]["session_id"] == "s1"
