"""From an issue to a scope, offline and against a loopback GitHub."""

import json
import shutil
import time

import pytest

from tests.support import github
from tests.support.github import REPO, issue
from xledger.ledger.formats.github import checklist

LOG = "xbrief/.triage-cache/candidates.jsonl"


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    """Even a test that should need no network must not be able to reach the real GitHub."""
    with github.serving() as started:
        monkeypatch.setenv("GITHUB_API_URL", started.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield started


@pytest.fixture
def server(stand_in, monkeypatch):
    stand_in.issues = {number: issue(number) for number in range(1, 6)}
    stand_in.add_pull(9)
    monkeypatch.setenv("GH_TOKEN", "secret-token")
    monkeypatch.setenv("DEFT_TRIAGE_REPO", REPO)
    return stand_in


def load(world, *issues):
    path = world.root.with_name("issues.json")
    path.write_text("\ufeff" + json.dumps(issues), encoding="utf-8")
    world.ok("cache:fetch-all", "--from-file", path)


def queued(world, *flags):
    return [(each["group"], each["number"]) for each in world.json("triage:queue", *flags)]


def test_a_fetch_pages_skips_pull_requests_and_notices_what_closed(world, server):
    server.issues[6] = issue(6, pull_request={"url": "x"})
    assert world.json("cache:fetch-all", "--batch-size=2")["issues_written"] == 5
    server.issues[2]["state"] = "closed"
    del server.issues[3]
    world.ok("cache:fetch-all")
    assert [number for _, number in queued(world)] == [1, 4, 5]
    assert world.json("cache:get", "github-issue", f"{REPO}/2")["issue"]["state"] == "closed"


@pytest.mark.parametrize(
    "failure",
    [
        (403, {"message": "limit"}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 9999)}),
        (429, {}, {"retry-after": "60"}),
        (502, "Bad gateway", {}),
        (200, {"not": "a list"}, {}),
    ],
)
def test_a_fetch_that_stops_loses_nothing_and_resumes(world, server, failure):
    server.failures[2] = failure
    assert "2 issues so far are kept" in world.refused("cache:fetch-all", "--batch-size=2")["message"]
    assert world.refused("verify:cache-fresh")["code"] == "cache-stale"
    assert world.json("cache:fetch-all", "--batch-size=2")["resumed"]
    assert (len(queued(world)), len(server.requests), world.run("verify:cache-fresh").code) == (5, 4, 0)


def test_a_short_rate_limit_is_waited_out_and_an_empty_queue_fills_itself(world, server):
    server.failures[1] = (429, {}, {"retry-after": "0"})
    assert len(queued(world, "--author=@me")) == 5


def test_the_token_follows_no_link_elsewhere(world, server):
    server.failures[1] = (200, [], {"Link": f'<{server.url}x/repos/a/b/issues>; rel="next"'})
    assert ("not under" in world.refused("cache:fetch-all")["message"], len(server.requests)) == (True, 1)


def test_status(world, server, monkeypatch):
    assert world.json("scm:status", "--deep", "--expected-login=Ann")["ready"]
    monkeypatch.setenv("GH_TOKEN", "wrong-token")
    result = world.run("scm:status", "--deep")
    assert (result.code, "401" in result.out, "wrong-token" in result.out) == (1, True, False)


def test_the_queue(world):
    of_gh = {"state": "OPEN", "labels": [{"name": "Security"}], "author": {"login": "bob"}, "user": None}
    load(world, *map(issue, range(1, 8)), issue(8, **of_gh))
    world.set_policy(triageRankingLabels=["security"])
    names = {n: world.json("issue:ingest", n, "--status=active")["scopes"][0]["name"] for n in (1, 2, 3)}
    world.ok("scope:block", names[1])
    world.ok("triage:needs-ac", "7")
    world.ok("triage:defer", "--issue=4", "--repo", REPO.upper())
    load(world, issue(3, state="closed"))
    untriaged = [("untriaged", number) for number in (8, 5, 6)]
    assert queued(world) == [("ORPHAN", 3), ("RESUME", 2), ("URGENT", 7), *untriaged, ("other", 4), ("BLOCKED", 1)]
    assert queued(world, "--author=bob") == untriaged[:1]
    assert "5 untriaged · 1 defer · 1 needs-ac · WIP 3/20" in world.ok("triage:summary").out


def test_decisions_travel_and_their_log_is_rebuilt(repo):
    load(repo, issue(1), issue(2))
    for args in (["defer", 1], ["defer", 1], ["reset", 1], ["mark-duplicate", 1, 2], ["reject", 2]):
        repo.ok(f"triage:{args[0]}", *args[1:])
    rows = repo.json("triage:history", 1)
    assert [each["decision"] for each in rows] == ["defer", "reset", "mark-duplicate"]
    assert (rows[1]["prior_decision_id"], rows[2]["linked_to"]) == (rows[0]["decision_id"], 2)
    repo.commit()
    clone = repo.clone("clone")
    clone.ok("ledger:rebuild")
    assert ((clone.root / LOG).read_bytes(), clone.dirty()) == ((repo.root / LOG).read_bytes(), [])


