"""Project memory, and the findings about going round what xledger said."""

import json


def test_stale_documents_come_first_and_hold_up_authority(repo, person):
    milestone = repo.create("Milestone", then=["promote"])
    task = repo.child(milestone, "Task", "It works")
    repo.put("AGENTS.md", "Be brief\n")
    assert repo.json("next")["action"].startswith("scope:")
    repo.ok("policy:set", "requireProjectMemory", "true")
    for standing, verb in (("stale", "project-memory:reconcile"), ("unapproved", "project-memory:approve")):
        assert (repo.json("next")["action"], repo.json("next", "--claim")["action"]) == (verb, verb)
        assert f": xledger {verb}" in repo.ok("next").out
        assert repo.refused("milestone:authorize", milestone)["code"] == f"memory-{standing}"
        assert repo.refused("authz:grant", "--template=finish-loop")["code"] == f"memory-{standing}"
        assert [repo.json(verb)["changed"] for _ in "12"] == [True, False]
    repo.ok("milestone:authorize", milestone)
    repo.put(".gitignore", (repo.root / ".gitignore").read_text() + "docs/built/\n")
    repo.put("docs/built/index.html", "Only here")
    repo.commit()
    clone = repo.clone("clone")
    clone.put("AGENTS.md", "Be brief\r\n")
    assert clone.json("next")["scope"] == task
    repo.put(".git/info/exclude", "docs/.mine\n")
    repo.put("docs/.mine/a.md", "Hidden twice")
    repo.put("package.json", "{}")
    assert repo.refused("project-memory:approve")["code"] == "memory-stale"
    scanned = repo.json("project-memory:reconcile")
    assert (scanned["revision"], scanned["changed_files"], "skills" in scanned["gaps"]) == (
        2,
        ["docs/.mine/a.md", "package.json"],
        True,
    )
    repo.ok("project-memory:approve")
    assert repo.json("milestone:authorize", milestone)["changed"] is False


def findings(world, kind):
    return [each["message"] for each in world.run("ledger:audit", "--json").json["findings"] if each["kind"] == kind]


def test_going_round_a_refusal_is_a_finding(world, clock):
    refused, other, late = (world.create(title, "It works", then=["promote", "activate"]) for title in "ABC")
    world.refused("scope:complete", late)
    clock.advance(hours=2)
    world.refused("scope:complete", refused)
    for name in (refused, other, late):
        world.move(name, "completed")
    world.ok("ledger:record")
    assert findings(world, "past-refusal") == ["gate-bypassed after scope:complete was refused (evidence-missing)"]
    assert world.json("attention", "--kind=finding")["total"] == 4


def test_starting_other_work_than_the_ordered_plan_offers_is_a_finding(world):
    planned, other = (world.create(title, then=["promote"]) for title in ("Planned", "Other"))
    world.ok("plan-sequence:set", "--from-json", json.dumps({"entries": [{"id": planned, "kind": "story"}]}))
    for name in (planned, other):
        world.ok("scope:activate", name)
    world.ok("plan-sequence:clear")
    world.create("Free", then=["promote", "activate"])
    assert findings(world, "against-next") == [f"activated while the ordered plan was at {planned}"]
