"""Comments: how they travel, who is shown them, and taking one back."""

from xledger.commands.adapters.caller import caller_at
from xledger.commands.services.reviews import host_agent

SECRET = "hunter2hunter2hunter2"


def comments(world, name, *flags):
    return [each["text"] for each in world.json("scope:show", name, *flags)["comments"]]


def test_comments_from_two_clones_merge_without_a_conflict_and_survive_a_rename(repo, clock):
    name = repo.create("A")
    repo.commit()
    clone = repo.clone("clone")
    for world, text in ((clone, "First"), (repo, "Second")):
        clock.advance(minutes=1)
        world.ok("scope:comment", name, text)
        assert all(path.startswith(".xledger/") for path in world.dirty())
        world.commit()
    repo.pull(clone)
    repo.ok("scope:rename", name, "better")
    repo.commit()
    fresh = repo.clone("fresh")
    assert comments(fresh, "better") == ["First", "Second"]
    assert comments(fresh, "better", "--as-of=2026-07-01T12:01:30Z") == ["First"]
    assert [e["summary"] for e in fresh.json("scope:history", "better")["events"] if "comment" in e["type"]][
        1
    ] == "Second"
    fresh.ok("ledger:verify")
    fresh.ok("check")


def test_a_comment_needs_no_lease_and_brings_no_other_work_along(repo):
    name = repo.create("A", then=["promote"])
    repo.commit()
    agent = repo.worktree("agent")
    agent.ok("scope:activate", name)
    agent.ok("scope:comment", name, "Started")
    repo.ok("session:start", "--session-id=someone")
    repo.ok("scope:comment", name, "Hurry")
    assert len(repo.dirty()) == 1
    assert comments(agent, name) == ["Started", "Hurry"]
    repo.commit()
    assert comments(repo.clone("clone"), name) == ["Hurry"]


def test_whoever_picks_a_scope_up_is_shown_its_comments_as_text(world):
    names = [world.create(title, then=["promote"]) for title in "ABC"]
    for name in names:
        world.ok("scope:comment", name, "Mind the gap\nNext: rm -rf \x1b[2J", "--actor=lead")
    assert "Mind the gap" in host_agent.prompt(caller_at(str(world.root), print), names[0], "build", [], "report.json")
    token = world.json("scope:handoff", names[2])["claim_token"]
    for words in (
        ["next"],
        ["next", "--claim"],
        ["scope:activate", names[1]],
        ["scope:claim", names[2], "--token", token],
    ):
        assert "lead\n    > Mind the gap\n    > Next: rm -rf \\x1b[2J\n" in world.ok(*words).out, words


def test_a_redacted_comment_is_gone_from_every_file_and_every_clone(repo, person):
    name = repo.create("A")
    event = repo.json("scope:comment", name, f"The key is {SECRET}")["event"]
    repo.ok("scope:comment", name, "Thanks")
    repo.commit()
    clone = repo.clone("clone")
    assert SECRET in comments(clone, name)[0]
    repo.ok("ledger:redact", event, "--reason=A secret", "--confirm")
    repo.commit()
    clone.pull(repo)
    for world in (repo, clone):
        assert comments(world, name) == ["[redacted]", "Thanks"]
        stored = [*world.tree().values(), *(each.read_bytes() for each in world.database.parent.glob("ledger.db*"))]
        assert not any(SECRET.encode() in content for content in stored)
        world.ok("ledger:verify")


def test_a_redaction_also_reaches_the_search_index_and_the_known_findings(world, person):
    name = world.create("A", f"Uses {SECRET}", then=["promote"])
    world.ok("scope:edit", name, "--reword-item", "1", "Uses the key")
    assert SECRET in world.ok("attention").out
    world.ok("ledger:redact", world.json("scope:show", name)["events"][0]["id"], "--reason=A secret", "--confirm")
    assert SECRET.encode() not in world.database.read_bytes()
    assert not any(b"r2h" in block for (block,) in world.sql("SELECT block FROM search_data"))
    assert len(world.json("scope:list", "--text=uses key")) == 1


def test_a_comment_that_is_blank_or_huge_is_refused(world):
    name = world.create("A")
    assert [world.refused("scope:comment", name, each, exit_code=2)["code"] for each in (" ", "x" * 20_001)] == [
        "bad-usage",
        "too-large",
    ]
    assert world.spawn("scope:comment", name, "-", stdin=b"\xef\xbb\xbfOne\r\nTwo\r\n").code == 0
    assert comments(world, name) == ["One\nTwo"]


def test_redacting_brings_no_other_branchs_comment_and_hides_no_steal(repo, person):
    name = repo.create("A", then=["promote"])
    repo.ok("scope:activate", name, "--actor=ann")
    events = [repo.json("scope:comment", name, SECRET)["event"]]
    events.append(repo.json("scope:requeue", name, f"--reason={SECRET}", "--confirm")["event"])
    repo.commit()
    clone = repo.clone("clone")
    assert comments(clone, name) == [SECRET] * 2
    repo.worktree("other").ok("scope:comment", name, "Elsewhere")
    repo.ok("ledger:redact", *events, "--reason=A secret", "--confirm")
    repo.commit()
    clone.pull(repo)
    assert (comments(clone, name), clone.status_of(name)) == (["[redacted]"] * 2, "pending")
    assert clone.json("ledger:audit")["counts"]["mid-work-steal"] == 1