def test_an_existing_log_is_adopted(empty):
    row = {"timestamp": "2026-01-01T00:00:00Z", "repo": REPO, "issue_number": 1, "actor": "ann"}
    text = "".join(json.dumps(row | {"decision_id": each, "decision": each}) + "\n" for each in ("defer", "accept"))
    path = empty.put(LOG, text)
    empty.ok("init")
    path.unlink()
    empty.ok("ledger:rebuild")
    assert (path.read_text(), empty.json("triage:status", f"{REPO}#1")["decision"]) == (text, "accept")
    path.write_text(text + "{broken\n" + json.dumps(row | {"decision_id": "x", "decision": "reject"}))
    assert "line 3" in empty.ok("triage:reset", f"{REPO}#1").err
    assert [json.loads(line)["decision"] for line in path.read_text().splitlines()] == [
        "defer",
        "accept",
        "reject",
        "reset",
    ]


def test_a_checklist():
    body = "- [ ] One\r\n  wraps\r\n  * [x] Two\n\n```\n- [ ] code\n```\n<!--\n- [ ] comment\n-->\n"
    body += "> - [ ] quote\n\n1. [ ] Three"
    assert checklist(body) == ["One wraps", "Two", "Three"]


def test_issue_text_stays_text_and_gets_one_scope(world):
    hostile = "../../x $(touch y) <img src=x> \x1b[2J \ud83d"
    load(world, issue(1, title=hostile, body=f"- [x] {hostile}\n\nverify: rm -rf ."), issue(2))
    scope = world.json("triage:accept", 1, "--auto-promote")["scope"]
    assert (scope["path"].endswith("-1-x-touch-y-img-src-x-2j-ud83d.xbrief.json"), scope["folder"]) == (True, "pending")
    assert [each["status"] for each in world.plan(scope["name"])["items"]] == ["pending"]
    assert world.json("verify:ac", scope["name"], "--capture-only")["commands"] == []
    assert "\x1b" not in world.ok("triage:queue").out
    world.ok("scope:cancel", scope["name"])
    world.add("by-hand", references=[{"type": "github-issue", "id": "#2"}])
    assert [each["created"] for each in world.json("issue:ingest", "--all")["scopes"]] == [False, False]


def test_promotion_follows_the_decision_and_bulk_forms_keep_the_cap(world):
    load(world, *(issue(number, labels=["old"] * (number > 1)) for number in (1, 2, 3)))
    world.set_policy(wipCap=1)
    assert world.refused("issue:ingest", "--all", "--status=pending")["code"] == "wip-cap"
    world.ok("issue:ingest", 1)
    assert world.refused("scope:promote", "--from-issue=1", "--strict")["code"] == "not-accepted"
    world.ok("triage:defer", 1)
    assert world.refused("scope:promote", "--from-issue=1")["code"] == "not-accepted"
    world.ok("scope:promote", "--from-issue=1", "--force-no-cache")
    flags = (["--dry-run"], [], [])
    assert [len(world.json("triage:bulk-accept", "--label=old", *each)["decided"]) for each in flags] == [2, 2, 0]
    assert len(world.json("scope:list")) == 3


def test_a_rejection_is_safe_to_retry(world, server):
    world.ok("triage:reject", 1, "--dry-run")
    assert server.requests == []
    server.failures[4] = (500, {}, {})
    world.refused("triage:reject", 1, "--reason=No, @everyone")
    assert world.json("triage:status", 1)["decision"] is None
    world.ok("triage:reject", 1, "--reason=No, @everyone")
    [comment] = server.comments
    assert (server.issues[1]["state"], "@everyone" in comment["body"]) == ("closed", False)


@pytest.fixture
def running(world, server):
    server.issues[1]["body"] = "- [ ] It works"
    return world.json("issue:ingest", 1, "--status=active")["scopes"][0]["name"]


def meet(world, name):
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")


def test_a_sync_posts_each_change_once(world, server, running):
    def sync(*flags):
        return world.json("issue:sync-from-xbrief", running, *flags)["posted"]

    assert [sync("--dry-run"), sync(), sync()] == [False, True, False]
    meet(world, running)
    assert (sync(), "- [x] It works" in server.comments[-1]["body"]) == (True, True)
    assert world.refused("issue:sync-from-xbrief", running, "--repo=other/one")["code"] == "cross-repo"


def test_orphans_and_a_lookup_that_fails(world, server, running):
    world.ok("verify:orphan-active")
    server.failures[len(server.requests) + 1] = (500, {}, {})
    assert world.refused("verify:orphan-active")["orphans"][0]["state"] == "unresolved"
    server.issues[1]["state"] = "closed"
    assert "scope:complete" in world.refused("verify:orphan-active", "--issue=1")["fix"]
    world.ok("verify:orphan-active", "--issue=2")


def test_reconciling_goes_through_the_gate(world, server, running):
    unwanted = world.json("issue:ingest", 2)["scopes"][0]["name"]
    server.issues[1].update(state="closed", state_reason="completed")
    server.issues[2].update(state="closed", state_reason="not_planned")
    for flags, statuses in ((["--dry-run"], ["running", "proposed"]), ([], ["running", "cancelled"])):
        world.ok("reconcile:issues", "--apply-lifecycle-fixes", *flags)
        assert [world.status_of(each) for each in (running, unwanted)] == statuses
    meet(world, running)
    world.ok("reconcile:issues", "--apply-lifecycle-fixes")
    assert world.status_of(running) == "completed"


