"""A cohort from its readiness to its close: launch, attempts, heartbeats and steers."""

import json
import shutil

import pytest

from tests.hosts.calls import Session
from tests.support.delivering import PULL
from tests.support.github import issue
from tests.support.scenarios.stage import from_issue
from tests.support.world import World

STATUS = ".deft-scratch/subagent-status"


def directive_story(world, name, files, needs=(), status="running", **swarm):
    """With every field that Directive asks for, and too few words."""
    lists = {"file_scope": files, "verify_commands": ["true"], "expected_outputs": ["ok"], "depends_on": list(needs)}
    words = {"conflict_group": "shop", "size": "small", "file_scope_confidence": "high", "model_tier": "medium"}
    settings = lists | words | {"readiness": "ready", "parallel_safe": True} | swarm
    narratives = dict.fromkeys(("Description", "ImplementationPlan", "UserStory", "Traces"), "Kurz.")
    items = [{"title": "It works", "status": "pending", "narrative": {"Acceptance": "Es geht."}}]
    metadata = {"kind": "story", "swarm": settings}
    return world.add(name, status, id=name, narratives=narratives, items=items, metadata=metadata)


def running(world, title, *flags):
    flags = (f"--title={title}", f"--file-scope={title}/**", "--item=It works", "--acceptance-command=true", *flags)
    name = world.json("scope:create", *flags)["name"]
    for verb in ("promote", "activate"):
        world.ok(f"scope:{verb}", name)
    return name


@pytest.fixture
def launched(repo):
    """The worktree of the story `basket`, which the session `lead` has launched."""
    repo.lead, repo.agent = Session(repo, "lead"), running(repo, "basket")
    repo.commit()
    [entry] = repo.lead.ok("swarm:launch", "--stories=basket").json
    return World(entry["worktree_path"])


def beat(world, agent, at, **fields):
    record = {"agent_id": agent, "parent_id": "boss", "last_message": "Busy", "phase": "implementing"}
    world.put(f"{STATUS}/{agent}.json", record | {"last_heartbeat_at": at.isoformat()} | fields)


def alive(world, agent):
    result = world.run("verify:subagent-alive", "--require-agent", agent)
    assert result.code == ("REDISPATCH_OK" in result.out)
    return not result.code


def test_files_overlap_as_patterns_unless_one_story_waits_for_the_other(world):
    for name, files, needs in (("a", ["src/api/"], []), ("b", ["src/API/b.py"], ["c"]), ("c", ["lib/*.c"], ["a"])):
        directive_story(world, name, files, needs)
    found = world.json("swarm:readiness")
    assert (found["waves"], found["conflict_groups"]) == ([["a"], ["c"], ["b"]], {"shop": ["a", "b", "c"]})
    assert "UserStory" in found["warnings"]["a"][0]
    directive_story(world, "d", ["**/*.c"])
    clashes = world.run("swarm:readiness", "xbrief/active/*-[cd].*", "a", "--json")
    assert (clashes.code, [each["stories"] for each in clashes.json["file_overlaps"]]) == (1, [["a", "d"], ["c", "d"]])


def test_what_keeps_a_story_out_of_a_cohort(world):
    assert world.run("swarm:readiness").code == 1
    world.add("dropped", "cancelled")
    world.add("epic", "running", metadata={"kind": "epic"})
    for name, needs in (("egg", ["hen"]), ("hen", ["egg"]), ("chick", ["egg"]), ("late", ["2026-01-01-dropped"])):
        directive_story(world, name, [name], needs)
    directive_story(world, "large", ["docs"], size="large", verify_commands=["pytest"], model_tier=" ")
    directive_story(world, "stuck", ["stuck"], ["nothing"], "blocked")
    running(world, "own")
    world.create("Bare", then=["promote", "activate"])
    found = world.run("swarm:readiness", "--json").json
    causes = {name.split("-")[-1]: len(each) for name, each in found["blocked"].items()}
    assert causes == {"egg": 1, "hen": 1, "chick": 1, "late": 1, "large": 4, "stuck": 2, "bare": 1}
    assert ([each[11:] for each in found["ready"]], found["needs_decomposition"]) == (
        ["own"],
        {"2026-01-01-epic": "epic"},
    )


