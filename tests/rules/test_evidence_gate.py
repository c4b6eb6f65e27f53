import pytest

from tests.support.given import NAME, adopted, authored, decide, given, refusal, then
from tests.support.world import evidence
from xledger.ledger.formats.xbrief import Item
from xledger.ledger.scope import events, evidence_gate
from xledger.ledger.scope import evidence as rules
from xledger.ledger.scope.transitions import complete


def item(title="It works", **fields):
    return {"title": title, "status": "pending", **fields}


def waiver(**changes):
    person = {"kind": "operator-cli", "actor": "ann"}
    record = {"disposition": "waived", "reason": "r", "recorded_at": "t", "provenance": person}
    return {"x-directive/disposition": record | changes}


def outcomes(scope):
    return [finding.outcome for finding in evidence_gate.judgements(scope)]


def edited(stream, change):
    brief = stream.state.brief.draft()
    change(brief.plan["items"])
    return then(stream, [events.Edited(brief.text, "xbrief", "xbrief", "running")])


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({}, "missing"),
        ({"status": "who knows"}, "missing"),
        ({"status": "blocked"}, "already_terminal"),
        ({"x-directive/evidence": None, "evidence": evidence()["x-directive/evidence"]}, "missing"),
        (evidence(" Review "), "evidence"),
        (evidence("hunch"), "invalid"),
        (evidence(pointer=" "), "invalid"),
        ({"x-directive/evidence": "trust me"}, "invalid"),
        (evidence() | waiver(), "invalid"),
        (waiver(), "disposition"),
        (waiver(disposition="skipped"), "invalid"),
        (waiver(reason=""), "invalid"),
        (waiver(provenance="operator-cli"), "invalid"),
        (waiver(provenance={"kind": "operator-cli", "actor": "Agent:7"}), "invalid"),
        (waiver(provenance={"kind": "self-asserted", "actor": "ann"}), "invalid"),
        ({"title": "Smoke passes"} | evidence("test"), "invalid"),
        ({"title": "Smoke passes"} | evidence("smoke"), "evidence"),
        ({"title": "Deploy, then UAT"} | evidence("deploy"), "invalid"),
        ({"title": "Deploy, then UAT"} | waiver(), "disposition"),
    ],
)
def test_typed_records(fields, outcome):
    assert outcomes(given(adopted("running", items=[item(**fields)])).state) == [outcome]


@pytest.mark.parametrize(
    ("fields", "axes"),
    [
        ({"title": "It is deployed."}, ["deploy"]),
        ({"title": "Edit deploy.yml, ci/smoke and smoke-test.ts; evaluate"}, []),
        ({"title": "smoke/UAT"}, ["smoke", "uat"]),
        ({"narrative": {"Acceptance": "User acceptance"}}, ["uat"]),
        ({"narrative": {"Background": "smoke"}}, []),
        ({"id": "observed-behavior"}, ["observed_behavior"]),
        ({"title": "smoke", "requires": "Observed-Behavior"}, ["observed_behavior"]),
        ({"title": "smoke", "x-directive/requires": "merge"}, []),
        ({"title": "smoke", "x-directive/requires": "test"}, ["smoke"]),
    ],
)
def test_strict_axes(fields, axes):
    assert evidence_gate.axes(Item("1", fields)) == axes


def test_a_refusal_lists_every_unmet_criterion_with_its_command():
    nested = item("b", items=[item("Smoke it")], subItems=[item("c", id="c; rm", **evidence("nope"))])
    error = refusal(decide, "complete", given(adopted("running", items=[item(**evidence()), nested])).state)
    assert error.fix.splitlines() == [
        f"xledger evidence:run {NAME} --item 2 -- COMMAND",
        f"Or only state it: xledger evidence:record {NAME} --item 2 --kind test --pointer POINTER",
        f"xledger evidence:run {NAME} --item 'c; rm' -- COMMAND",
        f"Or only state it: xledger evidence:record {NAME} --item 'c; rm' --kind test --pointer POINTER",
        f"xledger evidence:record {NAME} --item 2.2 --kind smoke --pointer POINTER",
    ]


