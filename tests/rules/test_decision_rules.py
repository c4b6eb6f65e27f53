"""Naming, repeating and superseding decisions."""

import pytest

from xledger.ledger import decision
from xledger.ledger.errors import Refusal

RECORD = {"id": "store", "decision": "Use SQLite", "timestamp": "2026-07-01T10:00:00Z"}


def on_record(name, superseded_by=None):
    return RECORD | {"name": name, "path": f"xbrief/decisions/{name}.decision.json", "supersededBy": superseded_by}


def test_an_id_means_the_decision_that_is_still_in_force():
    old, new = on_record("old", superseded_by="new"), on_record("new")
    assert decision.find([old, new], "store") is new
    assert decision.find([old, new], old["path"]) is old


def test_an_id_that_two_decisions_in_force_share_is_refused():
    with pytest.raises(Refusal, match="Several decisions"):
        decision.find([on_record("one"), on_record("two")], "store")


def test_only_a_decision_in_force_makes_a_later_one_a_duplicate():
    later = RECORD | {"timestamp": "2026-08-01T10:00:00Z"}
    assert decision.duplicate_of([on_record("one")], later) == on_record("one")
    assert decision.duplicate_of([on_record("one", superseded_by="two")], later) is None


def test_superseding_twice_is_refused_and_names_the_successor():
    with pytest.raises(Refusal) as refused:
        decision.require_in_force([on_record("one"), on_record("two", superseded_by="three")])
    assert (refused.value.code, refused.value.fix) == ("superseded", "Pass --supersedes three")


def test_a_new_record_does_not_take_the_name_of_one_on_record():
    path = next(decision.possible_paths("xbrief", [on_record("2026-07-01-store")], RECORD))
    assert path == "xbrief/decisions/2026-07-01-store-2.decision.json"