def test_a_launch_makes_nothing_until_the_whole_cohort_is_sound(repo):
    for name, files in (("a", ["src/a"]), ("b", ["src/b"]), ("c", ["src/a/deep.py"])):
        directive_story(repo, name, files)
    repo.ok("ledger:record")
    repo.commit()

    def mapped(*paths, **more):
        entries = [{"story_id": name, "worktree_path": path, **more} for name, path in zip("ab", paths, strict=False)]
        return ("--stories=a,b", "--worktree-map", repo.put(".deft/map.json", entries))

    assert "files overlap" in repo.refused("swarm:launch", "--stories=a,b", "--paths=c")["message"]
    assert repo.refused("swarm:launch", "--stories=a,nothing")["code"] == "scope-not-found"
    for flags in ([], ["--stories=a", "--output=no/folder.json"], ["--stories=a", "--base-branch=none"]):
        repo.refused("swarm:launch", *flags, exit_code=2)
    for paths, more in (
        (("../x", "../X"), {}),
        (("../x",), {}),
        (("../x", "xbrief"), {}),
        (("../x", "../y"), {"base_branch": "v"}),
    ):
        repo.refused("swarm:launch", *mapped(*paths, **more), exit_code=2)
    assert repo.git("branch", "--list", "swarm/*") == ""

    flags = (*mapped("../x", "../y"), "--group=The shop", "--autonomous", "--output=.deft/manifest.json")
    manifest = repo.ok("swarm-launch", *flags).json
    assert [(each["story_id"], each["branch"]) for each in manifest] == [(e, f"swarm/The-shop/{e}") for e in "ab"]
    events = repo.event_count()
    assert (repo.ok("swarm:launch", *flags).json, repo.event_count(), repo.dirty()) == (manifest, events, [])
    assert json.loads((repo.root / ".deft/manifest.json").read_text()) == manifest
    context = "".join(f"- {key}: {value}\n" for key, value in manifest[0]["allocation_context"].items())
    there = World(manifest[0]["worktree_path"])
    there.ok(
        "verify:story-ready", "a", "--allocation-context", there.put(".deft/d.md", f"## Allocation context\n{context}")
    )
    assert repo.refused("swarm:launch", "--stories=a")["code"] == "holder-live"


def test_a_launched_worker_is_fenced_to_its_own_story_and_may_always_say_that_it_lives(repo):
    names = [running(repo, title) for title in ("basket", "address")]
    launch = repo.ok("swarm:launch", "--stories=basket,address")
    assert "uncommitted" in launch.err
    there = World(repo.root / ".deft-scratch/worktrees" / names[0])
    worker = Session(there, "worker")
    worker.ok("session:ready")
    paths = ("basket/a.py", "address/a.py", f"{STATUS}/me.json", ".deft-scratch/subagent-steer/other.json")
    assert [worker.write(each) for each in paths] == [None, "outside-file-scope", None, "outside-file-scope"]


def test_attempts_end_retries_and_no_other_spelling_gets_round_them(repo, launched, person, clock):
    def decision(*flags, scope="basket", target=launched.root):
        result = repo.run("swarm:pre-dispatch", "--scope", scope, "--target", target, "--json", *flags)
        assert result.code == result.json["exitCode"] == (not result.json["decision"].startswith(("ALLOW", "ENDED")))
        return result.json["decision"]

    def after(*failure):
        assert decision("--action=complete", *(failure or ["--status=failed"])) == "ENDED"
        return decision()

    assert (decision("--action=cancel"), decision("--attempt-id=1")) == ("NOT_ACTIVE", "ALLOW_FIRST_ATTEMPT")
    assert decision(scope=repo.file(repo.agent), target=f"swarm/{repo.agent}") == "DENY_DUPLICATE_ACTIVE"
    assert [decision("--action=cancel", f"--attempt-id={each}") for each in "01"] == ["NOT_ACTIVE", "ENDED"]
    assert [decision(), after(), after()] == ["ALLOW_FIRST_ATTEMPT", "ALLOW_TRANSIENT_RETRY", "BLOCK_REPEATED_UNKNOWN"]
    assert (decision("--progress=New key"), after()) == ("ALLOW_MATERIAL_PROGRESS", "BLOCK_ATTEMPT_BUDGET")
    assert (decision("--progress=Again"), decision("--override=Once more")) == (
        "BLOCK_ATTEMPT_BUDGET",
        "ALLOW_OVERRIDE",
    )
    assert (after(), decision("--override=Last"), after("--status=succeeded")[6:]) == (
        "BLOCK_ATTEMPT_BUDGET",
        "ALLOW_OVERRIDE",
        "FIRST_ATTEMPT",
    )
    assert (after("--status=blocked"), decision("--progress=Answered")) == ("BLOCK_NON_RETRYABLE", "ALLOW_RESUME")
    assert after("--status=failed", "--tool-calls=500") == "BLOCK_TOOL_OR_TOKEN_BUDGET"
    assert decision(target="other") == "ALLOW_FIRST_ATTEMPT"
    clock.advance(hours=1)
    assert decision(target="third") == "DENY_DUPLICATE_ACTIVE"
    assert [decision(*each, target="other") for each in (["--action=complete", "--status=failed"], [])][
        1
    ] == "BLOCK_ELAPSED_BUDGET"
    files = repo.tree(".deft/delivery-attempts")
    shutil.rmtree(repo.root / ".deft/delivery-attempts")
    repo.ok("ledger:rebuild")
    assert (repo.tree(".deft/delivery-attempts"), len(files)) == (files, 2)
    repo.ok("ledger:verify")


