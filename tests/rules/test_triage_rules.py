"""Deciding on issues, and ending the scopes of closed ones, with no storage."""

import pytest

from tests.support.given import given, refusal
from xledger.ledger import triage
from xledger.ledger.formats.issues import Ref
from xledger.ledger.scope import closeout
from xledger.ledger.scope.closeout import Origin

ISSUE = Ref("octo/app", 1)


def after(*decisions):
    return given(*(triage.Decided(ISSUE.repo, each) for each in decisions), name=triage.stream_of(ISSUE)).state


@pytest.mark.parametrize(
    ("decisions", "at_first", "when_reconsidered"),
    [([], True, True), (["defer"], False, True), (["reject"], False, False), (["accept", "reset"], True, True)],
)
def test_a_bulk_decision_never_replaces_a_final_one(decisions, at_first, when_reconsidered):
    state = after(*decisions)
    assert triage.awaits_decision(state, reconsider=False) == at_first
    assert triage.awaits_decision(state, reconsider=True) == when_reconsidered


def test_a_duplicate_names_another_issue():
    triage.require_other_issue(ISSUE, 2)
    assert [refusal(triage.require_other_issue, ISSUE, each).code for each in (None, 1)] == ["bad-usage"] * 2


def test_only_unwanted_work_is_cancelled():
    endings = [triage.ending_for(each) for each in ("not_planned", "duplicate", "completed", "")]
    assert endings == ["cancel", "cancel", "complete", "complete"]


@pytest.mark.parametrize(
    ("other", "ends"), [("closed", True), ("merged", True), ("open", False), ("unresolved", False)]
)
def test_a_scope_ends_only_if_none_of_its_origins_could_be_open(other, ends):
    origins = [Origin("a", ISSUE, "closed"), Origin("a", ISSUE._replace(number=2), other)]
    assert [each.scope for each in closeout.closed_scopes(origins)] == (["a"] if ends else [])
