"""Which issues are ours, what the rules suggest, when a deferral ends, and whether an issue is still worth doing."""

import json

import pytest

from tests.support.delivering import PULL
from tests.support.github import REPO, issue
from tests.support.scenarios.stage import from_issue

LONG = "It has been described at more than enough length to be worked on."
ISSUES = [
    issue(1, labels=["Bug"], body=LONG),
    issue(2, labels=["bug", "ui"], body="Do NOT implement yet"),
    issue(3, labels=["idea"], body="?")
    | {"milestone": {"title": "v2", "state": "open"}, "updated_at": "2026-01-01T00:00:00Z"},
    issue(4, body=LONG) | {"user": {"login": "robot"}, "created_at": "2026-06-30T00:00:00Z"},
    issue(5, state="closed"),
]


@pytest.fixture
def cached(repo, clock):
    issues = [each | {"updated_at": "2026-06-30T00:00:00Z"} if each["number"] != 3 else each for each in ISSUES]
    repo.ok("cache:fetch-all", "--repo", REPO, "--from-file", repo.put(".deft/issues.json", issues))
    return repo


def queue(world):
    return {each["number"]: each["group"] for each in world.json("triage:queue")}


@pytest.mark.parametrize(
    ("rule", "numbers"),
    [
        ({"rule": "labels", "any-of": ["BUG"]}, [1, 2]),
        ({"rule": "labels", "all-of": ["bug", "ui"]}, [2]),
        ({"rule": "milestone", "name": "v2"}, [3]),
        ({"rule": "milestone", "is-open": True}, [3]),
        ({"rule": "opened-since", "duration": "7d"}, [4]),
        ({"rule": "updated-since", "duration": "7d"}, [1, 2, 4]),
        ({"rule": "referenced-by-vbrief"}, [1]),
        ({"rule": "referenced-by-vbrief", "scope": "active"}, []),
        ({"rule": "explicit-watch", "issues": [{"n": 5}]}, [5]),
    ],
)
def test_the_queue_has_only_what_a_rule_covers(cached, rule, numbers):
    cached.ok("issue:ingest", "1")
    cached.ok("policy:set", "triageScope", json.dumps([rule]))
    assert sorted(queue(cached)) == numbers
    assert cached.json("triage:summary")["untriaged"] == len(set(numbers) - {5})


def test_an_issue_of_an_unknown_state_is_not_taken_for_closed(world):
    listing = world.put(".deft/issues.json", [issue(1, state="Open."), issue(2, state=" OPEN ")])
    assert (
        "open or closed"
        in world.refused("cache:fetch-all", "--repo", REPO, "--from-file", listing, exit_code=2)["message"]
    )


def test_subscribing_drift_and_ignoring(cached):
    cached.ok("triage:subscribe", "--issue=#5")
    assert sorted(queue(cached)) == [1, 2, 3, 4, 5]
    cached.ok("triage:scope", "--set-preset=mega")
    assert sorted(queue(cached)) == [4, 5]
    cached.ok("policy:set", "triageScope", "[]")
    assert [cached.json("triage:subscribe", f"--label={each}")["changed"] for each in ("bug", "BUG")] == [True, False]
    drift = cached.json("triage:scope-drift")
    assert (drift["labels"], drift["milestones"], drift["covered"]) == ({"idea": 1}, {"v2": 1}, 2)
    cached.ok("triage:scope-drift", "--ignore-milestone=v2")
    cached.ok("triage:scope", "--ignore-label=ui")
    cached.ok("triage:scope", "--add-label=typo")
    shown = cached.json("triage:scope", "--diff-from-upstream")
    assert (list(queue(cached)), shown["labels"], shown["unused"]) == ([1], {}, ["typo"])
    for label in ("typo", "bug"):
        cached.ok("triage:unsubscribe", "--label", label)
    cached.ok("policy:set", "triageScopeIgnores", '[{"rule": "author", "any-of": ["Robot"]}]')
    assert sorted(queue(cached)) == [1, 2, 3]
    cached.refused("triage:scope", "--add-label=a", "--add-label=b", exit_code=2)
    cached.set_policy(triageScope=[{"rule": "labels"}])
    assert cached.refused("triage:scope", "--list")["code"] == "bad-policy"


