"""`attention`, and `scope:requeue`, which is its most usual fix."""

import shutil

import pytest

from tests.support.world import needs_data
from xledger.commands.services.reports import audit, known_findings


def kinds(world, *flags):
    return [(each["kind"], each["title"]) for each in world.json("attention", *flags)["items"]]


def apply_fix(world, kind):
    [item] = world.json("attention", "--kind", kind)["items"]
    return world.follow(item["fix"])


def open_findings(world, *flags):
    """As `attention` has them, once that has been checked against a whole audit."""
    listed = sorted(each["id"] for each in world.json("attention", "--kind=finding", "--limit=999", *flags)["items"])
    assert listed == sorted(
        each["id"] for each in world.json("ledger:audit", *flags)["findings"] if each["status"] == "open"
    )
    return len(listed)


def test_every_kind_worst_first(repo, clock):
    assert repo.ok("attention").out == "Nothing needs attention.\n"
    running = ["promote", "activate"]
    repo.create("Stale", then=running)
    repo.ok("scope:create", "--title=Late", "--due=3d")
    names = {title: repo.create(title, then=["promote"]) for title in ("Held", "Reviewed", "Done", "Disputed")}
    repo.commit()
    clock.advance(days=8)
    clone = repo.clone("clone")
    for world in (clone, repo):
        world.ok("scope:edit", names["Disputed"], f"--description={world.root.name}")
        world.commit()
    repo.pull(clone, check=False)
    repo.ok("ledger:rebuild")
    repo.commit()
    gone = repo.worktree("gone")
    gone.ok("scope:activate", names["Held"])
    shutil.rmtree(gone.root)
    repo.ok("scope:activate", names["Reviewed"])
    repo.review(names["Reviewed"], "api|a.py|Wrong")
    repo.create("Waiting", then=[*running, "block"])
    repo.ok("escalation:file", "--type=question", "--title=Why")
    repo.ok("scope:activate", names["Done"])
    repo.ok("scope:complete", names["Done"])
    assert kinds(repo) == [
        *(("dead-holder", "Held"), ("failed-review", "Reviewed"), ("blocked", "Waiting"), ("conflict", "Disputed")),
        *(("escalation", "Why"), ("not-landed", "Done"), ("stale", "Stale"), ("overdue", "Late"), ("finding", "Done")),
    ]
    assert kinds(repo, "--as-of=2026-07-06") == [("overdue", "Late")]
    assert all("xledger attention" in repo.run(*words).out for words in (["doctor"], ["next", "--tag=none"]))
    for kind in ("dead-holder", "blocked", "stale"):
        apply_fix(repo, kind)
    repo.commit()
    assert [kind for kind, _ in kinds(repo)] == ["failed-review", "conflict", "escalation", "overdue", "finding"]


@needs_data
def test_the_real_projects_forgotten_work_is_named_and_requeued_in_one_command(real):
    real.ok("init")
    running = [each["short_id"] for each in real.json("attention")["items"] if "running" in each["message"]]
    assert len(running) == 8
    real.ok("scope:requeue", *running, "--reason=Forgotten")
    assert real.json("scope:list", "--status=active") == []


def test_a_removed_worktree_is_freed_by_one_command_though_its_agent_had_a_token(repo):
    name = repo.create("A", "One", then=["promote"])
    repo.commit()
    agent, session = repo.worktree("agent"), "--session-id=ann"
    agent.ok("session:ready", session)
    agent.ok("scope:activate", name, session)
    claim = agent.json("scope:handoff", name, session)["claim_token"]
    token = "--writer-token=" + agent.json("scope:claim", name, session, "--token", claim)["writer_token"]
    agent.ok("evidence:record", name, session, token, "--item=1", "--kind=test", "--pointer=p")
    agent.commit()
    assert kinds(repo) == []
    assert repo.refused("scope:requeue", name, "--reason=Mine", "--confirm", exit_code=2)["code"] == "person-required"
    repo.git("worktree", "remove", "--force", agent.root)
    apply_fix(repo, "dead-holder")
    picked = repo.json("next", "--claim", "--actor=bob")
    assert (picked["action"], picked["comments"][0]["text"]) == ("evidence:record", "its holder has gone")
    assert repo.refused("scope:complete", name)["code"] == "evidence-missing"
    repo.ok("ledger:audit", "--fail-on=any")
    repo.ok("ledger:rebuild", "--check")


def test_taking_work_from_a_live_holder_is_a_steal_on_record(repo, clock):
    name = repo.create("A", then=["promote"])
    repo.ok("session:ready", "--session-id=ann")
    repo.ok("scope:activate", name, "--session-id=ann")
    refusal = repo.refused("scope:requeue", name, "--reason=Wrong approach")
    assert "steal" in repo.follow(refusal["fix"]).err
    assert [(e["kind"], e["message"]) for e in repo.json("ledger:audit")["findings"]] == [
        ("mid-work-steal", "requeued the work of ann: Wrong approach")
    ]
    assert repo.json("value:show")["gates"]["steals"] == 1
    assert repo.refused("scope:complete", name, "--session-id=ann")["code"] == "wrong-folder"


