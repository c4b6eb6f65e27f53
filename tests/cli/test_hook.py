"""The write gate, as each host meets it."""

import json
import os
import re
import shlex
import time

import pytest

from tests.support.loading import HEAVY, imports
from tests.support.world import HOOK, World, posix_only
from xledger.commands.hook.main import answer
from xledger.commands.services.sessions import running, tool_gate
from xledger.ledger.lease.owners import host_owner

OWNER = "--session-id=" + host_owner("claude", "a")
TOO_SLOW = {
    *HEAVY,
    "click",
    "xledger.commands.work.changes",
    "xledger.commands.work.write",
    "xledger.ledger.lifecycle",
    "xledger.ledger.store.stream",
}


def payload(world, tool="Write", session="a", **given):
    given = given or {"file_path": "src/a.py"}
    call = {"hook_event_name": "PreToolUse", "cwd": str(world.root), "tool_name": tool, "tool_input": given}
    return json.dumps(call | {"session_id": session}).encode()


def code_of(reply):
    """The code of the denial, or None for silence."""
    if not reply:
        return None
    output = json.loads(reply)["hookSpecificOutput"]
    assert output["permissionDecision"] == "deny"
    return output["permissionDecisionReason"].rpartition("[")[2].rstrip("]")


def ask(world, *args, **given):
    return code_of(answer("claude", None, payload(world, *args, **given)))


def notify(world, event, host="claude", **fields):
    call = {"hook_event_name": event, "cwd": str(world.root), "session_id": "a"} | fields
    return answer(host, None, json.dumps(call).encode())


def loaded_by_a_write(world):
    imports(world, "--host=claude", entry="hook", stdin=payload(world))  # this one fills the cache
    return imports(world, "--host=claude", entry="hook", stdin=payload(world))


@pytest.fixture
def ready(repo, clock):
    repo.create("Work", then=["promote", "activate"])
    repo.commit()
    repo.ok("session:ready", OWNER)
    return repo


def test_the_gates_in_order(repo):
    assert ask(repo) == "ritual-not-ready"
    repo.ok("session:ready", OWNER)
    assert ask(repo) == "scope-not-ready"
    assert ask(repo, file_path="xbrief/proposed/2026-01-01-idea.xbrief.json") is None
    name = repo.json("scope:create", "--title=Work", OWNER)["name"]
    for verb in ("scope:promote", "scope:activate"):
        repo.ok(verb, name, OWNER)
    assert (ask(repo), ask(repo, session="b")) == (None, "lease-held")
    shown = repo.json("value:show")
    assert shown["gates"]["refusals"] == {"lease-held": 1, "ritual-not-ready": 1, "scope-not-ready": 1}
    assert shown["ceremonyCost"]["recoveryTierDistribution"] == {"cold": 1}


