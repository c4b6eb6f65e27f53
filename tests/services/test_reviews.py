"""Verdicts, the breaker, milestones and handoffs. Tests named for a defect are from codex-workflow's register."""

import json
import shlex
import sys

import pytest

from tests.support.crashing import assert_whole, crashes
from tests.support.given import refusal
from tests.support.world import posix_only, verdict
from xledger.commands.adapters.caller import caller_at
from xledger.commands.services.proof.acceptance import verify
from xledger.commands.services.reviews.record import Report, record_review
from xledger.ledger.formats import cohorte

LEAD = "--actor=lead"
PYTHON = shlex.quote(sys.executable)


@pytest.fixture
def name(repo):
    repo.set_policy(requireReview=True, remediationBreaker=True)
    return repo.create("Work", then=["promote", "activate"])


@pytest.fixture
def tripped(repo, name):
    for finding in "AB":
        repo.review(name, finding)
    return name


def test_the_fingerprint():
    items = ["frontend|web/cart.tsx|total ignores discount", "backend|api/order.py|no owner check on delete"]
    assert (cohorte.fingerprint(items), cohorte.fingerprint([])) == ("949e5cde5156d04f", "")


@pytest.mark.parametrize(
    "text",
    [
        "",
        '{"verdict": "SHIP"}',
        '{"blocking": 0, "unreviewed": ["backend"]}',
        '{"aborted": "preflight", "verdict": "BLOCK", "blocking": null}',
        '{"blocking": 0, "blocking_items": ["a|b|c"]}',
    ],
)
def test_a_harness_failure_is_no_pass_and_uses_no_attempt(repo, name, text):
    for _ in range(3):
        recorded = repo.json("review:record", name, "--report", text)
    assert (recorded["outcome"], recorded["failures"]) == ("unverified", 0)
    assert repo.refused("scope:complete", name)["code"] == "review-unverified"


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"blocking": "none"}', '{"blocking": false}', '{"blocking": 0, "phase": "build"}']
)
def test_an_unusable_report_records_nothing(repo, name, text):
    count = repo.event_count()
    assert (repo.refused("review:record", name, "--report", text, exit_code=2)["code"], repo.event_count()) == (
        "bad-report",
        count,
    )


def test_a_pass_holds_for_the_diff_that_was_reviewed(repo, name):
    repo.put("app.py", "one\n")
    assert repo.refused("scope:complete", name)["code"] == "review-missing"
    repo.ok("review:record", name, repo.put("verdict.json", "\ufeff" + json.dumps(verdict()) + "\r\n"))
    repo.commit()
    (repo.root / "verdict.json").unlink()
    assert repo.json("next", name)["action"] == repo.clone("clone").json("next", name)["action"] == "scope:complete"
    for path in ("app.py", "new.py"):
        repo.put(path, "two\n")
        assert repo.refused("scope:complete", name)["code"] == "review-stale"
        repo.git("stash", "-u")
    repo.ok("scope:complete", name)
    assert "review.recorded" in repo.ok("scope:history", name).out


def test_a_rebase_keeps_a_pass(repo, name):
    repo.commit()
    work = repo.worktree("work")
    work.put("app.py", "one\n")
    work.review(name)
    work.commit()
    repo.put("other.py", "x")
    repo.commit()
    work.git("rebase", "main")
    work.ok("scope:complete", name)


def test_a_review_brings_its_ancestors_from_another_worktree(repo, name):
    repo.commit()
    work = repo.worktree("work")
    repo.review(name, "A")
    work.review(name, "B")
    work.commit()
    clone = work.clone("clone")
    assert (clone.json("ledger:verify")["ok"], clone.refused("scope:complete", name)["code"]) == (
        True,
        "decision-needed",
    )


def test_a_typing_error_does_not_open_the_gate(repo, name):
    repo.set_policy(requireReview="yes")
    assert repo.refused("scope:complete", name)["code"] == "review-missing"


