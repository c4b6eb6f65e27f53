"""Several requests against the grants, and the variable that stands in for one, with no storage."""

from datetime import UTC, datetime

from tests.support.given import given, refusal
from xledger.ledger.authority import gate, grants, terms
from xledger.ledger.authority.gate import Request
from xledger.ledger.authority.terms import Terms

NOW = datetime(2026, 7, 1, 12, tzinfo=UTC)
BYPASS = "DEFT_ALLOW_FINISH_LOOP"


def grant(**asked):
    return given(terms.grant("g", Terms(**asked), NOW), name="grant/1/g").state


def answers(known, operations, uat=None, **options):
    found = gate.decide_all(known, uat, [Request(each) for each in operations], NOW, **options)
    return [(request.operation, decision.code) for request, decision in found]


def test_every_request_is_allowed_or_only_the_first_denial_is_given():
    known = [grant(operations=["push", "pr"], single_use=True)]
    assert answers(known, ["push", "pr"]) == [("push", "authz-allow"), ("pr", "authz-allow")]
    assert answers(known, ["push", "merge", "edit"]) == [("merge", "authz-grant-missing")]


def test_a_variable_stands_in_and_uses_no_grant():
    known = [grant(operations=["push"], single_use=True)]
    [(_, decision)] = gate.decide_all(known, None, [Request("push")], NOW, bypass=BYPASS)
    assert (decision.allowed, decision.grant) == (True, None)


def test_a_variable_does_not_stand_in_under_uat():
    uat = given(grants.UatStarted("july", None), name="uat/1/state").state
    assert answers([], ["push"], uat, bypass=BYPASS) == [("push", "authz-uat-deny")]


def test_a_variable_does_not_stand_in_where_grants_must_be_signed():
    assert answers([], ["push"], bypass=BYPASS, signatures_required=True) == [("push", "authz-grant-missing")]


def test_a_release_template_needs_a_target_and_covers_both_its_spellings():
    assert refusal(grant, template="release-cut").code == "bad-usage"
    assert grant(template="release-cut", target="v1.4.0")["scope"]["surfaces"] == ["1.4.0", "v1.4.0"]
