"""Given these events, when this rule runs, then these events or this refusal. No storage is involved."""

from itertools import count
from types import SimpleNamespace

import pytest

from tests.support.world import brief, layout_a
from xledger.ledger import lifecycle
from xledger.ledger.errors import LedgerError
from xledger.ledger.policy.defaults import DEFAULTS
from xledger.ledger.scope import transitions
from xledger.ledger.scope.events import Adopted
from xledger.ledger.store.event import Author
from xledger.ledger.store.kinds import fold

NAME = "2026-01-01-a"
AT = "2026-07-01T12:00:00.000000Z"
_commands = count()


def author(actor="ann", at=AT):
    return Author(at, actor, None, f"{next(_commands):032x}")


def authored(cls, status="proposed", **plan):
    return cls(layout_a(brief(status=status, **plan)), "xbrief", "xbrief", status)


def adopted(status="proposed", **plan):
    return authored(Adopted, status, **plan)


def given(*payloads, name=NAME):
    stream = fold(name, ())
    for payload in payloads:
        stream.add(payload, author())
    return stream


def then(stream, payloads):
    for payload in payloads:
        stream.add(payload, author())
    return stream.state


def decide(verb, scope):
    """A transition as the gate table decides it, in a project that has no lease, review, handoff or other scope."""
    facts = SimpleNamespace(
        caller=SimpleNamespace(actor="ann", session=None, writer_token=None, is_person=False),
        now=None,
        adding=1,
        policy=DEFAULTS,
        in_progress=lambda: 0,
        **dict.fromkeys(("lease", "handoff", "review", "signed_waivers"), lambda *about: None),
    )
    return lifecycle.decide(f"scope:{verb}", scope, facts, getattr(transitions, verb))


def refusal(rule, *args, **options):
    with pytest.raises(LedgerError) as caught:
        rule(*args, **options)
    return caught.value