def test_a_claim_from_the_agents_shell_is_its_hooks(repo):
    repo.create("Work", then=["promote", "activate"])
    assert repo.spawn("session:ready", env={"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "a"}).code == 0
    result = repo.spawn("--host=claude", program=[HOOK], stdin=payload(repo))
    assert (result.code, result.out, result.err) == (0, "", "")


def test_cursors_shell_is_given_the_id(repo):
    repo.create("Work", then=["promote", "activate"])
    reply = json.loads(answer("cursor", None, payload(repo, "Shell", command="xledger session:ready")))
    repo.ok(*shlex.split(reply["updated_input"]["command"])[1:])
    assert answer("cursor", None, payload(repo)) == '{"permission": "allow"}'
    assert '"deny"' in answer("cursor", None, payload(repo, session="b"))


def test_an_allowed_write_renews_the_lease(ready, clock):
    for _ in range(3):
        clock.advance(minutes=15)
        assert ask(ready) is None
    assert ready.json("occupancy:show")[0]["last_write_at"] == "2026-07-01T12:45:00Z"


def test_the_lease_is_the_targets_own_worktrees(ready, tmp_path):
    other = ready.worktree("other")
    other.ok("session:ready", "--session-id=bob")
    assert ask(ready, file_path=str(other.root / "a.py")) == "lease-held"
    elsewhere = World(tmp_path / "elsewhere")
    elsewhere.git("init")
    assert ask(ready, file_path=str(elsewhere.root / "a.py")) is None
    assert ask(elsewhere) is None
    elsewhere.ok("init")
    assert ask(ready, file_path=str(elsewhere.root / "a.py")) == "ritual-not-ready"


def test_the_file_scope_and_the_path_fence(ready):
    ready.edit("*work", metadata={"swarm": {"file_scope": ["src/**"]}})
    ready.ok("policy:set", "runtimeAuthority", '{"enabled": true, "denyPaths": ["src/secret"]}')
    paths = ["src/a.py", "docs/a.md", "src/../a.py", "src/secret/a", "src/SECRET/a", ".deft/authz/grants/g.json"]
    codes = [None, *["outside-file-scope"] * 2, *["outside-path-fence"] * 2, "ledger-file"]
    assert [ask(ready, file_path=path) for path in paths] == codes
    assert ask(ready, "Bash", command="echo hi && rm -rf docs") == "outside-file-scope"
    assert ask(ready, "apply_patch", command="*** Update File: src/a.py\n*** Move to: b.py") == "outside-file-scope"


@posix_only
def test_a_link_is_followed(ready):
    ready.edit("*work", metadata={"swarm": {"file_scope": ["src"]}})
    (ready.root / "src").symlink_to("docs")
    assert ask(ready) == "outside-file-scope"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("git status; echo 'git push'", None),
        ("cat <<END\ngit push\nEND", None),
        ("git add . && A=1 git -C . push origin main", "runtime-authority"),
        ("gh pr merge 7", "human-merge"),
    ],
)
def test_push_and_merge_authority(ready, line, code):
    ready.ok("policy:set", "runtimeAuthority", '{"enabled": true, "scopes": {"merge": true}}')
    ready.ok("policy:set", "requireHumanMerge", "true")
    assert ask(ready, "Bash", command=line) == code


def test_uat(ready, person):
    ready.ok("authz:grant", "--operations=edit", "--surfaces=src/fix.py", "--cohort=c", "--single-use", "--actor=ann")
    ready.ok("authz:uat-start", "--campaign=july")
    paths = ["src/a.py", "evidence/a.png", "src/fix.py", "src/fix.py"]
    codes = ["authz-grant-scope-deny", None, None, "authz-grant-single-use-spent"]
    assert [ask(ready, file_path=path) for path in paths] == codes
    assert ask(ready, "Bash", command="git push") == "authz-uat-deny"


def test_postures(repo, monkeypatch):
    spawns = [ask(repo, "Task", subagent_type=kind) for kind in ("explore", "ephemeral", "general")]
    assert spawns == [None, None, "ritual-not-ready"]
    repo.ok("session:start", "--posture=requirements", OWNER)
    assert [ask(repo, file_path=path) for path in ("docs/a.md", "a.py")] == [None, "requirements-only"]
    repo.ok("session:end", OWNER)
    monkeypatch.setenv("DEFT_SESSION_POSTURE", "assist")
    assert [ask(repo, file_path=path) for path in (".deft-scratch/a", "a.py")] == [None, "ritual-not-ready"]
    monkeypatch.setenv("DEFT_SESSION_POSTURE", "read-only")
    assert (ask(repo), ask(repo, "Task", subagent_type="explore")) == ("read-only", None)


@pytest.mark.parametrize(("verb", "code"), [("/build", None), ("/github-issue", "intent-ceiling")])
def test_the_slash_verb_ceiling(ready, monkeypatch, verb, code):
    monkeypatch.setenv("DEFT_SESSION_SLASH_VERB", verb)
    assert ask(ready) == code


@pytest.mark.parametrize("host", ["claude", "cursor", "codex"])
def test_malformed_input_denies_with_the_reason(ready, host):
    unnamed = json.dumps(json.loads(payload(ready)) | {"session_id": None}).encode()
    for content in (b"", b"{", b"[]", b"\xff", b"{}", b"[" * 99999, payload(ready, content="no path"), unnamed):
        reply = answer(host, None, content)
        assert '"deny"' in reply
        assert "input is malformed: " in reply