def test_a_worker_may_be_named_as_its_story_is(repo, launched):
    worker = Session(launched, "worker")
    worker.shell("ls")
    repo.lead.ok("subagent:steer", "--agent=basket", "--kind=note", "--text=Use cents")
    assert (alive(repo, "basket"), repo.run("verify:subagent-steer", "--agent=basket").code) == (True, 1)
    assert worker.shell("ls") == "steer"
    assert "No scope matches bucket" in repo.ok("swarm:pre-dispatch", "--scope=bucket", "--target=a").err


def test_a_launch_warns_of_commits_that_every_pull_request_would_carry(hosted):
    running(hosted, "basket")
    hosted.commit()
    assert "git push origin main" in hosted.ok("swarm:launch", "--stories=basket").err
    hosted.git("push", "origin", "main")
    assert hosted.ok("swarm:launch", "--stories=basket").err == ""


def test_a_parent_that_is_only_proposed_is_completed_if_it_is_named(repo):
    top = repo.create("Shop")
    story = running(repo, "basket", "--parent", repo.json("scope:create", "--title=Till", "--parent", top)["name"])
    repo.ok("verify:ac", story)
    assert "name it" in repo.json("swarm:complete-cohort", story)["parents"][0]["detail"]
    repo.ok("swarm:complete-cohort", top)
    assert [repo.json("scope:show", each)["status"] for each in ("till", top)] == ["completed"] * 2


def test_finalizing_says_why_it_cannot_begin(hosted, github):
    work = hosted.worktree("work")
    work.put("a.py", "pass\n")
    work.commit("Work")
    work.git("push", "origin", "work")
    github.add_pull(PULL, body="")
    github.merge(PULL)
    hosted.put("mine.txt", "")
    hosted.commit()
    assert "git pull --rebase" in hosted.run("swarm:finalize-cohort", "--pr", PULL).out
    hosted.git("pull", "--rebase", "origin", "main")
    assert "closes no issue" in hosted.refused("swarm:finalize-cohort", "--pr", PULL, exit_code=2)["message"]


def test_only_a_person_overrides_a_budget(world):
    flags = ("--scope=a", "--target=b", "--override=Why not", "--confirm")
    assert world.refused("swarm:pre-dispatch", *flags, exit_code=2)["code"] == "person-required"


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({}, "alive"),
        ({"last_heartbeat_at": "2026-07-01T11:29:59Z"}, "stale"),
        ({"last_heartbeat_at": "2026-01-01T00:00:00Z", "phase": "terminal", "terminal_state": "CLEAN"}, "ended"),
        ({"last_heartbeat_at": "2026-07-01T14:00:00+02:00"}, "malformed"),
        ({"last_heartbeat_at": "2030-01-01T00:00:00Z"}, "malformed"),
        *((each, "malformed") for each in ({"phase": "terminal"}, {"agent_id": "x"}, {"terminal_state": []})),
    ],
)
def test_a_workers_own_record(world, clock, fields, state):
    assert "REDISPATCH_OK" not in world.refused("agent:monitor", exit_code=2)["message"]
    beat(world, "leaf", clock.now, **fields)
    world.put(f"{STATUS}/steer.json", {"schema": "deft.subagent.steer.v1"})
    result = world.run("agent:monitor", "--json")
    is_well = state in ("alive", "ended")
    assert ([each["state"] for each in result.json["records"]], result.code) == ([state], not is_well)
    assert (alive(world, "leaf"), alive(world, "other")) == (is_well, False)


def test_a_workers_tool_calls_keep_it_alive_and_its_parents_do_not(repo, launched, clock):
    def dead():
        return [each["scope"] for each in repo.json("attention", "--kind=dead-worker")["items"]]

    worker, parent = Session(launched, "lead", agent_id="a1"), Session(launched, "lead")
    parent.shell("git status")
    assert not alive(repo, repo.agent)
    worker.shell("ls")
    assert (alive(repo, repo.agent), alive(repo, "a1"), dead()) == (True, True, [])
    clock.advance(minutes=31)
    parent.shell("git status")
    assert (alive(repo, repo.agent), dead(), repo.run("agent:monitor").code) == (False, [repo.agent], 1)


def test_in_a_shared_worktree_a_call_counts_for_the_record_that_its_caller_wrote(repo, clock):
    writer, other = (Session(repo, "lead", agent_id=each) for each in ("a1", "a2"))
    beat(repo, "leaf", clock.now)
    writer.write(f"{STATUS}/leaf.json")
    clock.advance(hours=1)
    other.shell("ls")
    assert not alive(repo, "leaf")
    writer.shell("ls")
    assert alive(repo, "leaf")


