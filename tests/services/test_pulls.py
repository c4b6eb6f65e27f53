"""From a branch to a merged pull request, with real git and a stand-in for GitHub."""

import json

import pytest

from tests.support.delivering import PULL, story
from tests.support.github import LOST, error, issue
from tests.support.scenarios.stage import from_issue
from tests.support.world import World, verdict

MERGE = ("pr:wait-mergeable-and-merge", PULL, "--poll-seconds=0", "--json")
AT_ONCE = "--cap-minutes=0"


@pytest.fixture
def opened(hosted):
    hosted.name = story(hosted)
    hosted.ok("pr:open")
    return hosted


def clone(world, github):
    lead = World(world.root.with_name("lead"))
    lead.git("clone", github.origin, ".")
    return lead


def failures(world):
    result = world.run("pr:merge-ready", PULL, "--json")
    assert result.code == bool(result.json["failures"])
    return result.json["failures"]


def outcome(world, *flags):
    result = world.run(*MERGE, *flags)
    return result.code, result.json["outcome"]


def finish(world, *flags):
    result = world.run("pr:finish-loop", PULL, "--one-shot", "--json", *flags)
    return result.code, result.json["haltReason"]


def merges(world):
    return [each["type"] for each in world.json("ledger:log", "--type=merge.*")]


def push(world, path="more.txt"):
    world.put(path, "More\n")
    world.commit()
    world.git("push", "origin", "HEAD")


def test_a_description_is_the_proof_closes_only_its_own_issue_and_keeps_what_people_wrote(hosted, github):
    assert hosted.refused("pr:open", exit_code=2)["code"] == "no-branch"
    story(hosted, "It fixes 9", **from_issue())
    hosted.edit(name := hosted.json("scope:list")[0]["name"], title="It fixes #9 for @ann <!-- /xledger:proof -->")
    hosted.ok("ledger:record")
    assert hosted.refused("pr:open")["code"] == "dirty-tree"
    hosted.commit()
    assert (hosted.json("pr:open", "--dry-run")["scopes"], github.requests) == ([name], [])
    github.failures["POST pulls"] = LOST
    assert hosted.json("pr:open")["pr_number"] == PULL
    [pull] = github.pulls.values()
    assert ("$ test -f" in pull["body"], "@ann" in pull["body"]) == (True, False)
    assert [each["issue"] for each in hosted.json("pr:check-closing-keywords", "--pr", PULL)["hits"]] == [412]
    pull["body"] = f"Before\n\n{pull['body'].replace('test -f', 'outdated')}\n\nAfter"
    head = hosted.commit()
    assert (hosted.json("pr:open")["created"], github.current(PULL)["head"]) == (False, head)
    assert (pull["body"][:6], pull["body"][-5:], "outdated" in pull["body"]) == ("Before", "After", False)


def test_only_a_review_of_the_very_head_makes_it_ready_in_any_clone(opened, github):
    lead = clone(opened, github)
    assert (failures(lead), lead.json("scope:list"), lead.dirty()) == ([], [], [])
    github.review(PULL)
    push(opened)
    [stale, unreviewed] = failures(lead)
    assert ("its completion does not hold" in stale, unreviewed[:29]) == (True, "no review has passed its head")
    opened.ok("evidence:run", opened.name)
    opened.commit()
    opened.ok("pr:open")
    github.review(PULL)
    github.page_size, github.checks = 1, {"test": "success", "slow": "failure"}
    assert failures(lead) == ["checks failed: slow"]
    lead.ok("pr:merge-ready", PULL, "--ci-ignore-check=slow")


def test_a_failed_review_that_was_never_committed_blocks_it(opened, github):
    opened.review(opened.name, "api|a.py|It leaks", flags=["--actor=second"])
    github.review(PULL)
    watched = opened.run("pr:watch", PULL, "--json")
    assert (watched.code, watched.json["verdict"], watched.json["p1_count"]) == (1, "NEW_P0_P1", 1)
    assert (outcome(opened, AT_ONCE), github.asked("PUT", "merge")) == ((1, "cap-reached"), 0)


def test_a_pull_request_that_would_close_the_issue_of_unproven_work_is_not_merged(opened, github):
    github.issues[412], github.closing = issue(412, body="- [ ] Unmet"), [("octo/app", 412)]
    assert outcome(opened, "--protected=412") == (1, "protected-linked")
    opened.worktree("other", "main").ok("issue:ingest", "octo/app#412", "--status=active")
    assert "unfinished work" in failures(opened)[0]


def test_a_head_that_moves_just_before_the_merge_is_judged_in_its_turn(opened, github, person):
    opened.ok("authz:grant", "--template=finish-loop", "--single-use")
    github.before["PUT merge"] = lambda: push(opened)
    assert finish(opened, "--merge") == (2, "error")
    assert (github.pulls[PULL]["state"], merges(opened)) == ("open", ["merge.started", "merge.refused"])
    assert finish(opened, "--merge") == (1, "address-findings")
    opened.git("revert", "--no-edit", "HEAD")
    opened.ok("pr:open")
    assert finish(opened, "--merge") == (0, "merged")
    assert opened.run("pr:finish-loop", PULL + 1, "--json").json["haltReason"] == "grant-deny"