def test_a_bom_and_crlf(ready):
    for session, code in (("a", None), ("b", "lease-held")):
        content = b"\xef\xbb\xbf" + payload(ready, session=session).replace(b", ", b",\r\n") + b"\r\n"
        assert code_of(answer("claude", None, content)) == code


def test_compaction_rearms_and_a_start_briefs(ready, monkeypatch, tmp_path):
    notify(ready, "SessionStart", session_id="b")
    assert ask(ready) is None
    assert notify(ready, "PreCompact") == ""
    assert ask(ready) == "ritual-not-ready"
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(tmp_path / "env"))
    briefing = json.loads(notify(ready, "SessionStart", source="compact"))["hookSpecificOutput"]["additionalContext"]
    assert "2026-07-01-work" in briefing
    assert "xledger session:ready" in briefing
    assert (tmp_path / "env").read_text() == "export DEFT_SESSION_ID=host:claude:v1:YQ\n"
    assert ready.json("session:ready", OWNER)["ceremony_tier"] == "rearm"
    notify(ready, "SessionEnd")
    assert ready.json("occupancy:show") == []


def test_an_allowed_call_loads_little(repo):
    repo.create("Work", then=["promote", "activate"])
    repo.ok("session:ready", OWNER)
    assert not TOO_SLOW & loaded_by_a_write(repo)


def test_no_dependency_is_imported_until_its_failure_would_deny(repo):
    assert "orjson" not in imports(repo, "--help", entry="hook")


def judge_readiness(world, verdict, scope="work"):
    gaps = ["contract|POST|no shape"] if verdict == "NOT-READY" else []
    world.ok("readiness:record", scope, "--report", json.dumps({"verdict": verdict, "gaps": gaps}), OWNER)


def judge_not_ready(world):
    judge_readiness(world, "NOT-READY")


def trip_the_breaker(world):
    world.set_policy(remediationBreaker=True)
    for finding in "AB":
        world.review("work", finding, flags=[OWNER])


def decide(world, decision):
    world.ok("remediation:decide", "work", f"--decision={decision}", "--reason=Enough", "--actor=lead")


def end_by_a_decision(world):
    trip_the_breaker(world)
    decide(world, "stop-escalate")


@pytest.mark.parametrize(
    ("stop", "code"),
    [(judge_not_ready, "not-ready"), (trip_the_breaker, "decision-needed"), (end_by_a_decision, "terminal-decision")],
)
def test_a_verdict_stops_writes_and_implementing_subagents(ready, stop, code):
    ready.review("work", flags=[OWNER])
    assert ask(ready) is None
    stop(ready)
    assert [ask(ready), ask(ready, "Bash", command="rm a.py"), ask(ready, "Task", subagent_type="general")] == [
        code
    ] * 3
    assert ask(ready, "Task", subagent_type="explore") is None
    assert ask(ready, file_path=str(ready.file("*work"))) is None
    assert ask(ready, file_path="specs/reports/work.verdict.json") is None
    assert ask(ready, file_path="specs/work.md") == code


def test_closing_the_gap_in_the_brief_lifts_not_ready_at_once(ready):
    judge_not_ready(ready)
    assert ask(ready) == "not-ready"
    ready.edit("*work", tags=["no part of the plan"])
    assert ask(ready) == "not-ready"
    with_the_gap = ready.file("*work").read_bytes()
    ready.edit("*work", narratives={"Contract": "POST takes an id"})
    assert ask(ready) is None
    ready.file("*work").write_bytes(with_the_gap)
    assert ask(ready) == "not-ready"


def test_a_new_verdict_lifts_not_ready_at_once(ready):
    judge_not_ready(ready)
    assert ask(ready) == "not-ready"
    judge_readiness(ready, "READY")
    assert ask(ready) is None


def test_the_breaker_follows_its_policy_and_a_decision_at_once(ready):
    trip_the_breaker(ready)
    assert ask(ready) == "decision-needed"
    ready.set_policy(remediationBreaker=False)
    assert ask(ready) is None
    ready.ok("policy:set", "remediationBreaker", "true")
    assert ask(ready) == "decision-needed"
    decide(ready, "continue-fix")
    assert ask(ready) is None