@pytest.mark.parametrize("how", ["own", "lease ran out", "stale"])
def test_it_is_no_steal_if_the_work_is_ones_own_or_its_holder_has_gone(world, clock, how):
    name, session = world.create("A", then=["promote"]), "--session-id=ann"
    if how == "lease ran out":
        world.ok("session:start", session)
    world.ok("scope:activate", name, session)
    clock.advance(days=8 * (how == "stale"), minutes=21)
    world.ok("scope:requeue", name, "--reason=Later", *[session] * (how == "own"))
    assert (world.status_of(name), world.json("ledger:audit")["findings"]) == ("pending", [])


def test_a_teammates_worktree_is_not_taken_for_one_that_has_gone(repo):
    name = repo.create("A", then=["promote"])
    repo.commit()
    clone = repo.clone("laptop")
    clone.ok("scope:activate", name, "--session-id=bob")
    clone.commit()
    repo.pull(clone)
    shutil.rmtree(clone.root)
    assert (kinds(repo), repo.refused("scope:requeue", name, "--reason=Mine")["code"]) == ([], "holder-live")


@pytest.mark.parametrize(
    ("old_holder", "is_taken", "is_conflict"),
    [("complete", False, False), ("complete", True, True), ("block", False, True), ("block", True, True)],
)
def test_a_requeue_merged_with_what_the_old_holder_did_meanwhile(repo, old_holder, is_taken, is_conflict):
    name = repo.create("A", "One", then=["promote"])
    repo.ok("scope:activate", name, "--actor=ann")
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    repo.commit()
    clone = repo.clone("clone")
    event = clone.json(f"scope:{old_holder}", name, "--actor=ann")["event"]
    repo.ok("scope:requeue", name, "--reason=Slow", "--confirm")
    if is_taken:
        repo.ok("scope:activate", name, "--actor=bob")
    for world in (repo, clone):
        world.commit()
    repo.pull(clone, check=False)
    repo.ok("ledger:rebuild")
    assert repo.json("scope:show", name)["conflicts"] == ["holder"] * is_conflict
    if is_conflict:
        repo.ok("ledger:resolve", name, "--keep", event)
    proof = repo.run("scope:proof", name, "--json").json
    expected = ("completed", "stated") if old_holder == "complete" else ("blocked", "unmet")
    assert (proof["status"], proof["criteria"][0]["known"]) == expected
    repo.ok("ledger:verify")


def test_stealing_the_lease_first_or_requeuing_a_handoff_is_no_way_round_a_token(repo):
    claimed, offered = (repo.create(title, then=["promote", "activate"]) for title in "AB")
    repo.ok("session:ready", bob := "--session-id=bob")
    repo.ok("scope:claim", claimed, bob, "--token", repo.json("scope:handoff", claimed, bob)["claim_token"])
    repo.ok("scope:handoff", offered, bob, "--to=cat")
    repo.ok("occupancy:steal", "--occupant=bob", "--confirm", eve := "--session-id=eve")
    for name in (claimed, offered):
        assert repo.refused("scope:requeue", name, eve, "--reason=Mine")["code"] == "holder-live"
        assert (
            repo.refused("scope:requeue", name, eve, "--reason=Mine", "--confirm", exit_code=2)["code"]
            == "person-required"
        )


def test_a_holder_whose_work_was_requeued_is_told_and_proves_nothing_more(repo):
    name = repo.create("A", "One", then=["promote"])
    repo.commit()
    agent = repo.worktree("agent")
    agent.ok("scope:activate", name, "--actor=ann")
    repo.ok("scope:requeue", name, "--reason=Wrong approach", "--confirm")
    assert agent.refused("evidence:run", name, "--actor=ann", "--item=1", "--command=true")["code"] == "requeued"


@pytest.mark.parametrize("verb", ["scope:fail", "scope:cancel"])
def test_work_that_waits_for_what_will_never_be_completed(world, verb):
    first, second = world.create("A", then=["promote", "activate"]), world.create("B")
    world.ok("scope:depend", second, first)
    assert second in world.ok(verb, first).err
    [item] = world.json("attention")["items"]
    world.follow(item["fix"].partition(", or")[0])
    assert (item["kind"], kinds(world), world.json("next")["scope"]) == ("stranded", [], second)


def test_undoing_a_requeue_gives_back_the_holder_and_the_evidence(world):
    name = world.create("A", "One", then=["promote", "activate"])
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    world.ok("scope:requeue", name, "--reason=Oops")
    world.ok("scope:undo", name)
    shown = world.json("scope:show", name)
    assert (shown["holder"]["actor"], shown["items"][0]["fix"], shown["comments"]) == ("operator", None, [])