def test_not_ready_holds_until_the_plan_changes(repo, name):
    repo.ok("readiness:record", name, '--report={"verdict": "NOT-READY", "gaps": ["contract|POST|no shape"]}')
    assert "no shape" in repo.refused("build:record", name, '--report={"surfaces": {}}')["message"]
    repo.edit(name, narratives={"Contract": "POST takes an id"})
    assert not repo.json("build:record", name, '--report={"surfaces": {"api": "dead"}}')["finished"]


def test_not_ready_refuses_completion_even_after_a_pass(repo, name):
    repo.review(name)
    repo.ok("readiness:record", name, '--report={"verdict": "NOT-READY", "gaps": ["no shape"]}')
    error = repo.refused("scope:complete", name)
    assert (error["code"], error["gaps"]) == ("not-ready", ["no shape"])
    repo.ok("readiness:record", name, '--report={"verdict": "READY"}')
    repo.ok("scope:complete", name)


@pytest.mark.parametrize("verb", ["build:record", "review:record"])
def test_a_wrong_folder_is_named_before_the_gates_and_the_gates_before_a_bad_report(repo, tripped, verb):
    assert repo.refused(verb, tripped, "--report={")["code"] == "decision-needed"
    repo.ok("scope:cancel", tripped)
    assert repo.refused(verb, tripped, "--report={")["code"] == "wrong-folder"


def test_the_services_check_what_the_command_line_would(repo, name):
    caller, report = caller_at(str(repo.root), print), Report(json.dumps(verdict()).encode())
    assert refusal(record_review, caller, name, None).code == "bad-usage"
    assert refusal(record_review, caller, name, report, seconds=-1).code == "bad-usage"
    assert refusal(verify, caller, name, timeout=float("nan")).code == "bad-usage"
    assert record_review(caller, name, None, timed_out=True).as_json()["fault"] == "the reviewer ran out of time"
    assert verify(caller, None, capture_only=True).ok


def test_deferred_findings_block_nothing_and_stay_until_closed(repo, name):
    for line in (7, 9):
        finding = {
            "surface": "api",
            "severity": "LOW",
            "file": "a.py",
            "line": line,
            "kind": "quality",
            "fix": "<b>Split",
        }
        repo.review(name, deferred=2, deferred_items=[finding])
    repo.ok("scope:complete", name)
    repo.ok("backlog:render")
    text = (path := repo.root / "specs/refactor-backlog.md").read_text()
    assert f"## api\n\n- [ ] LOW · a.py:7 · quality · &lt;b>Split · deferred:{name}" in text
    path.unlink()
    repo.ok("ledger:rebuild")
    assert path.read_text() == text
    path.write_text(text.replace("[ ]", "[x]", 1))
    repo.ok("backlog:render")
    [left] = repo.json("backlog:list")
    repo.ok("backlog:close", left["id"])
    assert (repo.json("backlog:list"), repo.run("backlog:render", "--check").code) == ([], 1)


def test_phase_timings(clock, repo, name):
    repo.review(name, flags=["--seconds=2"])
    line = {"ts": "2026-07-01T11:00:00Z", "feature": "x", "phase": "build", "surface": "a"}
    lines = [json.dumps(line | {"seconds": seconds}) for seconds in (5, 7)]
    repo.put(".claude/pipeline-metrics.jsonl", "\r\n".join([*lines, "{broken"]))
    phases = repo.json("value:show")["phases"]
    assert {key: (each["count"], each["medianMs"]) for key, each in phases.items()} == {
        "build": (1, 7000),
        "review": (1, 2000),
    }


def test_two_failures_need_someone_elses_decision(repo, tripped):
    assert repo.refused("review:record", tripped, "--report", json.dumps(verdict()))["code"] == "decision-needed"
    assert repo.json("next", tripped)["argv"] is None
    assert repo.refused("remediation:decide", tripped, "continue-fix")["code"] == "not-independent"
    repo.ok("remediation:decide", tripped, "--decision=continue-fix", LEAD)
    assert repo.review(tripped, "C")["decision_needed"]
    assert repo.refused("remediation:decide", tripped, "continue-fix", LEAD)["code"] == "attempts-spent"


