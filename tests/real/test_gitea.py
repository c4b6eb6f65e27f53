"""A swarm, and the verbs on pull requests, against a real Gitea."""

import threading

import pytest

from tests.support import delivering
from tests.support import gitea as real
from tests.support.world import World, finish, until

NEEDS = {
    "basket": [],
    "address": [],
    "card": ["basket"],
    "shipping": ["basket", "address"],
    "confirm": ["card", "shipping"],
    "receipt": [],
}


@pytest.fixture(scope="module")
def gitea():
    with real.serving() as started:
        yield started


def pulls(gitea, path, state):
    pages = (gitea.ask("GET", f"{path}/pulls?state={state}&page={page}") for page in (1, 2))
    return [each for page in pages for each in page]


def be_the_ci(gitea, path, stop):
    passed = set()
    while not stop.wait(0.5):
        for head in {each["head"]["sha"] for each in pulls(gitea, path, "open")} - passed:
            gitea.ask("POST", f"{path}/statuses/{head}", {"state": "success", "context": "test"})
            passed.add(head)


def test_an_epic_goes_from_a_plan_to_release_notes_through_three_mishaps(repo, gitea, person, monkeypatch):
    path = gitea.host(repo, "shop", monkeypatch)
    repo.git("tag", "v1")
    delivering.epic(repo, NEEDS)
    repo.ok("authz:grant", "--template=finish-loop", "--plan-ref", repo.json("scope:show", "checkout")["name"])
    flags = delivering.workers(repo, basket=["build:killed"], address=["review:fails"], card=["build:hangs"])
    run = ("swarm:run", "checkout", "--workers=3", "--poll-seconds=1", *flags)
    stop = threading.Event()
    ci = threading.Thread(target=be_the_ci, args=(gitea, path, stop))
    ci.start()
    first = repo.start(*run)
    try:
        until(lambda: ("card", "build", "hangs") in delivering.calls(repo) or first.poll() is not None)
        assert first.poll() is None, finish(first)
        assert repo.refused(*run)["code"] == "swarm-running"
        first.kill()
        told = finish(first).err
        assert "its runner has died" in repo.ok("attention").out
        second = repo.start(*run, "--json")
        out, err = second.communicate(timeout=400)
    finally:
        first.kill()
        stop.set()
        ci.join()
    assert second.returncode == 0, (out, err)
    assert ("requeued. Its worker died" in told, b"[6 of 6]" in err) == (True, True)

    calls = delivering.calls(repo)
    assert [each for each in calls if each[2] == "TWICE"] == []
    assert [each[1:] for each in calls if each[0] == "basket"] == [
        ("build", "killed"),
        ("build", "ok"),
        ("review", "ok"),
    ]
    assert [each[1] for each in calls if each[0] == "address"][-3:] == ["review", "fix", "review"]
    merged = pulls(gitea, path, "all")
    assert sorted((each["title"], each["merged"]) for each in merged) == sorted((name, True) for name in NEEDS)
    assert all("Proven. It is completed." in each["body"] for each in merged)
    assert repo.git("worktree", "list").count("swarm/") == 0

    fresh = World(repo.root.with_name("fresh"))
    fresh.git("clone", repo.git("remote", "get-url", "origin"), ".")
    landed = fresh.git("rev-list", "--parents", "HEAD~6..HEAD").splitlines()
    assert {each.split()[0] for each in landed} == {each["merge_commit_sha"] for each in merged}
    assert [len(each.split()) for each in landed] == [2] * 6  # one parent each: they are squashes
    for name, others in NEEDS.items():
        assert set(others) <= set((fresh.root / f"{name}.txt").read_text().split())
    assert "Half done" in (fresh.root / "basket.txt").read_text()
    assert fresh.json("ledger:audit", "--fail-on=any")["findings"] == []
    for verb in ("ledger:verify", "verify:completed-tracked", "xbrief:validate"):
        fresh.ok(verb)
    assert "scope.requeued" in fresh.types("basket")
    notes = fresh.ok("release:notes", repo.git("rev-parse", "v1"), "HEAD").out
    assert "6 scopes landed, 6 proven.\n\n## shop\n\n### Checkout" in notes
    assert repo.ok("release:notes", "v1", "origin/main").out.split("\n")[1:] == notes.split("\n")[1:]


