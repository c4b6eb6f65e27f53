"""Imports, the gates on the project, project memory and the triage rules."""

import json

from tests.support.github import issue
from tests.support.scenarios.stage import prepares
from tests.support.world import brief

_ALLOCATION = {"window": 30, "buckets": [{"id": "features", "target": 1}], "defaultBucket": "features"}


@prepares("import")
def import_items(stage):
    stage.put("issues.jsonl", json.dumps({"id": "shop-1", "title": "Basket", "estimated_minutes": 5}) + "\n")
    stage.example(shows="adopted")


@prepares("migrate:category-b")
def bare_policy(stage):
    stage.edit("PROJECT-DEFINITION", policy={"wipCap": 3})
    stage.example()


@prepares("project:export-spec")
def export_spec(stage):
    stage.put("xbrief/specification.xbrief.json", brief("Bakery", "approved"))
    stage.example(shows="markdown")


@prepares("verify:judgment-gates", "verify:hotfix", fixture="repo")
def a_change(stage):
    stage.git("switch", "--create", "work")
    stage.put("infra/size.txt", "2\n")
    stage.example()
    if stage.verb == "verify:judgment-gates":
        stage.see("blocking", "--enforce")
        stage.see("cleared", "clear --gate-id production-infrastructure --confirm")


@prepares("capacity:show", "capacity:backfill", "verify:capacity")
def capacity(stage):
    stage.finish(stage.scope("running"))
    stage.ok("policy:set", "capacityAllocation", json.dumps(_ALLOCATION))
    stage.example(shows="briefs" if stage.verb == "capacity:backfill" else "buckets")


@prepares("project-memory:reconcile", "project-memory:approve")
def memory(stage):
    stage.put("AGENTS.md", "Be brief\n")
    if stage.verb.endswith("approve"):
        stage.see("memory-stale", "--confirm")
        stage.ok("project-memory:reconcile")
    stage.example(shows="sources")


@prepares("triage:scope", "triage:subscribe", "triage:unsubscribe", "triage:scope-drift", "triage:classify")
def triage_rules(stage):
    stage.cache(issue(412, body="BLOCKED", labels=["bug"]), issue(413, labels=["idea"]))
    if stage.verb not in ("triage:scope", "triage:subscribe"):
        stage.ok("triage:subscribe", "--label=bug")
    stage.example(shows={"triage:scope-drift": "labels", "triage:classify": "issues"}.get(stage.verb))
    if stage.verb == "triage:scope-drift":
        stage.see("ignored", "--ignore-label idea")


@prepares("triage:evaluate", fixture="repo")
def evaluate(stage):
    stage.cache()
    stage.example(shows="verdicts")