def test_the_breaker_is_off_by_default(repo):
    name = repo.create("Work", then=["promote", "activate"])
    assert [repo.review(name, each)["decision_needed"] for each in "ABC"] == [False] * 3


def test_continue_fix_follows_the_meaning_of_the_plan(repo, tripped):
    repo.ok("remediation:decide", tripped, "continue-fix", LEAD)
    repo.edit(tripped, tags=["x"], references=[{"uri": "docs/map.md", "type": "x-xbrief/context"}])
    assert repo.json("next", tripped)["action"] == "review:record"
    repo.edit(tripped, narratives={"Overview": "Something else"})
    assert repo.json("next", tripped)["action"] == "wait"


def test_a_pass_closes_the_cycle(repo, tripped):
    repo.ok("remediation:decide", tripped, "continue-fix", LEAD)
    repo.review(tripped)
    assert [repo.review(tripped, each)["decision_needed"] for each in "CD"] == [False, True]
    repo.ok("remediation:decide", tripped, "continue-fix", LEAD)


@pytest.mark.parametrize("decision", ["stop-escalate", "split-required"])
def test_nothing_gets_round_a_terminal_decision(repo, tripped, decision):
    repo.ok("remediation:decide", tripped, decision, LEAD)
    repo.edit(tripped, title="Rebound")
    repo.set_policy()
    assert repo.json("next", tripped)["argv"] is None
    assert repo.run("scope:complete", tripped).code == 1
    for verb in ("cancel", "restore"):
        repo.ok(f"scope:{verb}", tripped)
    assert repo.refused("scope:promote", tripped)["code"] == "terminal-decision"


@pytest.fixture
def milestone(repo):
    """An authorised milestone, whose first task is claimed and has tripped the breaker."""
    repo.set_policy(remediationBreaker=True, requireMilestoneAuthorization=True)
    parent = repo.create("Milestone")
    task, later = (repo.child(parent, title, "It works") for title in ("Task", "Later"))
    repo.ok("scope:depend", later, task)
    repo.ok("scope:promote", task)
    assert repo.refused("scope:activate", task)["code"] == "not-authorized"
    repo.ok("milestone:authorize", parent)
    repo.ok("scope:activate", task)
    token = claimed(repo, task)
    for finding in "AB":
        repo.review(task, finding, flags=["--writer-token", token])
    return parent, task, later


def test_an_authorisation_is_bound_to_the_plan(repo, milestone):
    parent, _, later = milestone
    assert repo.json("milestone:progress", parent)["authorization"] == "current"
    repo.edit(later, items=[])
    assert repo.json("milestone:progress", parent)["authorization"] == "stale"
    assert repo.refused("milestone:authorize", parent, "--digest=zz")["code"] == "plan-changed"


def test_a_split_shows_as_two_rows(repo, milestone):
    parent, task, later = milestone
    new = repo.json("remediation:decide", task, "split-required", LEAD)["replacement"]
    progress = repo.json("milestone:progress", parent)
    rows = {each["scope"]: (each["status"], each["replaced_by"], each["replaces"]) for each in progress["tasks"]}
    assert (rows[task], rows[new], progress["authorization"]) == (
        ("cancelled", new, None),
        ("proposed", None, task),
        "none",
    )
    assert repo.json("scope:show", later)["depends_on"] == [new]
    repo.ok("xbrief:validate")
    repo.ok("evidence:record", task, "--item=1", "--kind=test", "--pointer=needs no token now")