@pytest.mark.parametrize("is_forge_down", [False, True])
def test_a_merge_whose_reply_is_lost_is_found_and_not_made_twice(opened, github, person, is_forge_down):
    opened.ok("authz:grant", "--template=finish-loop", "--single-use")
    github.failures["PUT merge"] = LOST
    if is_forge_down:
        github.before["PUT merge"] = lambda: github.failures.update({f"GET {PULL}": error(503, "Down")})
    assert finish(opened, "--merge") == ((2, "error") if is_forge_down else (0, "merged"))
    assert (finish(opened, "--merge"), outcome(opened)) == ((0, "already-merged"), (0, "merged"))
    assert (github.asked("PUT", "merge"), merges(opened)) == (1, ["merge.started", "merge.finished"])
    assert opened.json("authz:show")["activeGrants"] == []
    assert opened.json("scope:show", opened.name)["landed"]["commit"] == github.git("rev-parse", "main")


def test_a_wait_outlasts_a_rate_limit_an_outage_and_a_base_that_moved(opened, github):
    github.checks = {"test": "in_progress"}
    github.failures = {
        "GET status": error(403, "API rate limit exceeded", **{"retry-after": "0"}),
        "GET reviews": error(502, "Bad gateway"),
        "PUT merge": error(405, "Base branch was modified. Review and try the merge again."),
    }
    github.before["GET reviews"] = lambda: github.checks.update(test="success")
    assert (outcome(opened), github.asked("PUT", "merge")) == ((0, "merged"), 2)


def test_each_thing_that_stops_a_merge(opened, github, monkeypatch, person):
    with monkeypatch.context() as patch:
        patch.setenv("DEFT_SESSION_SLASH_VERB", "/research")
        assert (outcome(opened), opened.refused("pr:open")["code"]) == ((2, "config-error"), "intent-ceiling")
    assert (finish(opened), outcome(opened, "--base-branch=next")) == (
        (2, "grant-missing"),
        (1, "semantic-green-blocked"),
    )
    opened.ok("authz:grant", "--template=finish-loop", "--stories=another")
    assert (finish(opened), finish(opened, "--merge")) == ((0, "clean"), (2, "grant-deny"))
    github.checks = {}
    assert outcome(opened) == (1, "absent-required")
    github.checks, github.failures = {"test": "success"}, {"PUT merge": error(405, "Squash merges are not allowed")}
    assert outcome(opened) == (1, "merge-failed")
    opened.ok("authz:uat-start", "--campaign=july")
    assert outcome(opened) == (2, "config-error")
    opened.ok("authz:uat-suspend")
    github.pulls[PULL]["auto_merge"] = True
    approval = ("--plan-ref=x", "--approver=ann", f"--pr-number={PULL}", "--head-sha=abc1234")
    opened.ok("lifecycle:event", "emit", "plan:approved", *approval)
    assert (outcome(opened), github.pulls[PULL]["auto_merge"]) == ((2, "stale-merge-approval"), False)
    github.pulls[PULL]["state"] = "closed"
    assert (outcome(opened), github.pulls[PULL]["merged_at"]) == ((1, "pr-closed"), None)


def test_a_rule_that_has_landed_since_the_branch_began_holds_its_merge(opened, github, monkeypatch):
    lead = clone(opened, github)
    lead.ok("policy:set", "requireHumanMerge", "true")
    lead.commit()
    lead.git("push", github.origin, "main")
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    assert (finish(opened, "--merge"), outcome(opened)) == ((1, "require-human-merge"), (2, "config-error"))
    monkeypatch.setenv("DEFT_ALLOW_BOT_MERGE", "1")
    assert outcome(opened, "--cascade") == (1, "semantic-green-blocked")
    github.merge(PULL)
    assert (outcome(opened), merges(opened)) == ((0, "merged-by-sibling"), [])


def test_a_change_cannot_lift_the_rule_that_a_person_must_merge_it(hosted, github):
    hosted.ok("policy:set", "requireHumanMerge", "true")
    push(hosted)
    story(hosted)
    hosted.ok("pr:open")
    hosted.set_policy(requireHumanMerge=False, deliveryBranch="rate-limit")
    hosted.ok("ledger:record")
    push(hosted, "specs/reports/conftest.py")
    assert failures(hosted)[-1].endswith("cannot cover the policy, specs/reports/conftest.py")
    github.review(PULL)
    assert (hosted.run(*MERGE, AT_ONCE).json["error"]["code"], github.asked("PUT", "merge")) == ("human-merge", 0)


