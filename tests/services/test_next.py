"""`next`, dependencies and the gates before work."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.support.racing import racers
from tests.support.world import World, posix_only, verdict
from xledger.ledger.formats.globs import overlap


def ranked(world, slug, rank, *needs, status="pending", **plan):
    return world.add(slug, status, metadata={"rank": rank, "dependencies": list(needs)}, **plan)


def test_the_best_ready_scope_goes_by_rank_and_dependencies(world):
    late, first = ranked(world, "late", 9), ranked(world, "first", 2, id="P-1")
    waits, _ = ranked(world, "waits", 1, "P-1"), world.add("unranked", "pending")
    world.ok("ledger:record")
    assert world.json("next")["argv"] == ["scope:activate", first]
    assert world.refused("scope:activate", waits)["blockers"] == [first]
    assert [world.json("next", "--claim")["scope"] for _ in "12"] == [first, late]
    world.ok("scope:complete", first)
    assert world.json("next", "--actor=a")["argv"] == ["scope:activate", waits, "--actor=a"]


def test_blockers_and_cycles_are_named(world):
    assert (world.json("next")["action"], world.json("next")["argv"]) == ("idle", None)
    a, b = ranked(world, "a", 1, "2026-01-01-b"), ranked(world, "b", 2, "2026-01-01-a")
    ranked(world, "c", 3, "nowhere")
    world.ok("ledger:record")
    found = world.json("next")
    assert (found["action"], found["argv"], found["cycle"]) == ("wait", None, [a, b, a])
    assert "nowhere (unknown)" in found["reason"]
    world.ok("scope:depend", a, "--remove", b)
    assert world.json("next")["scope"] == a


def test_depending(world):
    a, b, c = (world.create(title) for title in "ABC")
    assert world.json("scope:depend", a, b)["depends_on"] == [b]
    assert not world.json("scope:depend", a, "--on", b)["changed"]
    world.ok("scope:depend", b, "--on", c)
    assert world.refused("scope:depend", c, a)["cycle"] == [c, a, b, c]
    assert world.refused("scope:depend", a, a)["cycle"] == [a, a]


def test_a_named_caller_finishes_their_own_work_first(world):
    own, other = (world.create(title, "It works", then=["promote"]) for title in ("Own", "Spare"))
    world.ok("next", own, "--claim", "--actor=a")
    assert [world.json("next", f"--actor={actor}")["scope"] for actor in "ab"] == [own, other]


def test_a_claim_needs_no_lease_but_a_stranger_is_told_to_wait(world):
    name = world.create("Work", then=["promote"])
    world.ok("session:start", "--session-id=ann")
    assert world.json("next", "--session-id=bob")["action"] == "wait"
    assert (world.json("next", "--claim", "--session-id=bob")["claimed"], world.status_of(name)) == (True, "running")


@posix_only
def test_twenty_claim_ten(repo):
    names = [repo.add(f"work-{number}", "pending") for number in range(10)]
    repo.ok("ledger:record")
    with racers(20) as race:
        results = race((repo, ["next", "--claim", f"--actor=agent:{n}", "--json"]) for n in range(20))
    assert {result.code for result in results} == {0}
    assert sorted(result.json["scope"] for result in results if result.json["claimed"]) == names
    assert repo.sql("SELECT count(*) FROM events WHERE type = 'scope.activated'") == [(10,)]


@pytest.mark.parametrize(
    ("one", "other", "meets"),
    [
        ("src/**", "src/a/b.py", True),
        ("src", "src/a.py", True),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/a.ts", False),
        ("src/**/*.py", "src/**/*.ts", False),
        ("src/a/**", "src/b/**", False),
    ],
)
def test_overlap(one, other, meets):
    assert overlap(one, other) == overlap(other, one) == meets


def test_activation_warns_of_an_overlap(world):
    scopes = {"a": "src/**", "b": "docs/**", "c": "src/x.py"}
    names = [world.add(slug, "pending", metadata={"swarm": {"file_scope": [path]}}) for slug, path in scopes.items()]
    assert [f"overlaps that of {names[0]}" in world.ok("scope:activate", each).err for each in names] == [0, 0, 1]


def test_the_gates_before_work(repo, monkeypatch):
    name = repo.create("Work", then=["promote"])
    assert repo.refused("xbrief:preflight", name)["code"] == "wrong-folder"
    repo.ok("scope:activate", name)
    repo.ok("verify:story-ready", "--", "--vbrief-path", repo.file(name))
    repo.put("notes.txt", "x")
    assert repo.refused("verify:story-ready", name)["files"] == ["notes.txt"]
    for rationale, code in (("null", 1), ("One area", 0)):
        envelope = "## Allocation context\r\n- dispatch_kind: swarm-cohort\r\n- allocation_plan_id: p\r\n"
        repo.put("notes.txt", f"\ufeff{envelope}- batching_rationale: {rationale}\r\n")
        assert repo.run("verify:story-ready", name, "--allow-dirty", "--allocation-context=notes.txt").code == code
    repo.ok("policy:set", "projectInvariants", '["no-pii"]')
    assert repo.refused("xbrief:preflight", name)["code"] == "invariant-uncovered"
    repo.edit(name, metadata={"coverage_map": {"no-pii": "covered"}})
    repo.ok("xbrief:preflight", name)
    monkeypatch.setenv("DEFT_SESSION_SLASH_VERB", "/triage")
    assert repo.refused("xbrief:preflight", name)["code"] == "intent-ceiling"


def test_the_branch_and_the_cap(repo):
    assert repo.refused("verify:branch")["code"] == "default-branch"
    repo.worktree("work").ok("verify:branch")
    repo.ok("policy:allow-direct-commits", "--confirm")
    repo.ok("verify:branch")
    repo.ok("policy:set", "wipCap", "1")
    repo.ok("verify:wip-cap")
    repo.create("Work", then=["promote"])
    assert [repo.run("verify:wip-cap", *flags).code for flags in ((), ["--allow-over-cap"])] == [1, 0]


NAMES = [f"2026-01-01-{slug}" for slug in ("milestone", "a", "b", "c")]
names = st.sampled_from(NAMES)


class Navigation(RuleBasedStateMachine):
    """Whatever state the verbs can reach, `next` is never refused."""

    @initialize(review=st.booleans(), authorise=st.booleans(), cap=st.sampled_from([2, 9]))
    def start(self, review, authorise, cap):
        self.scratch = Path(tempfile.mkdtemp())
        world = self.world = World(self.scratch)
        world.ok("init")
        world.set_policy(
            requireReview=review, remediationBreaker=True, requireMilestoneAuthorization=authorise, wipCap=cap
        )
        world.add("milestone")
        world.add("a", "running", items=["It works"], planRef=f"proposed/{NAMES[0]}.xbrief.json")
        world.add("b", "pending", items=["The smoke test passes"], planRef=f"proposed/{NAMES[0]}.xbrief.json")
        world.add("c", items=["Smoke and UAT pass"])
        world.ok("ledger:record")
        self.inputs = {}

    def attempt(self, verb, name, *args):
        token = self.inputs.get((name, "--writer-token"))
        takes_it = token and verb not in (
            "scope:cancel",
            "scope:restore",
            "scope:demote",
            "scope:promote",
        )
        return self.noting(
            name, self.world.run(verb, name, *args, *["--writer-token", token] * bool(takes_it), "--json")
        )

    def noting(self, name, result):
        assert result.code in (0, 1), result
        self.inputs |= {
            (name, f"--{k}-token"): result.json[f"{k}_token"]
            for k in ("claim", "writer")
            if f"{k}_token" in result.json
        }
        return result

    @rule(
        name=names, verb=st.sampled_from(["cancel", "restore", "block", "unblock", "demote", "undo", "handoff", "fail"])
    )
    def disturb(self, name, verb):
        self.attempt(f"scope:{verb}", name)

    @rule(name=names, other=names, flag=st.sampled_from(["--on", "--remove"]))
    def depend(self, name, other, flag):
        self.world.run("scope:depend", name, flag, other)

    @rule(name=names, times=st.integers(1, 2))
    def fail_review(self, name, times):
        for _ in range(times):
            self.attempt("review:record", name, "--report", json.dumps(verdict("a|b|c")))

    @rule(name=names, decision=st.sampled_from(["continue-fix", "split-required", "stop-escalate"]))
    def decide(self, name, decision):
        self.world.run("remediation:decide", name, decision, "--actor=lead")

    @rule()
    def authorise(self):
        self.world.run("milestone:authorize", NAMES[0])

    @rule(name=names, text=st.sampled_from(["One", "Two"]))
    def reword(self, name, text):
        self.world.edit(name, items=[{"title": text, "status": "pending"}])

    @rule(name=st.none() | names, steps=st.integers(1, 3))
    def follow(self, name, steps):
        for _ in range(steps):
            found = self.world.json("next", *filter(None, [name]))
            if found["argv"]:
                fixed = {"--pointer": "p", "--file": self.world.put("verdict.json", verdict())}
                given = [f"{flag}={fixed.get(flag) or self.inputs[found['scope'], flag]}" for flag in found["needs"]]
                assert self.noting(found["scope"], self.world.run(*found["argv"], *given, "--json")).code == 0, found

    @invariant()
    def no_open_scope_is_stranded(self):
        for each in self.world.json("scope:list", "--folder=proposed", "--folder=pending", "--folder=active"):
            found = self.world.json("next", each["name"])
            assert found["argv"] or (found["action"] == "wait" and found["reason"]), found

    def teardown(self):
        if hasattr(self, "scratch"):
            shutil.rmtree(self.scratch)


TestNavigation = Navigation.TestCase
TestNavigation.settings = settings(max_examples=settings().max_examples // 8, stateful_step_count=20)


def test_someone_without_a_name_is_told_of_their_running_work(world):
    running = world.create("A", then=["promote", "activate"])
    world.create("B", then=["promote"])
    assert f"xledger next {running}" in world.json("next")["reason"]