@posix_only
def test_a_split_is_all_or_nothing(repo, milestone):
    parent, task, later = milestone
    outcomes = set()
    for world in crashes(repo, "remediation:decide", task, "split-required", LEAD, every=3):
        progress = world.json("milestone:progress", parent)
        waits_for_it = world.plan(later)["metadata"]["dependencies"] == [task]
        outcomes.add((world.plan(task)["status"], len(progress["tasks"]), progress["authorization"], waits_for_it))
        assert_whole(world)
    assert outcomes == {("running", 2, "current", True), ("cancelled", 3, "none", False)}


def claimed(world, name):
    return world.json("scope:claim", name, "--claim-token", world.json("scope:handoff", name)["claim_token"])[
        "writer_token"
    ]


def test_a_secret_comes_first_and_works_once(repo, name, monkeypatch):
    offer = repo.json("scope:handoff", name, "--to=worker")
    monkeypatch.setenv("XLEDGER_CLAIM_TOKEN", offer["claim_token"])
    assert repo.refused("scope:claim", name)["code"] == "token-not-yours"
    receipt = repo.json("scope:claim", name, "--actor=worker")
    assert [next(iter(each)) for each in (offer, receipt)] == ["claim_token", "writer_token"]
    assert repo.refused("scope:claim", name, "--actor=worker")["code"] == "token-spent"
    assert repo.json("scope:show", name)["holder"]["actor"] == "worker"


def test_next_names_the_token_wherever_it_is_needed(repo, name, tmp_path):
    name = repo.create("Claimed", "It works", then=["promote"])
    (tmp_path / "verdict.json").write_text(json.dumps(verdict()))
    inputs, verbs = {"--writer-token": claimed(repo, name), "--pointer": "p", "--file": tmp_path / "verdict.json"}, []
    while argv := (found := repo.json("next", name))["argv"]:
        given = [f"{flag}={inputs[flag]}" for flag in found["needs"]]
        if found["action"] != "review:record":
            assert repo.refused(*argv, *given[:-1])["code"] == "writer-token"
        repo.ok(*argv, *given)
        verbs.append(found["action"])
    assert verbs == ["scope:activate", "evidence:record", "review:record", "scope:complete"]


def test_no_output_or_file_holds_a_token(repo, name, monkeypatch):
    token = claimed(repo, name)
    monkeypatch.setenv("XLEDGER_WRITER_TOKEN", token)
    repo.edit(name, acceptance={"commands": [f"{PYTHON} -c 'import os; print(os.environ); exit(1)'"]})
    runs = [["scope:block", name, "--reason", f"See {token}"], ["scope:show", token], ["scope:list", "--token", token]]
    runs += [["scope:claim", name, "--token", token], ["verify:ac", name], ["ledger:export"], ["ledger:log"]]
    shown = "".join(result.out + result.err for result in (repo.run(*args) for args in runs))
    assert token not in shown
    assert [path for path in repo.root.rglob("*") if path.is_file() and token.encode() in path.read_bytes()] == []


def test_a_person_replaces_a_lost_token(repo, name, person):
    lost = claimed(repo, name)
    assert repo.refused("scope:handoff", name)["code"] == "writer-token"
    repo.ok("scope:claim", name, "--token", repo.json("scope:handoff", name, "--force")["claim_token"])
    assert repo.refused("scope:block", name, "--writer-token", lost)["code"] == "writer-token"


@pytest.mark.parametrize("verb", ["milestone:authorize", "remediation:decide", "scope:handoff", "drive"])
def test_help_needs_no_inputs_and_no_ledger(empty, verb):
    assert ("Usage" in empty.ok(verb, "--help").out, list(empty.root.iterdir())) == (True, [])