def test_a_review_that_fails_while_the_head_is_judged_stops_the_merge(opened, github):
    review = ("review:record", opened.name, "--report", json.dumps(verdict("api|a.py|It leaks")))
    github.before["GET reviews"] = lambda: opened.spawn(*review)
    assert (outcome(opened, AT_ONCE), github.asked("PUT", "merge")) == ((1, "merge-failed"), 0)


def test_rewording_a_criterion_does_not_take_a_failed_review_away(opened, github):
    opened.review(opened.name, "api|a.py|It leaks")
    opened.edit(opened.name, lambda plan: plan["items"][0].update(title="It works, in other words"))
    opened.ok("evidence:run", opened.name, "--item=1", "--", "true")
    opened.commit()
    opened.ok("pr:open")
    github.review(PULL)
    assert "It leaks" in failures(opened)[0]


def test_a_change_cannot_put_itself_under_an_epics_grant(hosted, github, person):
    epic = hosted.create("Checkout")
    push(hosted)
    hosted.ok("authz:grant", "--template=finish-loop", "--plan-ref", epic)
    hosted.ok("scope:edit", story(hosted), "--parent", epic)
    hosted.commit()
    hosted.ok("pr:open")
    assert finish(hosted, "--merge") == (2, "grant-deny")


def test_the_finish_loop_hands_out_the_queue_until_it_is_empty_or_gets_nowhere(world, person, clock):
    def step():
        result = world.run("directive:finish-loop", "--max-iterations=2", "--json")
        return result.code, result.json["haltReason"]

    first, second = (world.create(title, then=["promote"]) for title in ("First", "Second"))
    assert step() == (2, "grant-missing")
    world.ok("authz:grant", "--template=finish-loop")
    assert [step(), step(), step()] == [(1, "agent-implement")] * 2 + [(2, "max-iterations")]
    world.ok("scope:cancel", first)
    assert f"AGENT_STEP (agent-implement): Work on {second}" in world.run("directive:finish-loop").out
    world.ok("scope:cancel", second)
    assert step() == (0, "empty-queue")
    clock.advance(hours=8)
    assert step() == (2, "grant-expired")
    log = world.root / ".deft-cache/finish-loop-progress.jsonl"
    written = log.read_text()
    log.unlink()
    world.ok("ledger:rebuild")
    assert (log.read_text(), written.count('"schemaVersion":1')) == (written, 7)


def test_a_large_sync_is_opened_one_leg_at_a_time(hosted, github):
    assert hosted.json("scm:sync-default")["noopReason"] == "not-sync"
    hosted.set_policy(baseBranch="develop", syncMaxFiles=2)
    hosted.ok("ledger:record")
    hosted.commit()
    assert hosted.run("scm:sync-default", "--json").json["noopReason"] == "fetch-failed"
    hosted.git("push", "origin", "main")
    hosted.git("switch", "--create", "develop")
    for name in "abcde":
        push(hosted, name)
    plan = hosted.json("scm:sync-default", "--dry-run")
    assert (plan["action"], [each["fileCount"] for each in plan["legs"]], github.requests) == ("staged", [2, 2, 1], [])
    assert [hosted.json("scm:sync-default")["prNumber"] for _ in "12"] == [PULL, PULL]
    github.merge(PULL, "squash")
    assert hosted.json("scm:sync-default")["nextLegIndex"] == 2
    github.merge(PULL + 1, "merge")
    assert hosted.json("scm:sync-default")["action"] == "single"
    github.review(PULL + 2)
    hosted.ok("pr:wait-mergeable-and-merge", PULL + 2, "--allow-no-ci", "--cap-minutes=0")
    assert hosted.json("scm:sync-default")["noopReason"] == "already-synced"


def test_release_notes_hold_what_landed_between_two_refs_and_nothing_later(repo):
    def land(title, tag, **plan):
        name = story(repo, title, **plan)
        branch = repo.git("branch", "--show-current")
        repo.git("switch", "main")
        repo.git("merge", "--squash", branch)
        repo.commit()
        repo.git("tag", tag)
        return name

    land("Old", "v1")
    land("Logins", "v2", tags=["Security"])
    repo.edit(land("Plain", "v3"), title="Plain <b>fixes #7</b>")
    repo.ok("ledger:record")
    repo.commit()
    story(repo, "Unmerged")
    notes = repo.ok("release:notes", "v1", "main").out
    headings = [line for line in notes.splitlines() if line.startswith("#")]
    assert headings == ["# Changes from v1 to main", "## security", "## Other"]
    assert [each in notes for each in ("Old", "Unmerged", "<b>", "fixes #7", ", v2). Proven. Reviewed.")] == [
        0,
        0,
        0,
        0,
        1,
    ]
    before = repo.json("release:notes", "v1", "v2")
    repo.git("switch", "main")
    repo.ok("scope:reopen", "logins", "--reason=It broke")
    assert (repo.json("release:notes", "v1", "v2"), before["scopes"][0]["landed"]["as_tested"]) == (before, True)
    assert repo.refused("release:notes", "v1", "v9", exit_code=2)["code"] == "no-such-ref"