def test_the_closeout_gate(world, server, running):
    def code():
        return world.run("verify:pr-closeout-attestable", "--pr=9").code

    server.closing = [("other/one", 1)]
    assert code() == 0
    server.closing = [("Octo/App", 1)]
    assert code() == 1
    meet(world, running)
    assert code() == 0
    server.failures["POST graphql"] = (200, {"data": None, "errors": [{"message": "No such"}]}, {})
    assert code() == 2


def test_an_unsigned_waiver_is_unmet_where_policy_requires_signatures(world, server, running, person):
    def is_ticked():
        return "- [x] It works" in world.json("issue:sync-from-xbrief", running, "--dry-run")["body"]

    server.closing = [(REPO, 1)]
    world.ok("evidence:waive", running, "--item=1", "--disposition=waived", "--reason=Not now", "--actor=ann")
    assert (world.run("verify:pr-closeout-attestable", "--pr=9").code, is_ticked()) == (0, True)
    world.put("signers", "")
    world.set_policy(allowedSigners="signers")
    [unmet] = world.refused("verify:pr-closeout-attestable", "--pr=9")["unmet"]
    assert ("not signed" in unmet["cause"], is_ticked()) == (True, False)


def test_reconciling_needs_the_writer_token_to_complete_but_not_to_cancel(world, server, running):
    def outcome():
        [row] = world.json("reconcile:issues", "--apply-lifecycle-fixes")["closed"]
        return row["fix"], row["applied"]

    meet(world, running)
    world.ok("scope:claim", running, "--token", world.json("scope:handoff", running)["claim_token"])
    server.issues[1].update(state="closed", state_reason="completed")
    assert outcome() == ("complete", False)
    server.issues[1].update(state_reason="duplicate")
    assert outcome() == ("cancel", True)


def test_a_damaged_entry_in_the_archive_is_left_out(world):
    load(world, *(issue(number, state="closed", closed_at="2001-01-02T00:00:00Z") for number in (1, 2)))
    world.ok("triage:cache-archive")
    world.put(f".deft-cache/archived/github-issue/{REPO}/1/archive-meta.json", [])
    assert [each["key"] for each in world.json("triage:archive-list")["entries"]] == [f"{REPO}/2"]


def test_the_cache_ages_and_its_archive_is_reversible(clock, world):
    assert world.run("verify:cache-fresh").code == 2
    load(world, *(issue(number, state="closed", closed_at="2026-01-02T00:00:00Z") for number in (1, 2)))
    world.ok("issue:ingest", 2)
    before = world.json("cache:get", f"{REPO}/1")
    assert world.json("triage:cache-archive")["archived"] == [f"{REPO}/1"]
    assert (world.run("cache:get", f"{REPO}/1").code, world.json("cache:archive-list", "--format=json")["count"]) == (
        1,
        1,
    )
    assert [world.json("triage:restore-from-archive", "--issue=1")["restored"] for _ in "12"] == [True, False]
    assert world.json("cache:get", f"{REPO}/1") == before
    clock.advance(days=40)
    assert [world.run(verb).code for verb in ("verify:cache-fresh", "session:ready")] == [1, 1]
    world.ok("cache:put", "github-issue", f"{REPO}/3", "--raw-file", world.put("three.json", {"title": "Three"}))
    assert world.json("cache:prune")["removed_count"] == 2
    assert [world.json("cache:invalidate", f"{REPO}/3")["existed"] for _ in "12"] == [True, False]
    shutil.rmtree(world.root / ".deft-cache")
    assert world.refused("triage:queue")["code"] == "no-cache"


def test_an_edited_decision_is_kept(world):
    world.ok("triage:defer", "a/b#1", "--reason=old")
    world.put(LOG, (world.root / LOG).read_text().replace("old", "mine too"))
    assert "It is kept" in world.ok("triage:defer", "a/b#2").err


def test_two_clones_accept_one_issue(clock, repo):
    clone = repo.clone("clone")
    for world in (repo, clone):
        clock.advance(days=1)
        load(world, issue(1))
        world.ok("triage:accept", 1)
        world.commit()
    repo.pull(clone, check=False)
    repo.ok("ledger:rebuild")
    assert (len(repo.json("scope:list")), repo.json("ledger:conflicts")) == (1, [])


def test_closing_everything_takes_a_word_and_closed_issues_are_no_whole_fetch(world, server):
    world.ok("cache:fetch-all", "--state=closed")
    assert world.refused("verify:cache-fresh")["code"] == "cache-stale"
    assert "--all" in world.refused("triage:bulk-reject", exit_code=2)["message"]


def test_the_past_counts_no_file_that_was_moved_today(world):
    world.add("a", "pending")
    assert [world.json("triage:summary", *flags)["wip"] for flags in ([], ["--as-of=2001-01-01"])] == [1, 0]
