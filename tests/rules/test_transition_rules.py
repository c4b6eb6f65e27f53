from functools import partial

import pytest

from tests.support.given import NAME, adopted, authored, decide, given, refusal, then
from xledger.ledger.formats.paths import FOLDER_OF
from xledger.ledger.scope import events
from xledger.ledger.scope import transitions as rules

ACTIVE = ("running", "blocked")
ALLOWED = {
    "promote": dict.fromkeys(("draft", "proposed"), "pending"),
    "activate": dict.fromkeys(("approved", "pending"), "running"),
    "complete": dict.fromkeys((*ACTIVE, "failed"), "completed") | {"completed": None},
    "fail": dict.fromkeys(ACTIVE, "failed"),
    "cancel": dict.fromkeys(FOLDER_OF, "cancelled") | {"cancelled": None},
    "restore": {"cancelled": "proposed"},
    "block": {"running": "blocked", "blocked": None},
    "unblock": {"blocked": "running", "running": None},
    "demote": dict.fromkeys(("approved", "pending"), "proposed"),
}


@pytest.mark.parametrize("status", FOLDER_OF)
@pytest.mark.parametrize("verb", ALLOWED)
def test_the_transition_table(verb, status):
    stream, rule = given(adopted(status)), partial(decide, verb)
    if status not in ALLOWED[verb]:
        assert refusal(rule, stream.state).code == "wrong-folder"
    elif (target := ALLOWED[verb][status]) is None:
        assert rule(stream.state) == []
    else:
        scope = then(stream, rule(stream.state))
        assert (scope.status, scope.brief.status, scope.folder) == (target, target, FOLDER_OF[target])
        assert scope.brief.plan["updated"] == scope.brief.envelopes[0]["updated"] == "2026-07-01T12:00:00Z"


def test_a_refusal_lists_the_commands_that_lead_there():
    error = refusal(decide, "complete", given(adopted("proposed")).state)
    assert error.fix == f"xledger scope:promote {NAME}\nxledger scope:activate {NAME}"


def test_a_refusal_never_advises_cancelling_finished_work():
    assert refusal(decide, "promote", given(adopted("completed")).state).fix == f"xledger scope:show {NAME}"


def test_a_second_activation_is_told_who_has_the_scope():
    scope = given(adopted("pending"), events.Activated(None, "/work/a")).state
    assert "ann has it in /work/a" in refusal(decide, "activate", scope).message


@pytest.mark.parametrize(("count", "adding", "cap"), [(20, 1, 20), (0, 1, 0), (18, 3, 20)])
def test_the_cap_refuses_unless_forced(count, adding, cap):
    assert refusal(rules.require_wip_room, count, adding, cap).code == "wip-cap"
    assert rules.wip_override(count, adding, cap) == {"cap": cap, "count": count}


@pytest.mark.parametrize(("count", "adding"), [(19, 1), (18, 2), (30, 0)])
def test_force_is_recorded_only_where_it_was_needed(count, adding):
    assert rules.wip_override(count, adding, 20) is None


def test_extra_large_effort_at_any_depth_blocks_activation():
    items = [{"title": "a", "subItems": [{"title": "b", "effort": "XL"}]}]
    error = refusal(decide, "activate", given(adopted("pending", items=items)).state)
    assert (error.code, "1.1" in error.message) == ("effort-xl", True)


def test_invalid_acceptance_blocks_activation_only_beside_a_test_narrative():
    described = given(adopted("pending", narratives={"Acceptance Criteria": "x"}, acceptance="yes"))
    assert refusal(decide, "activate", described.state).code == "acceptance-invalid"
    plain = given(adopted("pending", narratives={"Acceptance": "x"}, acceptance="yes"))
    assert decide("activate", plain.state) == [events.Activated()]


def test_only_promotion_and_activation_mind_the_name():
    assert refusal(decide, "promote", given(adopted(), name="Notes").state).code == "bad-name"
    assert decide("cancel", given(adopted(), name="Notes").state) == [events.Cancelled()]


@pytest.mark.parametrize(
    ("plan", "clauses"),
    [
        ({"narratives": {"Test": "- [ ] one\n2. two"}, "items": ["item"]}, ["one", "two"]),
        ({"narratives": {"Overview": "- no\n## Acceptance criteria\n- yes\n## Notes\n- no"}}, ["yes"]),
        ({"narratives": {"Overview": "test: it runs\n```\ntest: quoted\n```"}}, ["it runs"]),
        ({"items": [{"title": "item", "narrative": {"Acceptance": "Given a, then b"}}]}, ["Given a, then b"]),
        ({"items": ["same", "same"], "acceptance": {"commands": [], "none_stated": True}}, ["same"]),
        ({"narratives": {"Overview": "* listed"}}, ["listed"]),
    ],
)
def test_promotion_derives_clauses(plan, clauses):
    stream = given(adopted(**plan))
    acceptance = then(stream, rules.promote(stream.state)).brief.plan["acceptance"]
    assert [(clause["id"], clause["text"]) for clause in acceptance["clauses"]] == list(enumerate(clauses, 1))
    assert (acceptance["commands"], acceptance["none_stated"]) == ([], True)


def test_stated_commands_and_clauses_are_kept():
    stream = given(adopted(items=["a"], acceptance={"commands": ["make"], "source_rung": "stated"}))
    acceptance = then(stream, rules.promote(stream.state)).brief.plan["acceptance"]
    assert (acceptance["commands"], acceptance["source_rung"], len(acceptance["clauses"])) == (["make"], "stated", 1)
    assert rules.activate(stream.state) == [events.Activated()]


@pytest.mark.parametrize(("verb", "status"), [("fail", "failed"), ("cancel", "cancelled")])
def test_closing_sweeps_only_open_items(verb, status):
    items = [{"title": "a", "status": "blocked", "items": [{"title": "b", "status": "running"}]}]
    stream = given(adopted("running", items=items))
    brief = then(stream, getattr(rules, verb)(stream.state)).brief
    assert [item.status for item in brief.items()] == ["blocked", status]
    assert brief.metadata == {"lifecycleWrite": {"action": verb, "writtenAt": "2026-07-01T12:00:00Z"}}


@pytest.mark.parametrize(
    "history",
    [
        [adopted("running", items=["a"]), events.Failed()],
        [adopted("failed", items=[{"title": "a", "status": "failed"}])],
        [adopted("running", items=["a"]), authored(events.Moved, "completed", items=["a"])],
        [authored(events.Found, "completed", items=["a"])],
        [adopted("running", items=["a"]), events.Cancelled(), events.Restored(), events.Promoted(), events.Activated()],
    ],
    ids=["failed", "adopted as failed", "moved by hand", "added by hand", "cancelled and restored"],
)
def test_no_detour_leads_round_the_gate(history):
    assert refusal(decide, "complete", given(*history).state).code == "evidence-missing"


def test_an_item_that_failed_before_its_scope_did_stays_closed():
    stream = given(adopted("running", items=[{"title": "a", "status": "failed"}]), events.Failed())
    assert then(stream, decide("complete", stream.state)).brief.items()[0].status == "failed"


def test_a_payload_cannot_be_changed():
    payload = events.Blocked("why")
    with pytest.raises(AttributeError):
        payload.reason = "another"
    with pytest.raises(AttributeError):
        del payload.reason
    assert payload == events.Blocked("why")