def test_suggestions_steer_the_queue_once_the_project_has_rules_and_decide_nothing(cached, clock):
    suggested = {each["number"]: each["rule"].partition(":")[2] for each in cached.json("triage:classify")["issues"]}
    assert suggested == {2: "hold-marker", 3: "dormant-thin-body", 5: "closed-never-triaged"}
    assert set(queue(cached).values()) == {"untriaged"}
    rules = [
        {"match": {"labels": {"any-of": ["bug"]}}, "action": "escalate", "reason": "Bugs first"},
        {
            "match": {"body-text": {"any-of": ["LENGTH"]}},
            "action": "archive",
            "reason": "No",
            "resume-on": "2026-07-05",
        },
    ]
    cached.ok("policy:set", "triageAutoClassify", json.dumps(rules))
    assert queue(cached) == {1: "URGENT", 2: "other", 3: "other"}
    clock.advance(days=5)
    assert (queue(cached)[4], cached.json("ledger:log", "--type=triage.decided")) == ("untriaged", [])
    cached.refused("triage:classify", "--mirror")
    cached.set_policy(triageAutoClassify=[rules[0] | {"match": {"label": "bug"}}])
    cached.refused("triage:classify", "--validate")


@pytest.mark.parametrize(
    ("condition", "at_once", "later"),
    [
        ("date:>=2026-07-04", False, True),
        ("ref:closed:#5", True, True),
        ("ref:closed:#2", False, False),
        ("ref:merged:#9", False, True),
        ("pending-count:<=0 AND ref:merged:#9", False, True),
        ("pending-count:>=1 OR ref:closed:#5", True, True),
        ("When it rains", False, False),
        ("date:>=2025-13-01", False, False),
    ],
)
def test_a_deferral_resumes(cached, clock, condition, at_once, later):
    warning = cached.ok("triage:defer", "1", "--resume-on", condition).err
    assert ("will not bring" in warning, queue(cached)[1] == "RESUME") == (
        condition.endswith(("rains", "13-01")),
        at_once,
    )
    clock.advance(days=5)
    cached.commit("Add the basket (#9)")
    assert (queue(cached)[1] == "RESUME") == later


def test_an_issue_is_judged_by_what_has_landed(hosted, github):
    github.issues = {n: issue(n, state="closed" if n in (2, 6) else "open") for n in range(1, 8)}
    for slug, number, status in (
        ("a", 1, "completed"),
        ("b", 2, "completed"),
        ("c", 3, "completed"),
        ("d", 4, "pending"),
    ):
        hosted.add(slug, status, **from_issue(number))
    hosted.add("more", "proposed", id="github.issue.residual.3", **from_issue(3))
    hosted.put("docs/decisions/one.md", "This settles #5, but not other/app#7 or #77.\n")
    hosted.ok("ledger:record")
    hosted.commit()
    hosted.git("push", "origin", "main")
    hosted.add("local", "running", **from_issue(7))
    github.add_pull(PULL, "main", body="Part of #7")
    result = hosted.run("triage:evaluate", *"12345678", "--repo", REPO, "--json")
    assert "verdicts" in result.json, result
    verdicts = result.json["verdicts"]
    states = "needs-re-scope likely-shipped residual-in-flight partial partial likely-shipped still-open"
    assert ([each["validity"]["state"] for each in verdicts[:7]], result.code) == (states.split(), 1)
    assert (verdicts[6]["wip"][0]["kind"], verdicts[6]["openPulls"][0]["number"]) == ("active-xbrief", PULL)
    [written] = hosted.root.glob(".deft-scratch/issue-eval/*/*/issue-8.json")
    assert "404" in json.loads(written.read_text())["error"]