def test_a_pull_request_from_its_opening_to_its_merge(repo, gitea, monkeypatch):
    path = gitea.host(repo, "app", monkeypatch)
    issue = gitea.ask("POST", f"{path}/issues", {"title": "Too many logins"})
    repo.ok("session:start", "--session-id=ann")
    for action, claimed in (("claim", True), ("show", True), ("release", False), ("show", False)):
        assert repo.json("scm:issue:work-claim", action, issue["number"], "--session-id=ann")["claimed"] == claimed
    repo.ok("session:end", "--session-id=ann")
    references = [{"type": "x-xbrief/github-issue", "uri": issue["html_url"]}]
    delivering.story(repo, review=False, references=references)
    number = repo.json("pr:open", "--draft")["pr_number"]
    assert (
        repo.refused("pr:check-protected-issues", number, "--protected", issue["number"])["code"] == "protected-linked"
    )
    assert "it is a draft" in repo.run("pr:merge-ready", number).out
    assert repo.json("pr:open", "--title=Limit logins")["created"] is False

    watcher = ("--pr", number, "--platform-primitive=spawn_subagent")
    repo.ok("review-monitor:register", *watcher, "--monitor-agent-id=one")
    assert repo.refused("review-monitor:register", *watcher, "--monitor-agent-id=two")["code"] == "monitor-held"
    repo.ok("verify:l4-owner", "--pr", number)
    repo.ok("review-monitor:release", "--pr", number)
    assert repo.run("verify:review-monitor", "--pr", number).code == 1

    head, reviews = repo.git("rev-parse", "HEAD"), f"{path}/pulls/{number}/reviews"
    for count in range(5):  # more than a page of each
        gitea.ask(
            "POST", f"{path}/statuses/{head}", {"state": "failure" if count == 0 else "success", "context": f"c{count}"}
        )
        gitea.ask("POST", reviews, {"event": "COMMENT", "body": "Hm"}, by="bob")
    gitea.ask("POST", reviews, {"event": "REQUEST_CHANGES", "body": "Too slow"}, by="bob")
    watched = repo.run("pr:watch", number, "--one-shot", "--json")
    assert (watched.code, watched.json["verdict"], watched.json["ci_failed_checks"]) == (1, "NEW_P0_P1", ["c0"])
    gitea.ask("POST", f"{path}/statuses/{head}", {"state": "success", "context": "c0"})
    gitea.ask("POST", reviews, {"event": "APPROVED"}, by="bob")
    merge = ("pr:wait-mergeable-and-merge", number, "--poll-seconds=0.5", "--cap-minutes=1")
    assert [repo.json(*merge)["outcome"] for _ in "12"] == ["merged", "merged"]
    until(lambda: gitea.ask("GET", f"{path}/issues/{issue['number']}")["state"] == "closed")
    assert repo.json("scope:show", "rate-limit")["landed"]["commit"] == repo.git("rev-parse", "origin/main")


def test_gitea_refuses_to_merge_a_head_that_has_moved(repo, gitea, monkeypatch):
    from xledger.commands.adapters.forge.connect import connected
    from xledger.commands.adapters.forge.failure import ForgeFailed
    from xledger.commands.adapters.locate import locate
    from xledger.ledger.formats.issues import Ref

    gitea.host(repo, "moving", monkeypatch)
    delivering.story(repo)
    ref = Ref("ann/moving", repo.json("pr:open")["pr_number"])
    with connected(locate(str(repo.root))) as forge:
        checked = forge.pull(ref)
        moved = repo.commit("One more")
        repo.git("push", "origin", "HEAD")
        until(lambda: (pull := forge.pull(ref)).head == moved and pull.mergeable)
        with pytest.raises(ForgeFailed, match="409"):
            forge.merge(checked, "squash")
        forge.cancel_auto_merge(checked)
        assert forge.pull(ref).state == "open"
