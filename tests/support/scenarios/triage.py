"""Issues: the cache, decisions, and keeping scopes in step."""

from tests.support.github import REPO, issue
from tests.support.scenarios.stage import from_issue, prepares

CLOSED = {"state": "closed", "state_reason": "completed", "closed_at": "2026-01-02T00:00:00Z"}


def fail_next_request(stage):
    stage.github.failures[len(stage.github.requests) + 1] = 404, {"message": "Not Found"}, {}


@prepares("triage:queue")
def queue(stage):
    stage.see("no-cache")
    fail_next_request(stage)
    stage.see("github-failed", "--repo octo/app")
    stage.cache()
    stage.example()


@prepares("triage:summary", "triage:welcome")
def summary(stage):
    stage.cache(*map(issue, range(1, 7)))
    stage.do("triage:accept 1", "triage:reject 2 --offline", "triage:defer 3", "triage:needs-ac 4")
    stage.do("triage:mark-duplicate 5 --of 1")
    stage.example(shows="untriaged")


@prepares("triage:accept")
def accept(stage):
    stage.see("no-repo", "412")
    stage.cache()
    stage.example()
    stage.do("triage:defer 412")
    stage.see("with a reason", "412 --reason Due")
    stage.see("github-failed", "7")


@prepares("triage:reject")
def reject(stage):
    stage.cache()
    stage.see("a dry run", "412 --dry-run")
    stage.example()
    stage.see("github-failed", "7")


@prepares("triage:defer", "triage:needs-ac", "triage:mark-duplicate")
def put_aside(stage):
    stage.cache()
    stage.example()
    more = {"triage:defer": "--resume-on 'The next release'", "triage:mark-duplicate": "--of 78"}
    stage.see("every field", f"412 --reason Because {more.get(stage.verb, '')}")
    stage.see("bad-repo", "412 --repo bare")


@prepares("triage:reset")
def reset(stage):
    stage.cache()
    stage.do("triage:defer 412")
    stage.example()
    stage.see("a no-op", "412")


@prepares("triage:status", "triage:history")
def decisions(stage):
    stage.cache()
    stage.see("untriaged", "412")
    stage.do("triage:defer 412 --reason Later --resume-on 'The next release'")
    stage.example()
    stage.do("triage:reset 412", "triage:mark-duplicate 412 --of 77")
    stage.see("a duplicate, after a reset", "412")


@prepares("triage:bulk-accept", "triage:bulk-reject", "triage:bulk-defer", "triage:bulk-needs-ac")
def in_bulk(stage):
    stage.see("no-cache", "--repo octo/app --label stale")
    stage.cache()
    stage.example(shows="decided")
    stage.see("deciding", "--label stale --reason Old")


@prepares("issue:ingest")
def ingest(stage):
    stage.cache()
    stage.see("a dry run", "--all --dry-run")
    stage.example(shows="scopes")
    stage.see("github-failed", "7")
    stage.do("policy:set wipCap 1")
    stage.cache(issue(1), issue(2))
    stage.see("wip-cap", "--all --status pending")


@prepares("issue:sync-from-xbrief")
def sync(stage):
    stage.cache()
    stage.scope(**from_issue())
    stage.example(shows="body")
    stage.see("posting", "rate-limit")
    stage.see("cross-repo", "rate-limit --repo octo/other")
    fail_next_request(stage)
    stage.see("github-failed", "rate-limit")
    stage.scope(title="Basket")
    stage.see("no-origin", "basket")


@prepares("reconcile:issues")
def reconcile(stage):
    stage.cache(issue(412, **CLOSED | {"state_reason": "not_planned"}), issue(1, **CLOSED), issue(2, **CLOSED))
    stage.scope(**from_issue())
    stage.example(shows="closed")
    stage.scope("running", "Unmet", **from_issue(1))
    stage.scope("proposed", "Unstarted", **from_issue(2))
    stage.scope("proposed", "Unknown", **from_issue(3))
    stage.see("refused and unresolved", "--apply-lifecycle-fixes --offline")


@prepares("triage:bootstrap", "cache:fetch-all")
def fetch(stage):
    stage.github.issues[412] = issue(412)
    stage.scope("pending", **from_issue())
    stage.example(shows="issues_written")
    fail_next_request(stage)
    stage.see("github-failed")
    stage.see("unreadable", "--from-file", stage.put("issues.json", "{"))


@prepares("cache:get")
def get(stage):
    stage.see("cache-miss", "octo/app/412")
    stage.cache()
    stage.example()


@prepares("cache:put")
def put(stage):
    stage.put("issue.json", issue(412))
    stage.example()
    stage.see("unreadable", "octo/app/7 --raw-file issue.json")


@prepares("cache:invalidate")
def invalidate(stage):
    stage.cache()
    stage.example(shows="existed")


@prepares("cache:prune")
def prune(stage):
    stage.cache()
    stage.clock.advance(days=40)
    stage.example(shows="removed")


@prepares("verify:cache-fresh")
def fresh(stage):
    stage.see("no-cache")
    stage.see("no cache, allowed", "--allow-missing-bootstrap")
    stage.cache()
    stage.see("not-accepted", "--for-issue 412")
    stage.do("triage:accept 412")
    stage.example()
    stage.clock.advance(days=2)
    stage.see("cache-stale")


@prepares("scm:status")
def scm_status(stage):
    stage.cache()
    stage.example(shows="login")
    stage.see("another's token", "--expected-login bob")


@prepares("triage:cache-archive")
def archive(stage):
    stage.cache(issue(412, **CLOSED), issue(1, **CLOSED))
    stage.scope(**from_issue(1))
    stage.example(shows="archived")


@prepares("triage:archive-list")
def list_archive(stage):
    stage.cache(issue(412, **CLOSED))
    stage.do("triage:cache-archive")
    stage.example(shows="entries")


@prepares("triage:restore-from-archive")
def restore(stage):
    stage.cache(issue(412, **CLOSED), issue(1, **CLOSED), issue(2))
    stage.do("triage:cache-archive")
    stage.example(shows="restored")
    stage.see("not-archived", f"{REPO}#7")
    stage.cache(issue(1))
    stage.see("live-differs", "1")
