"""Every action against every gate, through every way in.

Each gate gets a project in which it alone is shut, with a scope for each way in. What must be refused is written out
here, and not read from the product's table, so that a row which loses a gate fails.
"""

import json
from typing import NamedTuple

import pytest

import xledger
from tests.support.given import authored
from tests.support.world import evidence, verdict
from xledger.commands.adapters.caller import caller_at
from xledger.commands.catalog import VERBS
from xledger.commands.cli.main import verb_named
from xledger.commands.mcp.tools import TOOLS
from xledger.commands.work.write import write, write_local
from xledger.ledger.gates import Gate
from xledger.ledger.lifecycle import GATES, WORK
from xledger.ledger.review import events as reviews
from xledger.ledger.scope import events, undo
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.evidence import waive

CODES = {
    "person": "person-required",
    "lease": "lease-held",
    "token": "writer-token",
    "addressee": "token-not-yours",
    "wip-cap": "wip-cap",
    "name": "bad-name",
    "plan": "effort-xl",
    "dependencies": "dependency-unmet",
    "milestone": "not-authorized",
    "memory": "memory-stale",
    "running": "blocked",
    "not-requeued": "requeued",
    "invariants": "invariant-uncovered",
    "not-ended": "terminal-decision",
    "breaker": "decision-needed",
    "ready": "not-ready",
    "evidence": "evidence-missing",
    "review": "review-missing",
    "acceptance": "acceptance-stale",
    "criteria": "no-criteria",
    "not-weakened": "criteria-weakened",
    "independent": "self-review",
}
POLICIES = {
    "wip-cap": {"wipCap": 0},
    "milestone": {"requireMilestoneAuthorization": True},
    "memory": {"requireProjectMemory": True},
    "invariants": {"projectInvariants": ["no-pii"]},
    "breaker": {"remediationBreaker": True},
    "review": {"requireReview": True},
    "criteria": {"requireCriteria": True},
    "not-weakened": {"requirePersonToWeakenCriteria": True},
    "independent": {"requireIndependentReview": True},
}
PLANS = {
    "plan": {"items": [{"title": "It works", "status": "pending", "effort": "XL", **evidence()}]},
    "dependencies": {"metadata": {"dependencies": ["nothing"]}},
    "milestone": {"planRef": "proposed/2026-01-01-milestone.xbrief.json"},
    "evidence": {"items": ["It works"]},
    "criteria": {"items": [{"title": "It works", "status": "cancelled"}]},
    "not-weakened": {"acceptance": {"commands": ["make"]}},
    "acceptance": {"acceptance": {"commands": ["make"]}},
}

PROMOTE = "name not-ended wip-cap"
ACTIVATE = "name plan not-ended addressee dependencies milestone ready"
COMPLETE = "criteria not-weakened evidence addressee not-ended breaker ready review acceptance independent"
START = "running invariants dependencies not-ended breaker ready"

UNDO = object()
"""In a history: undo the event before it."""
WAIVER = object()
"""In a history: waive the first criterion."""


class Way(NamedTuple):
    run: object
    status: str
    refused_by: str
    history: tuple = ()


def verb(name, *flags):
    def run(world, scope):
        result = world.run(name, scope, *flags, "--json")
        return result.json["error"]["code"] if result.code else None

    return run


def batch(world, scope):
    answer = world.run("scope:promote", "--batch", scope, "--json").json
    refusals = [answer] if "error" in answer else answer["skipped"]
    return refusals[0]["error"]["code"] if refusals else None


def code_of(call):
    try:
        call()
    except xledger.LedgerError as error:
        return error.code
    return None


def tool(name, **inputs):
    return lambda world, scope: code_of(
        lambda: TOOLS[name](scope=scope, **inputs).run(caller_at(str(world.root), print))
    )


def method(name, *args, **options):
    def run(world, scope):
        with xledger.connect(world.root) as ledger:
            return code_of(lambda: getattr(ledger, name)(scope, *args, **options))

    return run


