"""Branches of one stream, as clones and old copies make them."""

from itertools import permutations

import pytest

from tests.support.given import NAME, adopted, author, authored, given
from xledger.ledger.formats.three_way import Merge
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import events
from xledger.ledger.scope.conflicts import resolve
from xledger.ledger.scope.merge import merge_briefs
from xledger.ledger.store.event import Payload, decode, payload
from xledger.ledger.store.kinds import fold


def branches(root, *sides):
    stream = given(root)
    start = stream.heads
    for number, side in enumerate(sides):
        heads = start
        for each in side:
            heads = (stream.add(each, author(f"clone{number}"), heads).id,)
    return stream


def edit(**plan):
    return authored(events.Edited, "running", **plan)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged", "conflicts"),
    [
        ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 1}, {"a": 2}, []),
        ({"a": 1}, {"a": 2}, {"a": 3}, {"a": 2}, ["a"]),
        ({"a": 1}, {}, {"a": 3}, {}, ["a"]),
        ({}, {"m": {"a": 1}}, {"m": {"b": 1}}, {"m": {"a": 1, "b": 1}}, []),
        (["a"], ["a", "b"], ["c", "a"], ["a", "b", "c"], []),
        (["a", "b"], ["a", "b", "c"], ["b", "a"], ["b", "a", "c"], []),
        (["a", "b"], ["b"], ["a", "b", "c"], ["b", "c"], []),
        ([{"title": "a"}], [{"title": "b"}], [{"title": "a", "x": 1}], [{"title": "b", "x": 1}], []),
        ([{"title": "a"}], [{"title": "b"}], [{"title": "c"}], [{"title": "b"}], ["[a].title"]),
    ],
)
def test_fields_merge(base, ours, theirs, merged, conflicts):
    result = Merge(base, ours, theirs, lambda path: False)
    assert (result.value, result.conflicts) == (merged, conflicts)


@pytest.mark.parametrize(
    ("start", "ours", "theirs", "status", "conflicts"),
    [
        ("proposed", [events.Promoted()], [events.Promoted()], "pending", []),
        ("proposed", [events.Promoted()], [events.Promoted(), events.Activated()], "running", []),
        ("pending", [events.Demoted()], [events.Activated()], "running", []),
        ("running", [events.Blocked()], [events.Completed()], "completed", []),
        ("running", [events.Completed()], [edit(title="New")], "completed", []),
        ("running", [events.Completed()], [events.Cancelled()], None, ["status"]),
        ("running", [events.Completed()], [events.Failed()], None, ["status"]),
        ("pending", [events.Activated()], [events.Activated()], "running", ["holder"]),
        ("running", [edit(title="One")], [edit(title="Two")], "running", ["plan.title"]),
    ],
)
def test_concurrent_events(start, ours, theirs, status, conflicts):
    scope = branches(adopted(start), ours, theirs).state
    assert [conflict.field for conflict in scope.conflicts] == conflicts
    assert scope.brief.status == scope.status == (status or scope.status)


def test_the_order_of_arrival_does_not_matter():
    stream = branches(
        adopted("running"), [edit(items=["a"]), events.Completed()], [edit(items=["b"])], [edit(tags=["c"])]
    )
    texts = {fold(NAME, order).state.brief.text for order in permutations(stream)}
    assert texts == {stream.state.brief.text}
    assert {item.title for item in stream.state.brief.items()} == {"a", "b"}


def test_work_on_a_losing_twin_carries_over():
    stream = given(adopted("proposed"), authored(events.Edited, tags=["kept"]))
    stream.add(adopted("running", title="Further along"), author(), ())
    scope = stream.state
    assert (scope.status, scope.brief.title, scope.brief.plan["tags"]) == ("running", "Further along", ["kept"])


def test_a_later_edit_needs_no_earlier_payload():
    stream = given(adopted("pending", title="secret"), events.Activated(), edit(title="Clean"), events.Blocked())
    blanked = [event._replace(data=None) if event.version == 1 else event for event in stream]
    assert fold(NAME, blanked).state.brief.text == stream.state.brief.text


def test_old_payloads_are_upcast_one_version_at_a_time():
    @payload
    class Third(Payload):
        SCHEMA = 3
        steps: list

        @classmethod
        def upcast(cls, schema, fields):
            return {"steps": [*fields["steps"], schema]}

    assert [decode(Third, schema, b'{"steps":[]}').steps for schema in (1, 2, 3)] == [[1, 2], [2], []]


@pytest.mark.parametrize("attempt", range(24))  # other authors give other ids, and so another order of merging
def test_a_title_that_is_chosen_stands_although_a_third_side_has_replaced_its_rival(attempt):
    stream = given(adopted("running"))
    start, who = stream.heads, author(f"clone{attempt}")
    chosen = stream.add(edit(title="Chosen"), who, start)
    rival = (stream.add(edit(title="Rival"), who, start).id,)
    stream.add(edit(title="Replacement"), who, rival)
    stream.add(events.Completed(), who, rival)
    assert resolve(stream, chosen.id)[NAME].scope.brief.title == "Chosen"


@pytest.mark.parametrize("mover_is_ours", [True, False])
def test_a_link_to_another_scope_is_not_lost_to_a_move_of_the_one_that_it_replaced(mover_is_ours):
    def linking(link):
        path = f"{link}.xbrief.json"
        return Brief(data={"plan": {"planRef": path, "references": [{"uri": path}]}})

    moved, replaced = linking("completed/old"), linking("proposed/new")
    sides = (moved, replaced) if mover_is_ours else (replaced, moved)
    merged, conflicts = merge_briefs(linking("pending/old"), *sides)
    assert (merged.data, conflicts) == (replaced.data, [])
