"""Which host gets which token, and issues and repositories that have moved."""

import os

import pytest

from tests.support.github import REPO, error, issue
from tests.support.world import posix_only
from xledger.commands.adapters.forge.site import site_of
from xledger.commands.adapters.locate import locate

PUBLIC, ENTERPRISE = "https://api.github.com", "https://git.example/api/v3"
ACTIONS = {"GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://git.example", "GITHUB_TOKEN": "job"}


@pytest.fixture
def server(github, monkeypatch):
    github.issues = {number: issue(number, body="- [ ] It works") for number in (3, 7)}
    monkeypatch.setenv("DEFT_TRIAGE_REPO", REPO)
    return github


@posix_only
@pytest.mark.parametrize(
    ("origin", "variables", "url", "token"),
    [
        ("git@github.com:octo/app.git", {"GH_ENTERPRISE_TOKEN": "corp"}, PUBLIC, None),
        ("https://git.example/octo/app", {"GH_TOKEN": "public"}, ENTERPRISE, "of-gh"),
        ("https://gitlab.com/octo/app", {"GH_ENTERPRISE_TOKEN": "corp"}, PUBLIC, None),
        ("https://acme.ghe.com/octo/app", {"GH_TOKEN": "public"}, "https://api.acme.ghe.com", "public"),
        (None, {"GH_HOST": "other.example", "GH_TOKEN": "public"}, "https://other.example/api/v3", None),
        (None, {"GITHUB_API_URL": ENTERPRISE, "GH_TOKEN": "public", "GH_ENTERPRISE_TOKEN": "corp"}, ENTERPRISE, "corp"),
        (None, {"GITHUB_API_URL": ENTERPRISE, **ACTIONS}, ENTERPRISE, "job"),
        (None, {"GITHUB_API_URL": "https://other.example/api/v3", **ACTIONS}, "https://other.example/api/v3", None),
        (None, {"GITEA_SERVER_URL": "https://git.example/", "GH_TOKEN": "public"}, "https://git.example/api/v1", None),
    ],
)
def test_a_token_goes_only_to_its_own_host(empty, monkeypatch, origin, variables, url, token):
    """No request is made. This `gh` is logged in to git.example alone, and answers as the real one does."""
    script = """#!/bin/sh
        [ -n "$GH_ENTERPRISE_TOKEN" ] && echo "$GH_ENTERPRISE_TOKEN" && exit
        [ "${4:-git.example}" = git.example ] && echo of-gh"""
    empty.put("bin/gh", script).chmod(0o755)
    empty.git("init")
    if origin:
        empty.git("remote", "add", "origin", origin)
    monkeypatch.delenv("GITHUB_API_URL")
    for name, value in (variables | {"PATH": f"{empty.root / 'bin'}{os.pathsep}{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    site = site_of(locate(str(empty.root)))
    assert (site.api_url, site.token() and site.token().secret) == (url, token)


def test_an_issue_on_another_host_is_not_its_namesake(repo, server, monkeypatch):
    elsewhere = "https://gitlab.com/octo/app/issues/7"
    assert "is on gitlab.com" in repo.refused("triage:reject", elsewhere)["message"]
    name = repo.add("theirs", "running", references=[{"type": "x-xbrief/github-issue", "uri": elsewhere}])
    repo.refused("issue:sync-from-xbrief", name)
    server.issues[7].update(state="closed", state_reason="not_planned")
    repo.ok("cache:fetch-all", "--state=all")
    assert repo.refused("triage:defer", elsewhere, exit_code=2)["code"] == "other-host"
    for flags in ([], ["--offline"]):
        assert repo.run("reconcile:issues", "--apply-lifecycle-fixes", "--json", *flags).json["closed"] == []

    monkeypatch.delenv("DEFT_TRIAGE_REPO")
    repo.git("remote", "add", "origin", "https://gitlab.com/octo/app.git")
    for args in (["triage:reject", 3], ["triage:bulk-reject", "--all"], ["cache:fetch-all"]):
        assert "is on gitlab.com" in repo.refused(*args)["message"]
    assert (server.issues[3]["state"], server.comments) == ("open", [])


def test_a_transferred_issue_does_not_stand_for_another_of_its_new_number(world, server):
    world.ok("cache:fetch-all")
    moved, own = (world.json("issue:ingest", each)["scopes"][0]["name"] for each in (3, 7))
    server.transferred[3] = "other/app#7"
    server.elsewhere["other/app#7"] = issue(7, html_url="https://github.com/other/app/issues/7")
    assert "is now other/app#7" in world.refused("triage:reject", 3)["message"]
    assert world.refused("issue:sync-from-xbrief", moved)["code"] == "cross-repo"
    assert world.json("cache:get", f"{REPO}/7")["issue"]["url"] == issue(7)["html_url"]
    server.elsewhere["other/app#7"].update(state="closed", state_reason="not_planned")
    world.ok("reconcile:issues", "--apply-lifecycle-fixes")
    assert (world.status_of(moved), world.status_of(own), server.comments) == ("cancelled", "proposed", [])


def test_a_renamed_repository_is_followed_by_reads_and_by_writes(world, server):
    name = world.json("issue:ingest", 7, "--status=active")["scopes"][0]["name"]
    server.repo, server.closing = "octo/shop", [("octo/shop", 7)]
    server.add_pull(9)
    for repo in (REPO, "octo/shop"):
        assert world.refused("verify:pr-closeout-attestable", "--pr=9", "--repo", repo)["code"] == "unattested"
    assert world.json("issue:sync-from-xbrief", name)["posted"]
    world.ok("triage:reject", 3)
    assert ([each["on"] for each in server.comments], server.issues[3]["state"]) == ([7, 3], "closed")


def test_a_commit_or_a_title_closes_an_issue_too(world, server):
    world.ok("issue:ingest", 7, "--status=active")
    server.page_size = 1
    for fields in ({"messages": ["One", "Two\n\nCloses #7"]}, {"title": "Fix: octo/app#7"}):
        server.add_pull(9, **fields)
        assert world.refused("verify:pr-closeout-attestable", "--pr=9")["code"] == "unattested"
    server.add_pull(9, title=f"Fixes https://gitlab.com/{REPO}/issues/7")
    world.ok("verify:pr-closeout-attestable", "--pr=9")
    server.add_pull(9, messages=["One"], commits=300)
    assert "lists only 1" in world.refused("verify:pr-closeout-attestable", "--pr=9", exit_code=2)["message"]


def test_a_redirect_to_another_server_is_not_followed(world, server):
    server.failures[1] = error(301, "Moved", Location=f"{server.url}x/repos/a/b/issues/7")
    assert ("not under" in world.refused("issue:ingest", 7)["message"], len(server.requests)) == (True, 1)


def test_a_list_that_never_ends_is_a_failure(world, server):
    server.failures[1] = 200, [], {"Link": f'<{server.url}/repos/{REPO}/issues?state=open&per_page=100>; rel="next"'}
    assert "its own next" in world.refused("cache:fetch-all")["message"]


def test_an_apps_token_has_no_login_and_is_ready(world, server):
    server.login = None
    assert [world.json("scm:status", "--deep")[key] for key in ("ready", "login")] == [True, None]
    assert world.run("scm:status", "--expected-login=ann").code == 1


def test_a_deleted_issue_is_not_blamed_on_the_token(world, server):
    server.deleted.add(7)
    assert world.refused("issue:ingest", 7)["fix"].startswith("It was deleted")


def test_a_pull_request_that_was_closed_unmerged_is_not_open(world, server):
    world.add(
        "work", "running", references=[{"type": "x-xbrief/github-pr", "uri": f"https://github.com/{REPO}/pull/9"}]
    )
    server.add_pull(9)
    world.ok("verify:orphan-active")
    server.add_pull(9, state="closed")
    refusal = world.refused("verify:orphan-active")
    assert (refusal["orphans"][0]["state"], "scope:cancel" in refusal["fix"]) == ("unmerged", True)


def test_a_work_claim_needs_a_session_and_shows_before_work_starts(world, server):
    name, session = world.json("issue:ingest", 7, "--status=active")["scopes"][0]["name"], "--session-id=ann"

    def claim(action, *flags):
        result = world.run("scm", "issue", "work-claim", action, "--issue=7", "--json", *flags)
        return result.code, result.json["claimed"], result.json.get("unchanged")

    assert (claim("claim"), claim("show")) == ((1, None, None), (0, False, None))
    assert world.json("session:start", session)["work_claims"] == []
    assert [claim("claim", *flags)[0] for flags in ([session, "--read-only"], ["--session-id=eve"])] == [1, 1]
    assert [claim("claim", session) for _ in "12"] == [(0, True, False), (0, True, True)]
    for args in (["session:start", session], ["xbrief:preflight", name]):
        assert f"[deft work-claim] {REPO}#7 has the label status:claimed" in world.ok(*args).out
    server.failures["GET issues"] = error(500, "Down")
    assert "could not look" in world.ok("xbrief:preflight", name).out
    assert (claim("release", session), server.issues[7]["labels"]) == ((0, False, False), [])


def test_one_agent_at_a_time_watches_a_review(world, server, clock):
    server.add_pull(9)

    def register(agent, *flags):
        args = ("--pr=9", "--platform-primitive=cursor-task", f"--monitor-agent-id={agent}", *flags)
        return world.run("review-monitor:register", *args).code

    def watcher():
        return world.run("verify:l4-owner", "--pr=9", "--json").json["monitor_agent_id"]

    assert [register("one"), register("two"), register("one"), len(server.comments)] == [0, 1, 0, 1]
    assert world.refused("review-monitor:release", "--pr=9", "--owner=bob")["code"] == "monitor-held"
    assert (register("two", "--force"), watcher(), register("x\nowner: eve")) == (0, "two", 2)
    rival = server.comments[-1]["body"].replace("two", "rival")
    world.ok("review-monitor:release", "--pr=9")
    server.before["POST comments"] = lambda: server.comment(9, rival)
    assert (register("slow"), watcher()) == (1, "rival")
    world.ok("verify:review-monitor", "--pr=9")
    clock.advance(minutes=30)
    cycles = ("done", "in_progress:9#a", "in_progress:8#a", "started", "n/a")
    paths = [world.run("verify:l4-owner", "--pr=9", "--review-cycle", each, "--json").json["path"] for each in cycles]
    assert (paths, world.run("verify:review-monitor", "--pr=9").code) == (["done", "none", *["illegal"] * 3], 1)
    types = [each["type"] for each in world.json("ledger:log", "--type=monitor.*")]
    assert sorted(types) == ["monitor.registered"] * 3 + ["monitor.released"]


def test_closing_keywords_in_files_commits_and_pull_requests(repo, server, person):
    def code(*flags):
        result = repo.run("pr:check-closing-keywords", "--json", *flags)
        return result.json["error"]["code"] if result.code else None

    body = repo.put(".deft/body.md", "\ufeffFixes #3\r\n")
    commits = repo.put(".deft/commits", f"First\r\n--END--\r\nCloses https://github.com/{REPO}/issues/7\r\n")
    assert [code(), code("--body-file", body), code("--body-file", body, "--mode=fp")] == [
        "bad-usage",
        "closing-keyword",
        None,
    ]
    assert repo.refused("pr:check-closing-keywords", "--commits-file", commits)["hits"][0]["source"] == "commit:1"
    both = ("--body-file", body, "--commits-file", commits, "--allow-close=3,#7")
    grants = [repo.json("authz:grant", "--operations=pr", f"--issues={each}")["id"] for each in ("3,7,8", "7,3")]
    assert [code(*both), *(code(*both, "--one-pr-unit", each) for each in grants)] == ["one-pr-unit"] * 2 + [None]
    server.add_pull(9, body="Closes #3")
    assert [code("--pr=9"), code("--pr=9", "--allow-close=7"), code("--pr=10")] == [
        None,
        "closing-keyword",
        "github-failed",
    ]
    repo.git("switch", "--create", "work")
    repo.commit("This does not fix #7")
    assert repo.refused("verify:closing-keywords", "--allow-close=7")["hits"][0]["class"] == "negation"
    assert "[warning] closing keywords" in repo.ok("check").out
    assert code("--from-git-range=--output=x") == "git-failed"