RECORD = {"item": "1", "kind": "test", "pointer": "p"}
WAYS = {
    "promote": Way(verb("scope:promote"), "proposed", f"lease {PROMOTE}"),
    "promote --force": Way(verb("scope:promote", "--force"), "proposed", "lease name not-ended"),
    "promote --batch": Way(batch, "proposed", f"lease {PROMOTE}"),
    "activate": Way(verb("scope:activate"), "pending", f"lease token {ACTIVATE}"),
    "next --claim": Way(verb("next", "--claim"), "pending", f"token {ACTIVATE}"),
    "complete": Way(verb("scope:complete"), "running", f"lease token {COMPLETE}"),
    "fail": Way(verb("scope:fail"), "running", "lease token addressee"),
    "block": Way(verb("scope:block"), "running", "lease token"),
    "unblock": Way(verb("scope:unblock"), "blocked", "lease token"),
    "cancel": Way(verb("scope:cancel"), "running", "lease"),
    "restore": Way(verb("scope:restore"), "cancelled", "lease"),
    "demote": Way(verb("scope:demote"), "pending", "lease"),
    "depend": Way(verb("scope:depend", "milestone"), "running", "lease"),
    "handoff": Way(verb("scope:handoff"), "running", "lease token"),
    "handoff --force": Way(verb("scope:handoff", "--force"), "running", "person"),
    "evidence": Way(
        verb("evidence:record", "--item=1", "--kind=test", "--pointer=p"), "running", "lease token not-requeued"
    ),
    "run": Way(verb("evidence:run", "--item=1", "--command=true"), "running", "lease token not-requeued"),
    "waive": Way(verb("evidence:waive", "--item=1", "--disposition=waived", "--reason=r"), "running", "person"),
    "verify:ac": Way(verb("verify:ac", "--capture-only"), "running", "lease token not-requeued"),
    "readiness": Way(verb("readiness:record", '--report={"verdict": "READY"}'), "running", "lease token"),
    "build": Way(verb("build:record", '--report={"surfaces": {}}'), "running", "lease token not-ended breaker ready"),
    "review": Way(
        verb("review:record", f"--report={json.dumps(verdict())}"), "running", "not-ended breaker independent"
    ),
    "preflight": Way(verb("xbrief:preflight"), "running", START),
    "story-ready": Way(verb("verify:story-ready", "--allow-dirty"), "running", START),
    # A scope outside pending/ and active/ has no handoff, so the token and the addressee cannot stop it.
    "undo to pending": Way(verb("scope:undo"), "pending", f"lease {PROMOTE}", (events.Demoted(),)),
    "undo --force": Way(verb("scope:undo", "--force"), "pending", "lease name not-ended", (events.Demoted(),)),
    "undo from failed to running": Way(
        verb("scope:undo"),
        "running",
        "lease wip-cap name plan not-ended dependencies milestone ready",
        (events.Failed(),),
    ),
    "undo from pending to running": Way(
        verb("scope:undo"), "pending", f"lease token {ACTIVATE}", (events.Activated(), UNDO)
    ),
    "undo from running to pending": Way(verb("scope:undo"), "pending", "lease token", (events.Activated(),)),
    "undo to completed": Way(verb("scope:undo"), "running", f"lease token {COMPLETE}", (events.Completed(), UNDO)),
    "undo to proposed": Way(verb("scope:undo"), "proposed", "lease token", (events.Promoted(),)),
    "undo a waiver": Way(verb("scope:undo"), "running", "lease token", (WAIVER,)),
    "undo back to a waiver": Way(verb("scope:undo"), "running", "lease token person", (WAIVER, UNDO)),
    "tool promote": Way(tool("scope_promote"), "proposed", f"lease {PROMOTE}"),
    "tool activate": Way(tool("scope_activate"), "pending", f"lease token {ACTIVATE}"),
    "tool claim": Way(tool("next", claim=True), "pending", f"token {ACTIVATE}"),
    "tool block": Way(tool("scope_block"), "running", "lease token"),
    "tool unblock": Way(tool("scope_unblock"), "blocked", "lease token"),
    "tool evidence": Way(tool("evidence_record", **RECORD), "running", "lease token not-requeued"),
    "tool verify": Way(tool("verify_ac", capture_only=True), "running", "lease token not-requeued"),
    "tool review": Way(tool("review_record", report=verdict()), "running", "not-ended breaker independent"),
    "tool complete": Way(tool("scope_complete"), "running", f"lease token {COMPLETE}"),
    "api promote": Way(method("promote"), "proposed", f"lease {PROMOTE}"),
    "api activate": Way(method("activate"), "pending", f"lease token {ACTIVATE}"),
    "api claim": Way(method("next", claim=True), "pending", f"token {ACTIVATE}"),
    "api evidence": Way(method("record_evidence", **RECORD), "running", "lease token not-requeued"),
    "api complete": Way(method("complete"), "running", f"lease token {COMPLETE}"),
}


def add_scope(work, name, way, gate):
    """The history is written past every gate, since the gate under test would refuse some of it."""
    status = "blocked" if (gate, way.status) == ("running", "running") and not way.history else way.status
    plan = {"items": [{"title": "It works", "status": "pending", **evidence()}]} | PLANS.get(gate, {})
    recorded = work.briefs.apply(name, [authored(events.Adopted, status, **plan)])
    if gate == "not-weakened":
        work.briefs.apply(name, [authored(events.Edited, status, **plan | {"acceptance": {"commands": ["true"]}})])
    for step in way.history:
        if step is UNDO:
            payloads = undo.undo(work.stream(name), recorded[-1], work.author.at)
        else:
            payloads = waive(work.briefs.load(name), "1", "waived", "Not needed") if step is WAIVER else [step]
        recorded = work.briefs.apply(name, payloads)
    if gate == "not-requeued" and gate in way.refused_by:
        work.briefs.apply(name, [events.Requeued("Later")])
    scope = work.briefs.load(name)
    verdicts = {
        "not-ended": [reviews.Decided(reviews.STOP, None, "")],
        "breaker": [reviews.ReviewRecorded(outcome="failed", blocking=1)] * 2,
        "ready": [reviews.ReadinessRecorded("NOT-READY", ["a gap"], [], meaning(scope.brief))],
        "acceptance": [reviews.AcceptanceRan(results=(("make", 1),))],
    }
    work.record(reviews.stream_of(name), verdicts.get(gate, []))
    return scope


