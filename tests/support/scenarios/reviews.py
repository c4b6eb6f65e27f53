"""Reports, acceptance commands, the review loop, milestones and handoff."""

import json

from tests.support.scenarios.stage import RATE_LIMIT, prepares
from tests.support.world import verdict

FINDING = "api|a.py|Too long"


@prepares("readiness:record")
def readiness(stage):
    stage.scope("pending")
    stage.put("specs/reports/rate-limit.readiness.json", {"verdict": "RESERVATIONS", "gaps": ["No limit is named"]})
    stage.example()
    stage.see("bad-report", "rate-limit --report {}")


@prepares("build:record")
def build(stage):
    stage.scope("running")
    stage.put("specs/reports/rate-limit.build.json", {"surfaces": {"api": "ok"}})
    stage.example(shows="finished")
    stage.see("a dead surface", "rate-limit --report", json.dumps({"surfaces": {"api": "dead"}}))
    stage.scope(title="Basket")
    stage.see("wrong-folder", "basket specs/reports/rate-limit.build.json")
    stage.judge_not_ready()
    stage.see("not-ready", "rate-limit specs/reports/rate-limit.build.json")


@prepares("review:record")
def review(stage):
    stage.scope("running")
    report = stage.put("specs/reports/rate-limit.verdict.json", verdict(ts="2026-07-01T12:00:00Z"))
    stage.example()
    stage.edit(RATE_LIMIT, narratives={"Overview": "More"})
    stage.see("report-reused", "rate-limit", report)
    stage.see("timed out", "rate-limit --timed-out")
    stage.scope(title="Basket")
    stage.see("wrong-report", "rate-limit --report", json.dumps(verdict(id="basket")))
    stage.see("wrong-folder", "basket --timed-out")
    _trip_the_breaker(stage)
    stage.see("decision-needed", "rate-limit --timed-out")


def _trip_the_breaker(stage):
    stage.do("policy:set remediationBreaker true")
    for _ in range(2):
        stage.review("rate-limit", FINDING, flags=["--actor=reviewer"])


@prepares("verify:ac", fixture="repo")
def acceptance(stage):
    stage.see("nothing running", "--soft-missing-xbrief")
    stage.see("scope-needed")
    name = stage.scope("running", items=("It locks", "It is deployed"), acceptance={"commands": ["true"]})
    stage.example(shows="evidence")
    stage.see("only listing", "rate-limit --capture-only")
    stage.edit(name, acceptance={"commands": ["false"]})
    stage.see("a command fails", "rate-limit")
    stage.edit(name, acceptance={"none_stated": True})
    stage.see("none stated", "rate-limit")
    stage.edit(name, acceptance={})
    stage.see("soft_empty", "rate-limit")


@prepares("drive", fixture="repo")
def drive(stage):
    def script(name, report, first=""):
        stage.put(name, f"#!/bin/sh\n{first}\necho '{json.dumps(report)}' > \"$XLEDGER_REPORT\"\n").chmod(0o755)

    passes_once_fixed = f"[ -f fixed ] || {{ echo '{json.dumps(verdict(FINDING))}' > \"$XLEDGER_REPORT\"; exit; }}"
    script("build.sh", {"surfaces": {"api": "ok"}})
    script("review.sh", verdict(), passes_once_fixed)
    script("fix.sh", {"phase": "fix", "surfaces": {"api": "ok"}}, "touch fixed")
    script("fails.sh", verdict(FINDING))
    script("not-ready.sh", {"verdict": "NOT-READY", "gaps": ["No API"]})
    stage.git("switch", "-c", "work")
    stage.scope("running")
    stage.commit()
    stage.example(shows="phases")
    stage.see("at the ceiling", "rate-limit --review ./fails.sh --max 1")
    stage.see("with no report", "rate-limit --review true --max 1")
    stage.see("not converging", "rate-limit --review ./fails.sh --fix ./fix.sh")
    stage.see("not ready", "rate-limit --rebuild --build ./not-ready.sh --review true --max 1")
    stage.see("scope-not-found", "nothing")
    stage.see("no-git", "rate-limit --project-root", stage.root.with_name("home"))


@prepares("remediation:decide")
def decide(stage):
    stage.scope("running")
    stage.see("no-decision-due", "rate-limit continue-fix")
    _trip_the_breaker(stage)
    stage.see("not-independent", "rate-limit continue-fix --actor reviewer")
    stage.example()
    stage.review("rate-limit", FINDING, flags=["--actor=reviewer"])
    stage.see("attempts-spent", "rate-limit continue-fix --actor lead")
    stage.see("bad-replacement", "rate-limit split-required --replacement rate-limit --actor lead")
    stage.see("a split", "rate-limit split-required --title Lock-out --actor lead")
    stage.see("terminal-decision", "rate-limit continue-fix --actor lead")


@prepares("milestone:authorize")
def authorize(stage):
    stage.scope(title="Checkout")
    stage.see("no-tasks", "checkout")
    stage.child("checkout", "Pay")
    stage.see("plan-changed", "checkout --digest none")
    stage.example({"3fa85f64": stage.do("milestone:progress checkout")["digest"][:8]})


@prepares("milestone:progress")
def progress(stage):
    stage.child(stage.scope(title="Checkout"), "Rate-limit", "It locks")
    stage.do("scope:promote rate-limit", "scope:activate rate-limit")
    _trip_the_breaker(stage)
    stage.do("remediation:decide rate-limit split-required --actor lead")
    stage.example(shows="tasks")


def _defer_a_finding(stage):
    stage.review(stage.scope("running"), deferred_items=[FINDING])


@prepares("backlog:list")
def list_findings(stage):
    _defer_a_finding(stage)
    stage.example()


@prepares("backlog:close")
def close_finding(stage):
    _defer_a_finding(stage)
    stage.example({"3fa85f64": stage.do("backlog:list")[0]["id"]}, shows="closed")
    stage.see("finding-not-found", "nothing")


@prepares("backlog:render")
def render_backlog(stage):
    _defer_a_finding(stage)
    stage.see("page-stale", "--check")
    path = stage.root / stage.see("writing")["path"]
    stage.example()
    path.write_bytes(path.read_bytes().replace(b"- [ ] ", b"- [x] "))
    stage.see("a ticked finding")


@prepares("scope:handoff")
def hand_off(stage):
    stage.scope("running")
    stage.example(shows="claim_token")
    stage.scope("cancelled", "Dropped")
    stage.see("wrong-folder", "dropped")


@prepares("scope:claim")
def claim(stage):
    stage.scope("running")
    token = stage.do("scope:handoff rate-limit")["claim_token"]
    stage.example({"xlc_...": token}, shows="writer_token")
    stage.see("token-spent", "rate-limit --token", token)
    stage.see("token-unknown", "rate-limit --token xlc_0")
    token = stage.do("scope:handoff rate-limit --to ann --force --confirm")["claim_token"]
    stage.see("token-not-yours", "rate-limit --token", token)