@pytest.fixture
def two_running(repo, clock):
    for title in ("Work", "Docs"):
        repo.create(title, then=["promote", "activate"])
    repo.ok("session:ready", OWNER)
    return repo


@pytest.mark.parametrize(("stopped", "other"), [("work", "docs"), ("docs", "work")])
def test_another_running_scope_allows_the_paths_that_it_admits(two_running, stopped, other):
    two_running.edit(f"*{other}", metadata={"swarm": {"file_scope": ["lib/**"]}})
    judge_readiness(two_running, "NOT-READY", stopped)
    assert [ask(two_running, file_path=path) for path in ("lib/a.py", "src/a.py")] == [None, "not-ready"]
    assert ask(two_running, "Task", subagent_type="general") is None


def test_every_one_of_many_running_scopes_counts(repo, monkeypatch):
    monkeypatch.setattr(running, "_FIRST_ROWS", 2)
    for folder in "abc":
        repo.edit(repo.create(folder, then=["promote", "activate"]), metadata={"swarm": {"file_scope": [folder]}})
    repo.ok("session:ready", OWNER)
    assert [ask(repo, file_path=f"{folder}/x.py") for folder in "abcd"] == [None, None, None, "outside-file-scope"]


def test_another_writer_does_not_stop_the_answer_from_being_cached(two_running, monkeypatch):
    """SQLite refuses a write on a connection that is part-way through a query from before someone else's commit."""
    for scope in ("work", "docs"):
        judge_readiness(two_running, "READY", scope)
    why_stopped = running.why_stopped

    def after_another_write(project, scope):
        two_running.ok("scope:create", "--title=Meanwhile", OWNER)
        return why_stopped(project, scope)

    monkeypatch.setattr(running, "why_stopped", after_another_write)
    assert ask(two_running) is None


def test_an_allowed_call_on_a_reviewed_scope_loads_as_little_once_cached(repo):
    repo.create("Work", then=["promote", "activate"])
    repo.ok("session:ready", OWNER)
    judge_not_ready(repo)
    assert ask(repo) == "not-ready"
    judge_readiness(repo, "READY")
    assert not TOO_SLOW & loaded_by_a_write(repo)
    assert ask(repo) is None


THEIRS = {
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "their-hook"}]}]},
}


