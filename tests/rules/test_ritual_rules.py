"""Which start a session needs, which steps run, and what interrupts a ritual. No storage is involved."""

from datetime import UTC, datetime, timedelta

import pytest

from xledger.ledger.lease.owners import host_owner
from xledger.ledger.ritual import rules
from xledger.ledger.ritual.events import Interrupted
from xledger.ledger.ritual.gate import Lapse

NOW = datetime(2026, 7, 1, 12, tzinfo=UTC)
LEASE = {"session_id": "ann", "claimed_at": "2026-07-01T12:00:00Z", "heartbeat_at": "2026-07-01T12:00:00Z"}
SETTLED = {"lease": LEASE, "session": "ann", "now": NOW, "lapse": None, "has_current_instructions": True}


@pytest.mark.parametrize(
    ("change", "tier"),
    [
        ({}, None),
        ({"lease": None}, "rearm"),
        ({"lease": LEASE | {"posture": "requirements"}}, "rearm"),
        ({"session": "bob"}, "rearm"),
        ({"now": NOW + timedelta(hours=1)}, "rearm"),
        ({"has_current_instructions": False}, "rearm"),
        ({"lapse": Lapse("it is old", "rearm")}, "rearm"),
        ({"lapse": Lapse("HEAD has moved", "cold")}, "cold"),
    ],
)
def test_a_session_gets_the_cheapest_start_that_lets_it_write(change, tier):
    assert rules.tier_needed(**SETTLED | change) == tier


def test_a_deferred_step_does_not_run_unless_it_checks_the_hooks():
    steps = {name: {"deferred_reason": "Later"} for name in ("agent_hooks", "doctor")}
    assert rules.gated_steps_due({"gated_steps": steps}) == ["agent_hooks", "cache_fresh"]


@pytest.mark.parametrize(
    ("ritual", "is_first_start", "events"),
    [
        (None, False, []),
        ({"session_id": "a"}, True, []),
        ({"session_id": "a"}, False, [Interrupted]),
        ({"session_id": "b"}, True, [Interrupted]),
        ({"session_id": "a", "rearm_needed": True}, False, []),
    ],
)
def test_a_ritual_is_interrupted_once_and_not_by_its_own_sessions_first_start(ritual, is_first_start, events):
    assert [
        type(each) for each in rules.interrupt(ritual, host_owner("claude", "a"), is_first_start=is_first_start)
    ] == events