def test_completion_closes_the_items():
    stream = given(adopted("running", items=[item(**evidence()), item(status="complete"), item(status="draft")]))
    brief = then(stream, complete(stream.state, default_bucket="debt")).brief
    assert [each.status for each in brief.items()] == ["completed", "completed", "draft"]
    assert (brief.metadata["completedAt"], brief.metadata["capacityBucket"]) == ("2026-07-01T12:00:00Z", "debt")


@pytest.mark.parametrize("identity", [{}, {"id": "a"}])
@pytest.mark.parametrize("typed", [False, True])
def test_rewording_makes_evidence_stale(identity, typed):
    stream = given(adopted("running", items=[item(**identity, **(evidence() if typed else {}))]))
    if not typed:
        then(stream, rules.record(stream.state, "1", "test", "p"))
    assert outcomes(edited(stream, lambda items: items[0].update(title="It flies"))) == ["stale"]
    assert outcomes(edited(stream, lambda items: items[0].update(effort="S"))) == ["stale"]
    assert outcomes(edited(stream, lambda items: items[0].update(title=" It  works"))) == ["evidence"]
    edited(stream, lambda items: items[0].update(title="It swims"))
    assert outcomes(then(stream, rules.record(stream.state, "1", "test", "p"))) == ["evidence"]


def test_evidence_follows_its_criterion_and_not_its_position():
    stream = given(adopted("running", items=[item("a"), item("b")]))
    then(stream, rules.record(stream.state, "2", "test", "p"))
    assert outcomes(edited(stream, lambda items: items.reverse())) == ["evidence", "missing"]


def test_swapping_titles_makes_both_stale():
    stream = given(adopted("running", items=[item("a", **evidence(pointer="a")), item("b", **evidence(pointer="b"))]))
    swapped = edited(stream, lambda items: (items[0].update(title="b"), items[1].update(title="a")))
    assert outcomes(swapped) == ["stale", "stale"]


def test_one_record_may_be_typed_onto_several_criteria():
    stream = given(adopted("running", items=[item("a", **evidence()), item("b")]))
    assert outcomes(edited(stream, lambda items: items[1].update(evidence()))) == ["evidence", "evidence"]


def test_reporting_a_result_is_not_rewording():
    stream = given(adopted("running", items=[item(**evidence())]))
    assert outcomes(edited(stream, lambda items: items[0].update(narrative={"Result": "ok"}))) == ["evidence"]


def test_criteria_with_the_same_words_each_need_their_own_evidence():
    stream = given(adopted("running", items=[item(), item()]))
    then(stream, rules.record(stream.state, "2", "test", "p"))
    assert outcomes(edited(stream, lambda items: items.append(item("c")))) == ["missing", "evidence", "missing"]


def test_an_editors_old_buffer_does_not_drop_recorded_evidence():
    stream = given(adopted("running", items=[item()]))
    then(stream, rules.record(stream.state, "1", "test", "p"))
    scope = then(stream, [authored(events.Edited, "running", title="New", items=[item("first"), item()])])
    assert (scope.brief.title, outcomes(scope)) == ("New", ["missing", "evidence"])


def test_a_waiver_and_evidence_replace_each_other():
    stream = given(adopted("running", items=[item(**evidence())]))
    assert outcomes(then(stream, rules.waive(stream.state, "1", "deferred", "later"))) == ["disposition"]
    assert outcomes(then(stream, rules.record(stream.state, "1", "test", "p"))) == ["evidence"]
    assert rules.record(stream.state, "1", "test", "p") == []


def test_naming_an_item():
    scope = given(adopted(items=[item("a", id="2"), item("b"), item(id="x"), item(id="x")])).state
    assert [rules.find(scope, name).item.title for name in ("2", "@2", "1")] == ["a", "b", "a"]
    assert refusal(rules.find, scope, "x").code == "item-ambiguous"
    assert "2, @2, 3, 4" in refusal(rules.find, scope, "9").message