def test_a_run_or_a_review_is_a_sign_of_work_and_an_edit_is_not(world, clock):
    edited, reviewed = (world.create(title, then=["promote", "activate"]) for title in ("Edited", "Reviewed"))
    clock.advance(days=8)
    world.ok("scope:edit", edited, "--tag=x")
    world.review(reviewed)
    assert (kinds(world), [each["name"] for each in world.json("scope:list", "--stale")]) == (
        [("stale", "Edited")],
        [edited],
    )
    world.ok("policy:set", "staleAfterDays", "9")
    assert kinds(world) == []


def test_a_failed_reviews_findings_are_shown_until_one_passes(world):
    name = world.create("A", then=["promote", "activate"])
    world.review(name, "api|a.py|It charges twice")
    for words in (["next"], ["next", name], ["scope:show", name], ["scope:history", name], ["attention"]):
        assert "It charges twice" in world.ok(*words).out, words
    assert world.json("next")["action"] == "review:record"
    world.review(name)
    assert (world.json("next")["action"], kinds(world)) == ("scope:complete", [])


def test_work_has_landed_after_a_squash_and_not_after_a_reset(repo):
    name = repo.create("A", then=["promote"])
    start, agent = repo.commit(), repo.worktree("agent")
    for verb in ("activate", "complete"):
        agent.ok(f"scope:{verb}", name)
    agent.commit()
    assert repo.json("attention", "--kind=not-landed")["items"][0]["fix"] == "Merge branch agent into main."
    repo.git("merge", "--squash", "agent")
    repo.commit()
    assert kinds(repo, "--kind=not-landed") == []
    landed = repo.git("rev-parse", "HEAD")
    for words, count in (
        (("revert", "--no-edit", "HEAD"), 1),
        (("reset", "--hard", landed), 0),
        (("reset", "--hard", start), 1),
    ):
        repo.git(*words)
        assert len(kinds(repo, "--kind=not-landed")) == count, words


def test_a_long_audit_is_kept_although_a_writer_overtook_it(world, monkeypatch):
    monkeypatch.setattr(known_findings, "_AT_A_TIME", 1)
    for title in "AB":
        world.create(title, then=["promote", "activate", "complete"])
    judged, findings_in = [], audit.findings_in

    def overtaken(work, names, as_of):
        judged.extend(names)
        if len(judged) == 1:
            world.create("Meanwhile")
        return findings_in(work, names, as_of)

    monkeypatch.setattr(audit, "findings_in", overtaken)
    assert world.json("attention")["counts"]["finding"] == 2
    judged.clear()
    assert (world.json("attention")["counts"]["finding"], [each[11:] for each in judged]) == (2, ["meanwhile"])


def test_the_known_findings_keep_up_with_the_audit(repo, person):
    stated, moved = (repo.create(title, "One", then=["promote", "activate"]) for title in "AB")
    repo.commit()
    assert open_findings(repo) == 0
    repo.ok("evidence:record", stated, "--item=1", "--kind=test", "--pointer=p")
    repo.ok("scope:complete", stated)
    assert open_findings(repo) == 2
    repo.ok("scope:rename", stated, "renamed")
    repo.ok("scope:reopen", "renamed", "--reason=Again")
    assert open_findings(repo) == 1
    repo.move(moved, "completed")
    assert open_findings(repo) == 2
    repo.move(moved, "active")
    repo.ok(
        "ledger:acknowledge", repo.json("attention", "--kind=finding")["items"][0]["id"], "--reason=Fine", "--confirm"
    )
    assert open_findings(repo) == 0
    repo.commit()
    other = repo.worktree("other")
    other.ok("scope:edit", moved, "--remove-item=1")
    other.commit()
    assert open_findings(repo) == open_findings(other) > 0
    repo.git("worktree", "remove", other.root)
    repo.git("branch", "-D", "other")
    assert open_findings(repo) == 0
    repo.ok("session:ready", "--session-id=ann")
    repo.ok("scope:requeue", moved, "--reason=Later", "--confirm")
    repo.ok("scope:activate", moved, "--session-id=ann")
    repo.ok("occupancy:steal", "--occupant=ann", "--confirm", "--session-id=bob")
    assert open_findings(repo) == 1
    times = sorted({each["at"] for each in repo.json("ledger:log")})
    assert {open_findings(repo, f"--as-of={at}") for at in times} == {0, 1, 2}


def test_whoever_lost_requeued_work_cannot_go_on_under_its_next_holder(repo):
    name = repo.create("Work", "It works", then=["promote"])
    repo.ok("scope:activate", name, "--actor=slow")
    repo.ok("scope:requeue", name, "--reason=Slow", "--confirm")
    repo.ok("scope:activate", name, "--actor=quick")
    state = "evidence:record", name, "--item=1", "--kind=test", "--pointer=p"
    assert repo.refused(*state, "--actor=slow")["code"] == "requeued"
    repo.ok(*state, "--actor=quick")
    assert "quick holds it now" in repo.refused("scope:complete", name, "--actor=slow")["message"]
    repo.ok("scope:complete", name)