@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_installation_keeps_the_users_settings(repo, bom):
    path = repo.put(".claude/settings.json", bom + json.dumps(THEIRS) + "\r\n")
    assert str(repo.database.parent) in repo.ok("hooks:install").out
    settings = json.loads(path.read_text())
    assert settings["permissions"] == THEIRS["permissions"]
    assert settings["hooks"]["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    assert not any(repo.json("hooks:install")["changed"].values())
    repo.ok("verify:hooks-installed", "--live")
    repo.ok("hooks:uninstall")
    assert json.loads(path.read_text()) == THEIRS
    assert repo.run("verify:hooks-installed").code == 1


def test_settings_that_cannot_be_read_are_left_alone(repo):
    repo.put(".cursor/hooks.json", "{,}")
    assert ".cursor/hooks.json: line 1" in repo.refused("hooks:install", exit_code=2)["message"]


@posix_only
@pytest.mark.parametrize("script", ["exit 0", "exit 3", "echo hello"])
def test_doctor_runs_the_hook(repo, tmp_path, monkeypatch, script):
    World(tmp_path / "bin").put("xledger-hook", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    repo.ok("hooks:install", "--host=claude")
    repo.ok("verify:hooks-installed")
    result = repo.run("doctor")
    assert (result.code, "did not" in result.out) == (1, True)
    assert repo.refused("session:ready", OWNER)["code"] == "ritual-not-ready"


def test_policy_turns_a_host_off(repo):
    repo.ok("hooks:install", "--host=claude")
    repo.ok("policy:disable-host-hooks", "--host=claude", "--confirm")
    assert ask(repo) is None
    assert "xledger-hook" not in (repo.root / ".claude/settings.json").read_text()


def test_with_no_live_lease_only_the_rituals_owner_writes_and_so_claims_it(ready, clock):
    clock.advance(minutes=25)
    assert ask(ready, session="b") == "ritual-not-ready"
    assert (ask(ready), ask(ready, session="b")) == (None, "lease-held")


@pytest.mark.parametrize("wrapper", ["timeout 60", "timeout -s KILL 1m", "nice -n 5", "sudo -u me", "env -u X A=1"])
def test_a_wrapper_hides_nothing(ready, wrapper):
    ready.ok("policy:set", "runtimeAuthority.enabled", "true")
    assert ask(ready, "Bash", command=f"{wrapper} git push") == "runtime-authority"


@pytest.mark.parametrize(
    "wrapped", ["-- git push", "-- 'true && git push'", "--command 'git push'", "--command='git push'"]
)
def test_nor_does_a_run_for_evidence(ready, wrapped):
    ready.ok("policy:set", "runtimeAuthority.enabled", "true")
    assert ask(ready, "Bash", command=f"xledger evidence:run work --item 1 {wrapped}") == "runtime-authority"


def test_the_session_id_goes_to_xledger_and_not_to_the_command_that_it_runs(repo):
    line = "xledger evidence:run work --item 1 -- pytest -q"
    reply = json.loads(answer("cursor", None, payload(repo, "Shell", command=line)))
    assert re.fullmatch(
        r"xledger evidence:run --session-id=\S+ work --item 1 -- pytest -q", reply["updated_input"]["command"]
    )
    assert answer("codex", None, payload(repo, "Bash", command=line)) == ""  # a rewrite there skips the user's prompt


def test_removing_a_folder_counts_as_removing_what_it_holds(ready):
    ready.ok("policy:set", "runtimeAuthority", '{"enabled": true, "denyPaths": ["src/secret/**"]}')
    paths = [".git", ".deft", ".", "..", "src", "src/other", "../scratch"]
    codes = [*["ledger-file"] * 4, "outside-path-fence", None, None]
    assert [ask(ready, "Bash", command=f"rm -rf {path}") for path in paths] == codes


def test_a_mistyped_fence_denies(ready):
    ready.set_policy(runtimeAuthority={"enabled": True, "allowPaths": "src"})
    assert ask(ready) == "bad-policy"


def test_a_typing_error_in_the_policy_allows_no_merge(ready):
    ready.set_policy(requireHumanMerge=True)
    denied = ask(ready, "Bash", command="gh pr merge 1")
    ready.set_policy(requireHumanMerge="true")
    assert denied
    assert ask(ready, "Bash", command="gh pr merge 1") == denied


def test_calls_that_write_nothing_open_the_ledger_once_a_minute_and_still_keep_the_lease(ready, clock, monkeypatch):
    opened, read = [], tool_gate.read
    monkeypatch.setattr(tool_gate, "read", lambda caller: opened.append(clock.now) or read(caller))
    for _ in range(75):
        assert ask(ready, "Bash", command="git status") is None
        clock.advance(seconds=20)
    assert len(opened) == 25
    assert ask(ready, session="b") == "lease-held"


def test_a_recent_call_spares_no_gate_and_no_other_session(ready, monkeypatch):
    opened, read = [], tool_gate.read
    monkeypatch.setattr(tool_gate, "read", lambda caller: opened.append(caller.given_session) or read(caller))
    for session, line in (("b", "ls"), ("b", "ls"), ("c", "ls"), ("c", "xledger next")):
        assert ask(ready, "Bash", session, command=line) is None
    assert opened == [host_owner("claude", each) for each in "bcc"]
    assert ask(ready, "Bash", "c", command="ls > a.py") == "lease-held"


def test_what_the_hook_loads(repo):
    repo.create("Work", then=["promote", "activate"])
    repo.ok("session:ready", OWNER)
    time.sleep(0.1)  # files that have only just changed are not cached
    assert not {"orjson", "dataclasses", "hashlib"} & loaded_by_a_write(repo)
    loaded = [imports(repo, "--host=claude", entry="hook", stdin=payload(repo, "Bash", command="ls")) for _ in "12"]
    assert ["sqlite3" in each for each in loaded] == [True, False]
