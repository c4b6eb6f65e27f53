"""The gates that CI and agents run."""

from tests.support.github import REPO, issue
from tests.support.scenarios.stage import from_issue, prepares
from tests.support.scenarios.triage import CLOSED, fail_next_request
from tests.support.world import brief


def _land(stage):
    stage.git("update-ref", "refs/remotes/origin/main", stage.commit())


@prepares("xbrief:validate")
def validate(stage):
    stage.scope()
    stage.do("roadmap:render")
    stage.example(shows="files")
    stage.untidy()
    stage.put("xbrief/active/Misplaced.xbrief.json", brief())
    stage.scope("pending", "Basket")
    stage.see("errors and warnings")


@prepares("verify:vbrief-conformance")
def conformance(stage):
    stage.scope()
    stage.example()
    stage.add("odd", colour="red")
    stage.see("a bare key")


@prepares("xbrief:preflight", "verify:story-ready", fixture="repo")
def ready_to_start(stage):
    name = stage.scope("running")
    stage.commit()
    stage.example()
    if stage.verb == "verify:story-ready":
        for code, kind in (("no-consent", "swarm-cohort"), ("bad-allocation", "other")):
            dispatch = stage.put("dispatch.md", f"## Allocation context\n- dispatch_kind: {kind}\n")
            stage.see(code, "rate-limit --allocation-context", dispatch)
    stage.put("app.py", "")
    stage.see("with uncommitted work", "rate-limit")
    stage.scope(title="Basket", metadata={"dependencies": [name]})
    stage.see("wrong-folder", "basket")
    stage.judge_not_ready()
    stage.see("not-ready", "rate-limit")
    stage.edit(name, metadata={"dependencies": ["2026-07-01-basket"]})
    stage.see("dependency-unmet", "rate-limit")
    stage.do("""policy:set projectInvariants '["no-pii"]'""")
    stage.see("invariant-uncovered", "rate-limit")
    stage.do("scope:block rate-limit")
    stage.see("blocked", "rate-limit")
    if stage.verb == "xbrief:preflight":
        stage.patch.setenv("DEFT_SESSION_SLASH_VERB", "/triage")
        stage.see("intent-ceiling", "rate-limit")


@prepares("verify:branch", fixture="repo")
def branch(stage):
    stage.see("default-branch")
    stage.git("switch", "-c", "work")
    stage.example()


@prepares("verify:wip-cap")
def wip_cap(stage):
    stage.scope("pending")
    stage.example()
    stage.do("policy:set wipCap 1")
    stage.see("wip-cap")


@prepares("verify:completed-write-guard", fixture="repo")
def write_guard(stage):
    name = stage.scope("running")
    _land(stage)
    stage.finish(name)
    stage.example()
    stage.add("by-hand", "completed", items=["Unmet"])
    stage.see("completed past the gate")
    stage.see("no-such-ref", "--base-ref nothing")


@prepares("verify:completed-tracked", fixture="repo")
def completed_tracked(stage):
    _land(stage)
    stage.finish(stage.scope("running", **from_issue()))
    stage.see("not-landed")
    _land(stage)
    stage.example(shows="landed")
    stage.see("scope-not-found", "--issue 7")


@prepares("verify:lifecycle-visible", fixture="repo")
def visible(stage):
    stage.example()
    stage.put(".gitignore", "xbrief/\n")
    stage.see("hidden briefs", "--enforce")


@prepares("verify:orphan-active")
def orphans(stage):
    stage.cache()
    stage.scope("running", **from_issue())
    stage.example(shows="checked")
    stage.cache(issue(412, **CLOSED))
    stage.see("orphan-active", "--skip-gh")


@prepares("verify:pr-closeout-attestable")
def closeout(stage):
    stage.cache()
    stage.github.closing = [(REPO, 412)]
    stage.github.add_pull(418)
    stage.scope("running", **from_issue())
    stage.see("unattested", "--pr 418")
    stage.do("evidence:record rate-limit --item 1 --kind test --pointer tests/test_login.py")
    stage.example(shows="closes")
    fail_next_request(stage)
    stage.see("github-failed", "--pr 418")


@prepares("check", fixture="repo")
def check(stage):
    stage.git("switch", "-c", "work")
    stage.finish(stage.scope("running"))
    stage.example()
    stage.do("policy:preset strict")
    stage.see("a completion does not hold")
    stage.see("no-such-ref", "--base-ref nothing")
