"""Reports, and the documents that are generated."""

import json

from tests.support.scenarios.scopes import DECISION
from tests.support.scenarios.stage import prepares
from tests.support.world import brief, verdict

LAUNCH = "--format both --out docs/launch"


@prepares("board")
def board(stage):
    stage.patch.setenv("DEFT_SESSION_ID", "ann")
    for status in ("proposed", "pending", "running", "cancelled"):
        stage.scope(status, status)
    stage.finish(stage.scope("running"))
    stage.example()


@prepares("report")
def report(stage):
    stage.scope()
    stage.example(shows="scopes")
    stage.see("in-the-way", "--out", stage.put("mine.html", "Mine"))


@prepares("lifecycle:stats")
def stats(stage):
    stage.finish(stage.scope("running"))
    stage.example(shows="completed")


@prepares("value:show")
def value(stage):
    stage.see("with nothing on record")
    stage.patch.setenv("DEFT_SESSION_ID", "ann")
    stage.do(
        "session:ready",
        "session:start --rearm",
        "lifecycle:event emit value:gate-catch --source test --detail Caught",
        "lifecycle:event emit session:ritual-blocked --tool-name Write --code ritual-not-ready --recovery-tier cold",
    )
    stage.scope("running")
    stage.run("scope:complete", "rate-limit")
    stage.ok("review:record", "rate-limit", "--report", json.dumps(verdict()), "--seconds=2")
    stage.example(shows="total")


def _specify(stage, status="approved"):
    stage.put("xbrief/specification.xbrief.json", brief("Bakery", status, narratives={"Overview": "Bread"}))


@prepares("roadmap:render", "decision:journal")
def render(stage):
    stage.scope("pending")
    stage.do(f"decision:write --decision 'Use SQLite' {DECISION}")
    stage.see("page-stale", "--check")
    stage.see("writing")
    stage.example()
    stage.do("scope:cancel rate-limit")
    stage.put("xbrief/proposed/2026-01-01-broken.xbrief.json", "{")
    stage.see("with only unreadable work open")


@prepares("project:render")
def render_project(stage):
    stage.scope()
    stage.example()


@prepares("spec:render")
def render_specification(stage):
    stage.see("no-specification")
    _specify(stage, "draft")
    stage.see("not-approved")
    _specify(stage)
    stage.see("page-stale", "--check")
    stage.example()


@prepares("prd:render")
def render_requirements(stage):
    stage.see("no-specification")
    _specify(stage)
    stage.see("page-stale", "--check")
    stage.see("writing")
    stage.example()


@prepares("xbrief:create")
def create_artifact(stage):
    stage.example(shows="paths")
    stage.see("in-the-way", LAUNCH)
    stage.see("in-the-lifecycle", "--format json --out xbrief/proposed/2026-01-01-a")
    stage.see("outside-project", "--format json --out", stage.root.with_name("beside"))


@prepares("xbrief:verify")
def verify_artifact(stage):
    stage.see("invalid", LAUNCH)
    stage.do(f"xbrief:create {LAUNCH}")
    stage.example(shows="paths")
