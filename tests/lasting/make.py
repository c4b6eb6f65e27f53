"""Freeze a small ledger that holds every event type: `python -m tests.lasting.make NAME`.

A frozen ledger is never changed. A release that adds an event type or a migration freezes another.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.conftest import Clock
from tests.hosts.calls import Session
from tests.support import delivering, github
from tests.support.world import World, brief, verdict
from xledger.commands.hook.main import answer

DECISION = ["--governing-rule=R", "--alternative=A", "--why-winner=W", "--confidence=low", "--revisit-trigger=T"]
ROADMAP = "agents/roadmaps/plan.md"


def local_streams(world):
    session = "--session-id=ann"
    world.ok("session:ready", session)
    world.ok("occupancy:heartbeat", session)
    for flags in (["--role=orchestrator"], ["--revoke"]):
        world.ok("occupancy:grant", session, "--child-session-id=bob", *flags)
    world.ok("authz:grant", "--operations=merge", "--single-use")
    world.ok("authz:check", "--operation=merge")
    world.ok("authz:revoke", world.json("authz:grant", "--operations=push")["id"])
    world.ok("authz:uat-start", "--campaign=july")
    world.ok("authz:uat-suspend")
    world.ok(
        "escalation:resolve",
        world.json("escalation:file", "--type=question", "--title=Why")["id"],
        "--decision=answered",
    )
    world.ok("plan-sequence:set", "--from-json", json.dumps({"entries": [{"id": "a", "kind": "task"}]}))


def the_past(world):
    world.git("init")
    for name in ("gone", "kept"):
        world.put(f"vbrief/proposed/2026-01-01-{name}.vbrief.json", brief(name))
    for change in (
        lambda: None,
        lambda: world.edit("2026-01-01-kept", title="DisplacedFile"),
        lambda: world.move("2026-01-01-kept", "pending"),
    ):
        change()
        world.commit()
    world.file("2026-01-01-gone").unlink()
    world.commit()
    world.put("vbrief/specification.vbrief.json", brief("Bakery", "approved", narratives={"Overview": "Bread, 漢, 😀"}))
    world.put("vbrief/proposed/2026-01-01-twin.vbrief.json", "\ufeff" + json.dumps(brief("Twin", size=10**30)) + "\r\n")
    world.put(ROADMAP, "## Phase 1\r\n" + "".join(f"- [ ] Step {each}\r\n" for each in "ABCD"))
    world.put("vbrief/decisions/2026-01-01-old.decision.json", {"id": "old", "decision": "Old"})
    row = {
        "decision_id": "1",
        "timestamp": "2026-01-01T00:00:00Z",
        "repo": "a/b",
        "issue_number": 1,
        "decision": "defer",
    }
    world.put("vbrief/.eval/candidates.jsonl", json.dumps(row) + "\n")


def scopes(world):
    parent = world.create("Milestone")
    task = world.child(parent, "Task", "It works", "It is quick")
    world.ok("policy:set", "remediationBreaker", "true")
    world.ok("milestone:authorize", parent)
    for verb in ("promote", "demote", "undo", "activate"):
        world.ok(f"scope:{verb}", task)
    world.ok("scope:comment", task, "Mind the gap, 漢")
    world.ok("scope:requeue", task, "--reason=Later")
    for verb in ("activate", "block", "unblock"):
        world.ok(f"scope:{verb}", task)
    world.ok("readiness:record", task, '--report={"verdict": "READY"}')
    reviewer = f"sh -c 'echo \"$0\" > $XLEDGER_REPORT' '{json.dumps(verdict('a|b|c', deferred=2))}'"
    world.run("drive", task, "--no-build", "--max=1", "--review", reviewer)
    world.ok("build:record", task, '--report={"surfaces": {}}')
    world.review(task, "d|e|f", deferred_items=["api|a.py|Too long"])
    world.ok("backlog:close", world.json("backlog:list")[1]["id"])
    world.refused("scope:complete", task)
    world.ok("scope:claim", task, "--token", world.json("scope:handoff", task)["claim_token"])
    new = world.json("remediation:decide", task, "split-required", "--actor=lead")["replacement"]
    world.edit(new, acceptance={"commands": ["true"]})
    world.ok("evidence:waive", new, "--item=2", "--disposition=waived", "--reason=No need")
    for verb in ("scope:promote", "scope:activate", "verify:ac", "scope:fail", "scope:complete"):
        world.ok(verb, new)
    found = world.add("found", title="A secret")
    world.ok("ledger:record")
    world.edit(found, title="Found")
    world.move(found, "cancelled")
    world.ok("scope:restore", found)
    world.ok("ledger:redact", world.json("scope:show", found)["events"][0]["id"], "--reason=It was a secret")
    world.commit()
    clone = world.clone("clone")
    for each in (world, clone):
        each.edit(found, title=each.root.name)
        each.ok("ledger:record")
        each.commit()
    world.pull(clone, check=False)
    world.ok("ledger:rebuild")
    world.ok("ledger:resolve", found, "--keep", world.json("ledger:conflicts")[0]["sides"][0]["id"])


def one_name_for_two(world):
    world.commit()
    clone = world.clone("rival")
    for each in (world, clone):
        name = each.create("Idea", f"It works in {each.root.name}")
        each.ok("scope:comment", name, "Mine", f"--actor={each.root.name}")
        each.ok("scope:edit", name, "--tag=idea", f"--actor={each.root.name}")
        each.commit()
    world.pull(clone, check=False)
    world.ok("ledger:rebuild")
    world.ok("ledger:resolve", name, "--keep", world.json("ledger:conflicts")[0]["sides"][0]["id"])


def afterthoughts(world):
    name = world.create("Misnamed", "It works", then=["promote", "activate"])
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=tests/a.py")
    world.ok("scope:complete", name)
    world.ok("scope:complete", name, "--pr=9")
    world.ok("evidence:run", name, "--item=1", "--", "echo", "It works")
    world.ok(
        "ledger:acknowledge", world.json("ledger:audit", "--scope", name)["findings"][0]["id"], "--reason=Run since"
    )
    renamed = world.json("scope:rename", name, "well-named", "--reason=It says more")["name"]
    world.ok("scope:reopen", renamed, "--reason=The review asks for more")
    world.ok("scope:remove", world.create("Stray"), "--reason=It belongs to another project")
    for flags in ([], ["--undo"]):
        world.ok("ledger:shelve", renamed, "--reason=Because", *flags)


def text_files(world):
    world.ok("triage:reset", "a/b#1")
    world.ok(
        "cache:put", "a/b/2", "--raw-file", world.put(".deft/issue.json", {"title": "Rye", "body": "- [ ] It rises"})
    )
    world.ok("triage:accept", "a/b#2")
    world.ok("decision:write", "--decision=New", *DECISION, "--supersedes=old")
    world.put("notes.xbrief.md", "Mine")
    world.ok("xbrief:create", "--format=both", "--out=notes", "--force")
    for path in ("notes.xbrief.md", ROADMAP, "xbrief/decisions/2026-01-01-old.decision.json"):
        world.put(path, (world.root / path).read_bytes() + b"\n")
    world.ok("ledger:record")
    world.ok("ledger:forget", "notes.xbrief.json")
    for step, action in map(str.split, ("1 done", "2 defer", "3 cancel", "4 defer", "4 reopen", "4 cancel")):
        world.ok("roadmap:step", ROADMAP, step, action, "--reason=Because")
    world.ok("roadmap:outcome", ROADMAP, "complete")
    for verb in (
        "roadmap:archive",
        "project:render",
        "roadmap:render",
        "spec:render",
        "prd:render",
        "backlog:render",
        "decision:journal",
    ):
        world.ok(verb)


def a_hosts_session(world, folder):
    """One that reserves a worktree for a subagent and has its tokens counted, and one whose transcript is unknown."""
    message = {"id": "m", "model": "big-1", "usage": {"input_tokens": 100, "output_tokens": 7}}
    known = json.dumps({"type": "assistant", "timestamp": "2026-07-01T12:00:00Z", "message": message})
    for raw, text in (("counted", known), ("uncounted", "?")):
        session = Session(world, raw, transcript_path=str(World(folder).put(f"{raw}.jsonl", text))).start()
        session.ok("session:ready")
        name = session.ok("scope:create", f"--title=Spawn {raw}", "--json").json["name"]
        for verb in ("scope:promote", "scope:activate"):
            session.ok(verb, name)
        assert session.ask("Agent", isolation="worktree") is None
        session.ok("scope:cancel", name)
        session.end()


def a_swarm(world, patch):
    """A story goes through the runner, whose first request to merge is refused. A cohort is launched and closed."""
    with github.serving() as server:
        github.use(server, patch)
        world.edit("2026-01-01-kept", status="pending")  # or `check` would hold up every merge
        world.ok("ledger:record")
        world.commit()
        github.host(server, world)
        delivering.epic(world, {"basket": []})
        world.ok("authz:grant", "--template=finish-loop")
        server.failures["PUT merge"] = github.error(405, "Try again")
        world.ok("swarm:run", "checkout", "--poll-seconds=0", *delivering.workers(world))
        world.git("pull")
        server.add_pull(9, "main")
        world.ok("review-monitor:register", "--pr=9", "--monitor-agent-id=eye", "--platform-primitive=cursor-task")
        world.ok("review-monitor:release", "--pr=9")
    world.run("directive:finish-loop")
    for flags in ([], ["--action=complete", "--status=blocked"], ["--override=Once more"]):
        world.ok("swarm:pre-dispatch", "--scope=a", "--target=b", *flags)
    name = world.json("scope:create", "--title=Card", "--file-scope=card", "--item=Paid", "--acceptance-command=true")[
        "name"
    ]
    for args in (
        ["scope:promote"],
        ["scope:activate"],
        ["swarm:launch", "--no-create-worktrees", "--stories"],
        ["verify:ac"],
        ["swarm:complete-cohort"],
    ):
        world.ok(*args, name)
    worker = Session(world, "leaf")
    worker.ok("session:start")
    worker.ok("subagent:steer", "--agent=leaf", "--kind=note", "--text=Mind the gap")
    assert worker.shell("ls") == "steer"
    worker.end()


def project_checks(world):
    world.put("specs/refactor-backlog.md", "## api\n\n- [ ] LOW · a.py:3 · quality · Split it\n")
    world.ok("init")
    (world.root / "specs/refactor-backlog.md").unlink()
    world.ok("verify:judgment-gates", "clear", "--gate-id=agents-md-and-skills", "--path=AGENTS.md")
    for verb in ("reconcile", "approve"):
        world.ok(f"project-memory:{verb}")


def make(folder, patch):
    earlier, world = World(folder / "earlier"), World(folder / "bakery")
    earlier.ok("init")
    local_streams(earlier)
    the_past(world)
    for name in (".deft", ".deft-cache"):
        shutil.copytree(earlier.root / name, world.root / name, ignore=shutil.ignore_patterns("ledger.db*"))
    for args in (["init", "--from-git"], ["update"], ["migrate:xbrief", "--force"]):
        world.ok(*args)
    shutil.rmtree(world.root / "vbrief")
    world.put("AGENTS.md", "Read me")
    world.ok("update")
    local_streams(world)
    for verb in ("plan-sequence:advance", "plan-sequence:clear"):
        world.ok(verb)
    world.ok("occupancy:steal", "--occupant=ann", "--confirm", "--session-id=bob")
    world.ok("session:end", "--session-id=bob")
    answer("claude", "session.compact", json.dumps({"cwd": str(world.root), "session_id": "s"}).encode())
    a_hosts_session(world, folder)
    a_swarm(world, patch)
    scopes(world)
    one_name_for_two(world)
    afterthoughts(world)
    project_checks(world)
    text_files(world)
    return world


if __name__ == "__main__":
    target, clock = Path(__file__).parent.resolve() / sys.argv[1], Clock()
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {
            f"GIT_{role}_{key}": value
            for key, value in (("NAME", "agent"), ("EMAIL", "agent@example.invalid"), ("DATE", "2026-02-01T00:00:00Z"))
        }
    os.environ |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "init.defaultBranch", "GIT_CONFIG_VALUE_0": "main"}
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="xledger-") as scratch:
        patch.setattr("xledger.commands.adapters.terminal._obstacle", lambda actor, confirm: None)
        patch.setattr("xledger.commands.adapters.terminal._typed", lambda: "mint")
        patch.setattr("xledger.commands.adapters.clock.now", lambda: clock.advance(seconds=1) or clock.now)
        made = make(Path(scratch), patch)
        made.ok("ledger:rebuild", "--out", target / "files")
        made.sql("VACUUM INTO ?", str(target / "ledger.db"))
        shutil.copytree(made.root / ".xledger", target / "events")
