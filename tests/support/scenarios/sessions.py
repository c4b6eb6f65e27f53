"""Sessions, leases, hooks and generations of the instructions."""

import json
from datetime import UTC, datetime, timedelta

from tests.support.github import error
from tests.support.scenarios.stage import prepares
from tests.support.world import HOOK

ANN = "host:claude:v1:YW5u"
"""The id that the hook gives Claude Code's session `ann`."""


def _start_as_ann(stage):
    stage.patch.setenv("DEFT_SESSION_ID", ANN)
    stage.do("session:start")


def _admit_bob(stage):
    stage.do("occupancy:grant --child-session-id bob --role leaf-implementation")


def _write_under_the_lease(stage):
    """Only the hook notes a write in the lease. It is another process, so the lease must be live at the real time."""
    stage.clock.now = datetime.now(UTC) - timedelta(minutes=6)
    stage.scope("running")
    stage.patch.setenv("DEFT_SESSION_ID", ANN)
    stage.do("session:ready")
    call = {"hook_event_name": "PreToolUse", "cwd": str(stage.root), "session_id": "ann", "tool_name": "Write"}
    call["tool_input"] = {"file_path": "app.py"}
    answer = stage.spawn("--host", "claude", program=(HOOK,), stdin=json.dumps(call).encode())
    assert (answer.code, answer.out) == (0, ""), answer
    stage.clock.now = datetime.now(UTC)


@prepares("session:start")
def start(stage):
    stage.see("cold-start-needed", "--rearm")
    stage.see("only reading", "--read-only --session-id ann")
    stage.see("bad-session-id", "--session-id host:")
    session = stage.example()["session_id"]
    stage.see("lease-held", "--session-id bob")
    stage.patch.setenv("DEFT_SESSION_ID", session)
    stage.see("re-arming", "--rearm")
    steps = ("alignment", "branch_policy", "triage_welcome")
    stage.see("deferring", " ".join(f"--defer {each}=later" for each in steps))
    stage.see("for requirements", "--posture requirements")
    (stage.root / "AGENTS.md").mkdir()
    stage.see("ritual-step-failed")


@prepares("session:ready")
def ready(stage):
    session = stage.example(shows="ready")["session_id"]
    stage.see("lease-held", "--session-id bob")
    stage.see("already ready", "--session-id", session)
    stage.cache()
    stage.clock.advance(days=2)
    stage.github.failures["GET issues"] = error(401, "Bad credentials")
    stage.see("ritual-not-ready", "--session-id", session)


@prepares("verify:session-ritual")
def verify_ritual(stage):
    stage.see("ritual-not-ready")
    _start_as_ann(stage)
    stage.example(shows="steps")
    stage.see("the quick tier")


@prepares("hooks:install")
def install(stage):
    stage.example()
    stage.git("init")
    stage.see("every host")
    stage.put(".claude/settings.json", "{")
    stage.see("unreadable")


@prepares("hooks:uninstall")
def uninstall(stage):
    stage.do("hooks:install")
    stage.example()
    stage.see("every host")


@prepares("verify:hooks-installed")
def verify_hooks(stage):
    stage.see("none installed")
    stage.do("hooks:install --host claude")
    stage.example()


@prepares("occupancy:show")
def show(stage):
    _write_under_the_lease(stage)
    _admit_bob(stage)
    stage.example()


@prepares("occupancy:heartbeat")
def heartbeat(stage):
    stage.see("no-session-id")
    stage.see("no-lease", "--session-id ann")
    _write_under_the_lease(stage)
    _admit_bob(stage)
    stage.example()
    stage.see("owner-only", "--session-id bob")
    stage.see("lease-held", "--session-id cy")


@prepares("occupancy:grant")
def grant(stage):
    _write_under_the_lease(stage)
    stage.example({"ID": "bob"}, shows="grants")
    stage.see("revoking", "--child-session-id bob --revoke")
    stage.see("self-grant", f"--child-session-id {ANN} --role orchestrator")
    stage.see("lease-held", "--child-session-id bob --role orchestrator --session-id cy")


@prepares("occupancy:release")
def release(stage):
    _start_as_ann(stage)
    stage.see("lease-held", "--session-id bob")
    stage.example(shows="released")


@prepares("occupancy:steal")
def steal(stage):
    _write_under_the_lease(stage)
    _admit_bob(stage)
    stage.see("by its owner", f"--occupant {ANN} --confirm")
    stage.patch.setenv("DEFT_SESSION_ID", "cy")
    stage.see("wrong-occupant", "--occupant bob --confirm")
    stage.example({"ID": ANN}, shows="previous")


@prepares("update")
def update(stage):
    stage.put("AGENTS.md", "New rules")
    stage.example()


@prepares("freshness:bind")
def bind(stage):
    stage.patch.setenv("DEFT_SESSION_ID", "ann")
    stage.example(shows="payloadLoaded")


@prepares("freshness:report")
def report(stage):
    stage.see("unbound")
    _start_as_ann(stage)
    stage.example(shows="ready")
    for scenario, path in (("softly stale", "docs/guide.md"), ("hard stale", "AGENTS.md")):
        stage.put(path, "New")
        stage.do("update")
        stage.see(scenario)