def test_acceptance_commands_are_evidence_for_that_work_alone(repo):
    name = repo.create("Work", "It works", "The smoke test passes", then=["promote", "activate"])
    assert repo.refused("verify:ac")["code"] == "soft_empty"
    repo.edit(name, acceptance={"commands": [{"command": f"{PYTHON} app.py"}]})
    repo.put("app.py", "exit(3)")
    assert repo.run("verify:ac", "--json").json["results"][0]["exit_code"] == 3
    repo.put("app.py", "exit(0)")
    commit = repo.commit()
    assert repo.json("verify:ac")["unmet"] == ["2"]
    assert repo.plan(name)["items"][0]["x-directive/evidence"]["pointer"] == f"verify:ac@{commit}"
    repo.ok("evidence:record", name, "--item=2", "--kind=smoke", "--pointer=p")
    repo.put("app.py", "import time; time.sleep(60)")
    assert repo.refused("scope:complete", name)["code"] == "acceptance-stale"
    assert repo.run("verify:ac", "--timeout=0.2", "--json").json["results"][0]["timed_out"]
    repo.put("app.py", "pass")
    repo.ok(*repo.json("next", name)["argv"])
    repo.ok("scope:complete", name)


def test_a_pass_cannot_be_had_without_reviewing_the_work(repo):
    repo.set_policy(requireReview=True)
    name, other = repo.create("Alpha", then=["promote"]), repo.create("Beta")
    repo.ok("scope:depend", other, name)
    repo.commit()
    work = repo.worktree("work")
    work.ok("next", "--claim")
    work.put("app.py", "one")
    assert repo.refused("review:record", name, "--report", json.dumps(verdict()))["code"] == "other-worktree"
    assert work.refused("review:record", name, "--report", json.dumps(verdict(id="beta")))["code"] == "wrong-report"
    assert work.review(name, security=1)["outcome"] == "unverified"
    report = work.put("specs/reports/v.json", verdict(ts="2026-01-01T00:00:00Z", unreviewed=None))
    work.ok("review:record", name, report)
    work.edit(name, narratives={"Overview": "More"})
    assert work.refused("scope:complete", name)["code"] == "review-stale"
    assert work.refused("review:record", name, report)["code"] == "report-reused"
    work.move(name, "completed")
    assert "completed by hand" in work.json("next", other)["reason"]


def test_what_changes_under_a_run_was_not_judged(repo):
    name = repo.create("Work", "It works", then=["promote", "activate"])
    repo.put("app.py", "open('app.py', 'a').write('#')")
    repo.edit(name, acceptance={"commands": [f"{PYTHON} app.py"]})
    assert "stale already" in repo.ok(*repo.json("next", name)["argv"]).err
    assert repo.refused("scope:complete", name)["code"] == "acceptance-stale"


def test_nobody_else_starts_what_was_handed_to_someone(repo):
    name = repo.create("Work", then=["promote"])
    repo.ok("scope:handoff", name, "--to=bob")
    assert repo.refused("scope:activate", name, "--actor=eve")["code"] == "token-not-yours"


def test_someones_own_backlog_stays(repo):
    repo.put("specs/refactor-backlog.md", "## api\n- [ ] Mine\n")
    assert repo.refused("backlog:render")["code"] == "in-the-way"


def test_the_dashboard_is_no_work_wherever_policy_puts_it(repo):
    repo.set_policy(roadmapFolder="docs/plans")
    repo.put("docs/plans/a.md", "# A\n\n## Phase 1\n\n- [ ] One\n")
    name = repo.create("A", then=["promote", "activate"])
    repo.commit()
    repo.ok("roadmap:progress")
    assert "docs/plans-progress.md" in repo.dirty()
    repo.ok("verify:story-ready", name)


def test_a_milestone_counts_a_step_as_the_evidence_gate_would(world, person):
    task = world.child(milestone := world.create("Milestone"), "Task", "It works")
    world.ok("evidence:waive", task, "--item=1", "--disposition=waived", "--reason=r")
    assert world.json("milestone:progress", milestone)["tasks"][0]["steps_met"] == 1
    world.put("signers", "")
    world.ok("policy:set", "allowedSigners", "signers")
    assert world.json("milestone:progress", milestone)["tasks"][0]["steps_met"] == 0
