"""Swarms, pull requests and releases."""

import json
import shutil
from copy import deepcopy

from tests.support import delivering, github
from tests.support.delivering import PULL
from tests.support.scenarios.stage import from_issue, prepares


def example(stage, **options):
    """The forge and the remote are put back between the two runs, as the project is."""
    server, kept = stage.github, stage.root.with_name("origin-before")
    state = deepcopy((server.pulls, server.comments, server.issues))
    shutil.copytree(server.origin, kept)

    def undo():
        server.pulls, server.comments, server.issues = state
        shutil.rmtree(server.origin)
        kept.rename(server.origin)

    return stage.example(undo=undo, **options)


def host(stage):
    github.use(stage.github, stage.patch)
    github.host(stage.github, stage)


def open_a_pull(stage):
    host(stage)
    delivering.story(stage)
    stage.do("pr:open")


def cohort(stage):
    for title in ("Basket", "Address"):
        stage.do(f"scope:create --title {title} --file-scope {title} --item Works --acceptance-command true")
        stage.do(f"scope:promote {title}", f"scope:activate {title}", f"verify:ac {title}")
    stage.commit()


@prepares("pr:open", fixture="repo")
def opening(stage):
    host(stage)
    stage.see("no-branch")
    delivering.story(stage)
    example(stage, shows="created")


@prepares("pr:merge-ready", "pr:watch", "pr:wait-mergeable-and-merge", "swarm:verify-review-clean", fixture="repo")
def judging(stage):
    open_a_pull(stage)
    example(stage)
    stage.see("github-failed", "7")


@prepares("pr:finish-loop", "directive:finish-loop", fixture="repo")
def looping(stage):
    open_a_pull(stage)
    stage.keep("with no grant", stage.run(*stage.example_words(), "--json"))
    stage.do("authz:grant --template finish-loop")
    example(stage, shows="mergeAttempted")


@prepares("pr:check-closing-keywords", "verify:closing-keywords", fixture="repo")
def keywords(stage):
    host(stage)
    stage.commit("Closes #412")
    stage.example(shows="hits")
    stage.see("closing-keyword", "--from-git-range origin/main..HEAD")


@prepares("pr:check-protected-issues")
def protected(stage):
    github.use(stage.github, stage.patch)
    stage.github.add_pull(PULL, messages=["Closes #412"])
    stage.example(shows="closes")
    stage.see("protected-linked", "418 --protected 412")


@prepares("review-monitor:register", "review-monitor:release", "verify:review-monitor", "verify:l4-owner")
def monitors(stage):
    github.use(stage.github, stage.patch)
    stage.github.add_pull(PULL)
    stage.do("review-monitor:register --pr 418 --monitor-agent-id watcher --platform-primitive cursor-task")
    [comment], body = stage.github.comments, stage.github.comments[0]["body"]
    stage.example(undo=lambda: comment.update(body=body))


@prepares("scm:issue:work-claim")
def work_claim(stage):
    stage.cache()
    stage.see("with no lease", "claim 412")
    stage.patch.setenv("DEFT_SESSION_ID", "ann")
    stage.do("session:start")
    stage.example(shows="claimed")
    stage.see("showing", "show 412")


@prepares("scm:sync-default", fixture="repo")
def sync_default(stage):
    host(stage)
    stage.see("not-sync")
    stage.do("policy:set baseBranch develop")
    stage.commit()
    stage.git("push", "origin", "HEAD:develop")
    example(stage, shows="prNumber")


@prepares("release:notes", fixture="repo")
def release_notes(stage):
    host(stage)
    stage.git("tag", "v1.3.0")
    delivering.story(stage)
    stage.git("push", "origin", "HEAD:main")
    stage.example(shows="scopes")
    stage.see("no-such-ref", "v0 HEAD")


@prepares("swarm:readiness", "swarm:launch", "swarm:complete-cohort", fixture="repo")
def cohorts(stage):
    cohort(stage)
    stage.example(shows={"swarm:readiness": "ready", "swarm:complete-cohort": "stories"}.get(stage.verb))


@prepares("swarm:pre-dispatch")
def pre_dispatch(stage):
    stage.example(shows="attempt")
    stage.see("a second worker", "--scope rate-limit --target swarm/rate-limit")


@prepares("swarm:finalize-cohort", fixture="repo")
def finalize(stage):
    host(stage)
    stage.git("switch", "--create", "work")
    stage.scope("running", items=(), **from_issue())
    stage.commit("Closes #412")
    stage.git("push", "origin", "work")
    stage.git("switch", "main")
    stage.github.add_pull(PULL)
    stage.github.merge(PULL)
    example(stage, shows="pr_url")


@prepares("swarm:run", fixture="repo")
def run(stage):
    host(stage)
    for name, report in (("build", {"surfaces": {}}), ("fix", {}), ("review", {"blocking": 0, "blocking_items": []})):
        script = f"#!/bin/sh\ntouch basket.txt\necho '{json.dumps(report)}' > \"$XLEDGER_REPORT\"\n"
        stage.put(f"{name}.sh", script).chmod(0o755)
    delivering.epic(stage, {"basket": []})
    stage.do("authz:grant --template finish-loop")
    words = stage.example_words()
    stage.keep_example(
        words, stage.run(*words), "stories"
    )  # it takes seconds, so the second run has nothing left to do
    stage.keep("example", stage.run(*words, "--json"))
    stage.see("no-stories", "basket")


@prepares("agent:monitor", "verify:subagent-alive", "subagent:steer", "verify:subagent-steer")
def liveness(stage):
    record = {"agent_id": "basket", "parent_id": "operator", "last_message": "Testing", "phase": "validating"}
    stage.put(".deft-scratch/subagent-status/basket.json", record | {"last_heartbeat_at": stage.clock.now.isoformat()})
    stage.example()
