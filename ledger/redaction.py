"""The rule for redaction: a payload may be blanked only if the present state no longer depends on it."""

import re
from typing import Any

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.paths import split_name
from xledger.ledger.formats.three_way import leaves
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.events import Authored, ClausesDerived, Removed, Requeued
from xledger.ledger.scope.evidence_gate import judgements
from xledger.ledger.scope.file_state import fingerprints
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, Heads
from xledger.ledger.store.stream import Redacted, Stream
from xledger.ledger.times import instant

_SHORTEST_WORD = 12


def redact(stream: Stream[Any], named: list[Event], reason: str) -> list[Redacted]:
    """The redactions of the named events, and of the derived clauses that may quote them.

    Every one of those events must have been superseded. One that is blank already is passed over.
    """
    redactions = {}
    for event in named + _clauses_quoting(stream, named):
        payload = stream.subject.payload(event)
        if event.data is None:
            continue
        if payload is None or (redacted := payload.redacted()) is None:
            message = (
                f"{event.type} cannot be redacted: only a brief's text, its clauses, evidence, runs and comments can."
            )
            raise Refusal("not-redactable", message, command("ledger:log", "--scope", stream.name))
        if not is_superseded(stream, event, stream.heads):
            raise _still_in_use(stream, event)
        redactions[event.id] = Redacted(event.id, reason, vars(redacted), [])
    blanked = (event._replace(data=None) if event.id in redactions else event for event in stream)
    after = Stream(stream.subject, stream.name, blanked, redactions)
    if _must_not_change(after.state) != _must_not_change(stream.state):
        raise _still_in_use(stream, named[0])
    lost = sorted(fingerprints(stream) - fingerprints(after)) if isinstance(stream.state, Scope) else []
    return [payload.but(fingerprints=lost) for payload in redactions.values()]


def is_superseded(stream: Stream[Any], event: Event, heads: Heads) -> bool:
    """Whether a whole new text, or a removal, has followed the event. A displaced file, run or comment needs none."""
    others = (stream.events[each] for each in stream.ancestry(heads) - {event.id})
    replacements = (
        each for each in others if issubclass(stream.subject.payloads.get(each.type, object), Authored | Removed)
    )
    is_free = stream.name.startswith(("kept/", "review/", "comment/")) or event.type == Requeued.TYPE
    return is_free or any(event.id in stream.ancestry([each.id]) for each in replacements)


def vanished_words(stream: Stream[Any], event: Event) -> set[str]:
    """The long words of a payload that the brief no longer has. A secret is likely to be among them."""
    payload, scope = stream.subject.payload(event), stream.state
    if payload is None or not isinstance(scope, Scope):
        return set()
    values = Brief(payload.text).data if isinstance(payload, Authored) else {**vars(payload), "item": "", "wording": ""}
    texts = (text for _, text in leaves(values) if isinstance(text, str) and not instant(text) and not split_name(text))
    words = (word for text in texts for word in re.findall(rf"[\w+/=-]{{{_SHORTEST_WORD},}}", text, re.ASCII))
    return {word for word in words if word not in scope.brief.text}


def _clauses_quoting(stream: Stream[Any], named: list[Event]) -> list[Event]:
    """The events whose clauses were derived from one of the named texts, or that share a vanished word with one."""
    ids = {event.id for event in named}
    words = {word for event in named for word in vanished_words(stream, event)}
    return [
        each
        for each in stream
        if each.type == ClausesDerived.TYPE
        and (getattr(stream.at(each.parents), "revision", None) in ids or words & vanished_words(stream, each))
    ]


def _must_not_change(state: object) -> object:
    """The parts of a scope's state that a redaction has to leave as they are."""
    if not isinstance(state, Scope):
        return None
    return state.place, state.brief.text, state.gated, state.conflicts, [each.outcome for each in judgements(state)]


def _still_in_use(stream: Stream[Any], event: Event) -> Refusal:
    message = f"{stream.name} still rests on {event.type} {event.id[:12]}."
    fix = f"Correct the brief and run {command('ledger:record')}. Then record any evidence that has gone stale again."
    return Refusal("not-superseded", message, fix)