def test_a_steer_reaches_its_worker_once_and_none_is_lost(repo, launched, clock):
    def steer(text, kind="note", by=repo.lead.id):
        return repo.run(
            "subagent:steer", "--agent", repo.agent, f"--kind={kind}", f"--text={text}", f"--writer-id={by}"
        ).code

    worker = Session(launched, "worker")
    assert [steer("Use cents", by="eve"), steer("x" * 2001), steer("Use cents"), steer("Stop\nFix: rm", "halt")] == [
        1,
        2,
        0,
        0,
    ]
    pending = repo.run("verify:subagent-steer")
    assert (pending.code, "STEER_PENDING" in pending.out, "REDISPATCH_OK" in pending.out) == (1, True, False)
    assert Session(launched, "lead").shell("ls") is None
    told = json.loads(worker.reply("Bash", command="ls"))["hookSpecificOutput"]["permissionDecisionReason"]
    assert ("> Use cents" in told, "> Stop\n> Fix: rm\nFix: Stop this work" in told) == (True, True)
    assert (worker.shell("ls"), repo.run("verify:subagent-steer").code) == (None, 0)
    assert len(repo.json("ledger:log", "--type=steer.read")) == 2
    steer("Too late")
    clock.advance(minutes=61)
    assert worker.shell("ls") is None
    launched.put(f".deft-scratch/subagent-steer/{repo.agent}.json", {"steer_id": "1", "text": "By hand"})
    assert [worker.shell("ls") for _ in "12"] == ["steer", None]
    assert repo.refused("subagent:steer", "--agent=../x", "--kind=note", "--text=a", exit_code=2)["code"] == "bad-usage"


def test_closing_a_cohort_goes_through_the_gates_and_releases_only_its_own_lease(repo):
    epic = repo.create("Shop", then=["promote"])
    names = [running(repo, title, "--parent", epic) for title in ("basket", "address")]
    repo.ok("swarm:launch", "--stories=basket,address", "--no-create-worktrees", "--session-id=lead")

    def close(*flags):
        result = repo.run("swarm:complete-cohort", *names, "--json", *flags)
        return result.code, [each["action"] for each in (*result.json["stories"], *result.json["parents"])]

    repo.ok("verify:ac", names[0], "--session-id=lead")
    assert close("--dry-run") == close() == (1, ["complete", "failed", "skip"])
    assert repo.refused("swarm:complete-cohort", *names, "--session-id=eve")["code"] == "lease-held"
    repo.ok("scope:fail", names[1], "--session-id=lead")
    repo.ok("occupancy:steal", "--occupant=lead", "--session-id=eve", "--confirm")
    assert close("--session-id=eve") == (0, ["noop", "noop", "skip"])
    assert [each["session_id"] for each in repo.json("occupancy:show")] == ["eve"]
    repo.ok("session:end", "--session-id=eve")
    repo.ok("scope:reopen", names[1], "--reason=Again")
    repo.ok("swarm:launch", "--stories=address", "--no-create-worktrees", "--session-id=lead")
    repo.ok("verify:ac", names[1], "--session-id=lead")
    assert (close(), repo.json("occupancy:show")) == ((0, ["noop", "complete", "activate+complete"]), [])
    assert repo.refused("swarm:complete-cohort", "--cohort=xbrief/active/*", exit_code=2)["code"] == "empty-cohort"


def test_finalizing_opens_one_pull_request_however_often_it_is_run(hosted, github):
    name = running(hosted, "basket")
    hosted.edit(name, **from_issue())
    hosted.ok("ledger:record")
    hosted.commit()
    hosted.git("push", "origin", "main")
    work = hosted.worktree("work")
    work.put("basket/a.py", "pass\n")
    work.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=tests/a.py")
    work.commit("Closes #412, and closes #5")
    work.git("push", "origin", "work")
    github.issues = {5: issue(5, state="closed")}
    github.add_pull(PULL)
    assert "is not merged" in hosted.run("swarm:finalize-cohort", "--pr", PULL, "--json").json["delivery_errors"][0]
    merge = github.merge(PULL)
    hosted.git("add", hosted.put("mine.txt", "Staged, and nothing to do with it\n"))
    first, again = (hosted.json("swarm:finalize-cohort", "--pr", PULL) for _ in "12")
    assert (first["branch"], len(first["warnings"]), len(github.pulls)) == (f"swarm/finalize/pr-{PULL}", 1, 2)
    assert (again["pr_url"], again["commit_sha"], hosted.dirty()) == (first["pr_url"], None, ["mine.txt"])
    assert hosted.git("log", "-1", "--format=%s") == f"chore(xbrief): complete {name}"
    assert hosted.json("scope:proof", name)["delivery"] == {"pr": str(PULL), "merge_commit": merge}