def shut(world, gate):
    """Returns the name of each way's scope."""
    world.set_policy(**{"wipCap": 1000} | POLICIES.get(gate, {}))
    world.add("milestone")
    world.ok("ledger:record")
    pattern = "Way_{}" if gate == "name" else "2026-01-01-way-{}"
    with write(caller_at(str(world.root), print), "ledger:record") as work:
        scopes = {label: add_scope(work, pattern.format(n), WAYS[label], gate) for n, label in enumerate(WAYS)}
    for scope in scopes.values():
        if gate in ("token", "addressee") and scope.folder in ("pending", "active"):
            token = world.json("scope:handoff", scope.name, "--to=bob")["claim_token"]
            if gate == "token":
                world.ok("scope:claim", scope.name, "--claim-token", token, "--actor=bob")
    if gate == "lease":
        world.ok("session:start", "--session-id=bob")
    return {label: scope.name for label, scope in scopes.items()}


@pytest.mark.parametrize("gate", list(Gate), ids=str)
def test_every_action_against_every_gate(world, request, gate):
    if gate != "person":
        request.getfixturevalue("person")
    names = shut(world, gate)
    got = {label: way.run(world, names[label]) for label, way in WAYS.items()}
    expected = {label: CODES[gate] if gate in way.refused_by.split() else None for label, way in WAYS.items()}
    if gate == "independent":  # which also makes a completion need a review
        expected |= {label: "review-missing" for label in expected if "complete" in label}
    assert got == expected


@pytest.mark.parametrize("gate", [each for each in Gate if each != "person"], ids=str)
def test_next_offers_a_transition_only_if_its_verb_would_pass(world, gate):
    names = shut(world, gate)
    for label in ("promote", "activate", "complete"):
        advice = world.json("next", names[label])
        is_offered = advice["action"] == f"scope:{label}" and not advice["needs"]
        # These two are preferences of `next`: blocked work waits, and so does work that could not start.
        is_put_off = (gate, label) in (("running", "complete"), ("dependencies", "promote"))
        is_handed_off = gate == "addressee" and label != "promote"
        assert is_offered == (gate not in WAYS[label].refused_by.split() and not (is_put_off or is_handed_off)), advice


NEED_A_PERSON = """
    authz:grant authz:revoke authz:uat-start authz:uat-suspend ledger:redact ledger:acknowledge evidence:waive
    project-memory:approve
"""
NEED_NO_LEASE = """
    authz: escalation: policy: occupancy: session: hooks: plan-sequence: freshness: lifecycle:event update
    init ledger:record ledger:rebuild ledger:import ledger:sync ledger:redact cache:invalidate verify:session-ritual
    roadmap:render project:render spec:render prd:render backlog:render decision:journal roadmap:progress xbrief:create
    evidence:waive remediation:decide milestone:authorize xbrief:preflight verify:story-ready
    verify:pr-closeout-attestable review:record ledger:acknowledge scope:comment scope:requeue
    pr: review-monitor: directive:finish-loop scm:sync-default swarm:pre-dispatch swarm:run subagent:steer
    verify:judgment-gates project-memory:approve triage:scope triage:subscribe triage:unsubscribe
"""


@pytest.mark.parametrize("gate", ["person", "lease"])
def test_every_verb_that_writes_against_the_gates_on_the_caller(world, gate):
    """`test_examples.py` shows that each verb does open its own row."""
    if gate == "lease":
        world.ok("session:start", "--session-id=bob")
    caller = caller_at(str(world.root), print)._replace(is_person=gate != "person")

    def attempt(action):
        with write_local(caller, action, dry_run=True):
            pass

    verbs = [each for each in VERBS if each in GATES]
    refused = {each for each in verbs if code_of(lambda each=each: attempt(each)) == CODES[gate]}
    exempt = tuple(NEED_NO_LEASE.split())
    assert refused == ({*NEED_A_PERSON.split()} if gate == "person" else {v for v in verbs if not v.startswith(exempt)})


def test_the_table_and_the_verbs_flags_agree():
    assert {action.partition(" ")[0] for action in GATES} - {*VERBS} == {WORK}
    for name in VERBS:
        flags = {flag for param in verb_named(name).params for flag in param.opts}
        gates = {gate for action, row in GATES.items() if action.partition(" ")[0] == name for gate in row}
        assert name in GATES or "--offline" not in flags or name in ("next", "mcp", "serve"), name
        # The first reads the variable, 0.1.0 gave the second the flag, and with the token a requeue is no steal.
        if name not in ("next", "review:record", "scope:requeue"):
            assert ("--writer-token" in flags) == (Gate.TOKEN in gates), name
        assert "--confirm" in flags or Gate.PERSON not in gates, name


def test_a_stranger_with_a_session_id_does_not_record_the_gated_ritual(world):
    world.ok("session:start", "--session-id=bob")
    assert world.refused("verify:session-ritual", "--tier=gated", "--session-id=eve")["code"] == "lease-held"
    world.ok("verify:session-ritual", "--tier=gated")
