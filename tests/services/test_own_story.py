"""A change carries its own story, whole, and no other."""

import json

import pytest

from tests.support.branches import STARTED, finish, guard, squash, statuses
from tests.support.world import HOOK
from xledger.ledger.lease.owners import host_owner


def streams_in(path):
    return {json.loads(line)["envelope"]["stream"] for line in path.read_text().splitlines()}


@pytest.fixture
def stories(repo):
    """Two pending stories of one epic. Each is named after its branch, and may write in a folder of that name."""
    epic = repo.create("Epic", then=["promote"])
    found = {title: repo.child(epic, title, "It works") for title in ("one", "two")}
    for title, name in found.items():
        repo.edit(name, lambda plan, title=title: plan.setdefault("metadata", {}).update(swarm={"file_scope": [title]}))
        repo.ok("scope:promote", name)
    repo.commit()
    return found


def build(repo, stories, *, unfinished=()):
    trees = {branch: repo.worktree(branch) for branch in stories}
    for branch, tree in trees.items():
        tree.ok("scope:activate", stories[branch], "--actor", branch)
    for branch, tree in trees.items():
        if branch not in unfinished:
            finish(tree, stories[branch])
        tree.commit()


def test_a_squashed_story_brings_nothing_of_its_sibling(repo, stories):
    one, two = stories.values()
    before = repo.event_files()
    build(repo, stories)
    squash(repo, "two")
    assert one not in {stream for path in set(repo.event_files()) - set(before) for stream in streams_in(path)}
    fresh = repo.clone("fresh")
    assert (fresh.status_of(one), fresh.status_of(two), fresh.states()) == ("pending", "completed", [])
    assert list(repo.refused("verify:completed-tracked", "--tip=main")["unlanded"]) == [one]


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")], ids=" then ".join)
def test_two_stories_of_one_epic_squash_cleanly(repo, stories, order):
    start = repo.git("rev-parse", "HEAD")
    build(repo, stories)
    for branch in order:
        squash(repo, branch)
    fresh = repo.clone("fresh")
    links = sorted(each["uri"] for each in fresh.plan("*-epic")["references"])
    assert links == [f"completed/{name}.xbrief.json" for name in stories.values()]
    assert (fresh.states(), guard(fresh, start), statuses(fresh)) == ([], [], statuses(repo))


def hook_reply(repo, path):
    """What the hook says to a new session that writes there."""
    repo.ok("session:ready", "--session-id", host_owner("claude", "new"))
    call = {"hook_event_name": "PreToolUse", "cwd": str(repo.root), "session_id": "new", "tool_name": "Write"}
    call["tool_input"] = {"file_path": path}
    return repo.spawn("--host=claude", program=[HOOK], stdin=json.dumps(call).encode()).out


def test_a_session_with_no_claim_cannot_write_for_the_story_that_was_not_merged(repo, stories):
    build(repo, stories, unfinished=["one"])
    squash(repo, "two")
    reply = hook_reply(repo, "one/a.py")
    assert '"deny"' in reply
    assert "[scope-not-ready]" in reply


def test_a_rename_elsewhere_does_not_lock_out_the_agent_that_works_here(repo, stories):
    repo.ok("scope:activate", stories["one"])
    repo.commit()
    repo.worktree("other").ok("scope:rename", stories["one"], "first")
    assert '"deny"' not in hook_reply(repo, "one/a.py")
    assert "[outside-file-scope]" in hook_reply(repo, "two/a.py")


def test_a_review_from_another_worktree_travels_with_the_completion(repo):
    repo.ok("policy:set", "requireReview", "true")
    name = repo.create("Work", "It works", then=["promote"])
    start = repo.commit()
    builder = repo.worktree("builder")
    builder.ok("scope:activate", name)
    builder.review(name, "api|a.py|Wrong")
    builder.put("a.py", "right")
    builder.commit()
    builder.worktree("reviewer").review(name, flags=["--actor=reviewer"])
    finish(builder, name)
    builder.commit()
    squash(repo, "builder")
    fresh = repo.clone("fresh")
    assert [each["actor"] for each in fresh.json("ledger:log", "--type=review.recorded")] == ["operator", "reviewer"]
    assert (fresh.status_of(name), guard(fresh, start)) == ("completed", [])


def test_a_command_on_several_scopes_writes_a_file_for_each(repo):
    scopes = [repo.create(title) for title in "AB"]
    before = set(repo.event_files())
    repo.ok("scope:promote", "--batch", *scopes)
    assert sorted(sorted(streams_in(path)) for path in set(repo.event_files()) - before) == [[name] for name in scopes]


def test_git_takes_event_files_for_generated_and_leaves_their_bytes_alone(repo):
    repo.create("Work", then=STARTED)
    lines = repo.git("check-attr", "linguist-generated", "text", "--", *repo.event_files()).splitlines()
    found = {tuple(line.split(": ")[1:]) for line in lines}
    assert found - {("text", "unset")} in ({("linguist-generated", "true")}, {("linguist-generated", "set")})
    assert ("text", "unset") in found
