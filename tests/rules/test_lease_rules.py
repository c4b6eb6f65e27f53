"""Leases under a controlled clock, with no storage."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.given import author, refusal
from xledger.ledger.errors import LedgerError
from xledger.ledger.lease import gate, rules
from xledger.ledger.lease.events import Granted
from xledger.ledger.lease.owners import host_owner, is_malformed, presents
from xledger.ledger.store.kinds import fold
from xledger.ledger.times import exact

SESSIONS = ["ann", "bob", "cy"]
sessions = st.sampled_from(SESSIONS)


def wanted(owner):
    return Granted(owner, "/tree", "explicit")


class Tree:
    def __init__(self):
        self.now = datetime(2026, 7, 1, tzinfo=UTC)
        self.stream = fold("lease/1", ())

    @property
    def lease(self):
        return self.stream.state

    def record(self, payloads):
        for payload in payloads:
            if isinstance(payload, Granted):
                self.stream = fold("lease/1", ())
            self.stream.add(payload, author(at=exact(self.now)))
        return self

    def after(self, **span):
        self.now += timedelta(**span)
        return self

    def admits(self, caller):
        try:
            gate.require_admitted(self.lease, caller, self.now)
        except LedgerError:
            return False
        return True


@pytest.fixture
def held():
    return Tree().record([wanted("ann")])


def test_a_lease_lasts_twenty_minutes(held):
    assert not held.after(minutes=19, seconds=59).admits("bob")
    assert held.after(seconds=1).admits("bob")


def test_a_denial_never_suggests_stealing(held):
    for caller in ("bob", None):
        denial = refusal(gate.require_admitted, held.lease, caller, held.now)
        assert "steal" not in (denial.message + denial.fix).lower()


def test_activity_restamps_only_past_the_floor(held):
    assert rules.renew(held.after(minutes=4).lease, "ann", held.now, write=True) == []
    assert len(rules.renew(held.after(minutes=1).lease, "ann", held.now, write=True)) == 1
    assert rules.renew(held.lease, "bob", held.now, write=True) == []


def test_no_heartbeat_passes_the_cap(held):
    for _ in range(71):
        held.record(rules.heartbeat(held.after(minutes=10).lease, "ann", held.now))
    assert refusal(rules.heartbeat, held.after(minutes=10).lease, "ann", held.now).code == "lease-capped"
    assert rules.claim(held.lease, wanted("ann"), held.now) == [wanted("ann")]


def test_a_member_may_write_and_nothing_more(held):
    held.record(rules.admit(held.lease, "ann", "bob", "orchestrator", held.now))
    assert held.admits("bob")
    for act, args in (
        (rules.release, ("bob",)),
        (rules.heartbeat, ("bob",)),
        (rules.admit, ("bob", "cy", "orchestrator")),
        (rules.steal, (wanted("bob"), "ann")),
    ):
        assert refusal(act, held.lease, *args, held.now).code == "owner-only"
    assert not held.record(rules.revoke(held.lease, "ann", "bob", held.now)).admits("bob")


def test_a_lease_carries_thirty_two_grants(held):
    for number in [*range(32), 0]:
        held.record(rules.admit(held.lease, "ann", f"child{number}", "orchestrator", held.now))
    assert refusal(rules.admit, held.lease, "ann", "more", "orchestrator", held.now).code == "too-many-members"


def test_a_steal_must_name_the_occupant(held):
    assert refusal(rules.steal, held.lease, wanted("bob"), "cy", held.now).code == "wrong-occupant"
    [stolen] = rules.steal(held.lease, wanted("bob"), "ann", held.now)
    assert (stolen.TYPE, stolen.previous["session_id"]) == ("lease.stolen", "ann")


def test_host_owners():
    assert host_owner("claude", "a/b?") == "host:claude:v1:YS9iPw"
    assert presents("host:claude:v1:YS9iPw", "a/b?")
    assert [host_owner("codex", raw) for raw in ("", " a", "a\n", "a" * 513)] == [None] * 4
    assert all(map(is_malformed, ("host:", "host:other:v1:YQ", "host:claude:v2:YQ", "host:claude:v1:YQ==")))


class Leases(RuleBasedStateMachine):
    """Each session keeps its own account of what it was told, and the accounts must fit together."""

    def __init__(self):
        super().__init__()
        self.tree = Tree()
        self.terms = {}
        """For each session that was told it owns the lease: when it claimed it, and when it last refreshed it."""
        self.admitted = {}

    def attempt(self, act, *args, **options):
        try:
            payloads = act(self.tree.lease, *args, self.tree.now, **options)
        except LedgerError:
            return []
        self.tree.record(payloads)
        return payloads

    def owners(self):
        now = self.tree.now
        return [
            session
            for session, (claimed, refreshed) in self.terms.items()
            if now - claimed < timedelta(hours=12) and now - refreshed < timedelta(minutes=20)
        ]

    def took(self, session, payloads):
        if payloads and isinstance(payloads[0], Granted):
            self.terms[session], self.admitted = (self.tree.now, self.tree.now), {}
        elif payloads:
            assert self.tree.now - self.terms[session][0] < timedelta(hours=12)
            self.terms[session] = (self.terms[session][0], self.tree.now)

    @rule(minutes=st.sampled_from([1, 5, 19, 20, 240]))
    def wait(self, minutes):
        self.tree.after(minutes=minutes)

    @rule(session=sessions, hours=st.sampled_from([1, 4, 11, 12]))
    def work(self, session, hours):
        for _ in range(hours * 4):
            self.tree.after(minutes=15)
            self.heartbeat(session)

    @rule(session=sessions)
    def claim(self, session):
        self.took(session, self.attempt(rules.claim, wanted(session)))

    @rule(session=sessions)
    def heartbeat(self, session):
        self.took(session, self.attempt(rules.heartbeat, session))

    @rule(session=sessions)
    def write(self, session):
        if payloads := self.attempt(rules.renew, session, write=True):
            self.took(self.tree.lease["session_id"], payloads)

    @rule(session=sessions, occupant=sessions)
    def steal(self, session, occupant):
        if payloads := self.attempt(rules.steal, wanted(session), occupant):
            if payloads[0].TYPE == "lease.stolen":
                del self.terms[occupant]
            self.took(session, payloads)

    @rule(session=sessions)
    def release(self, session):
        if self.attempt(rules.release, session):
            self.terms.pop(session, None)

    @rule(session=sessions, child=sessions, hours=st.sampled_from([0.1, 4, 100]))
    def admit(self, session, child, hours):
        if self.attempt(rules.admit, session, child, "orchestrator", ttl=timedelta(hours=hours)):
            self.admitted[child] = self.tree.now + timedelta(hours=hours)

    @invariant()
    def there_is_one_live_owner_at_most(self):
        live = gate.live(self.tree.lease, self.tree.now)
        assert self.owners() == ([live["session_id"]] if live else [])

    @invariant()
    def no_grant_outlives_its_lease(self):
        lease, now = self.tree.lease, self.tree.now
        members = {each for each in SESSIONS if lease and gate.role(lease, each, now) == "member"}
        assert members == {child for child, expiry in self.admitted.items() if now < expiry and self.owners()}


TestLeases = Leases.TestCase
