"""Taking a secret out of history, by blanking the payloads that hold it."""

from binascii import a2b_base64
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lookup import event_named
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import redaction, shelf
from xledger.ledger.displaced_file import DisplacedFile
from xledger.ledger.errors import command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log, notes
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.wording import counted

STILL_TO_CLEAN = (
    "Git's history still holds the text, in old briefs and event files, and needs its own clean-up."
    " So do backups, exports and the hub's dead rows. Change the secret as well."
)

_MAX_WORDS_SEARCHED = 50
_MAX_SUSPECTS_SHOWN = 20


class Redaction(NamedTuple):
    redacted: list[str]
    """The ids of the events that this command blanked."""
    suspects: list[str]
    """The ids of other events that may hold the same secret."""

    def as_json(self) -> Object:
        return {"redacted": self.redacted, "suspects": self.suspects, "note": STILL_TO_CLEAN}


@service
def redact(caller: Caller, references: Sequence[str], reason: str) -> Redaction:
    """Blank the payloads of the events whose ids start with `references`. This needs a person."""
    redacted, words = list[str](), set[str]()
    with write(caller.confirmed("redact, which cannot be undone"), "ledger:redact") as work:
        for name, events in _events_by_stream(work, references).items():
            shelved = [event for event in events if event.id in work.project.shelved.get(name, ())]
            if shelved:
                stream = work.project.whole_stream(name).up_to(work.project.shelved[name])
                words.update(word for event in shelved for word in redaction.vanished_words(stream, event))
                redacted += _redact_shelved(work, stream, shelved, reason)
            if not (events := [event for event in events if event not in shelved]):
                continue
            if not (_is_displaced_file(name) or _has_no_file(name)):
                work.briefs.require_usable(name)  # this records the edit that takes the secret out
            words.update(word for event in events for word in redaction.vanished_words(work.stream(name), event))
            redacted += _redact_in_stream(work, name, events, reason)
        holders = _events_holding(work, sorted(words)[:_MAX_WORDS_SEARCHED])
        suspects = [event.id for event in holders if event.id not in redacted]
    if suspects:
        caller.warn(_warning_of(suspects, reason))
    return Redaction(redacted, suspects)


def _events_by_stream(work: UnitOfWork, references: Sequence[str]) -> dict[str, list[Event]]:
    named = [event_named(work.project, each) for each in references]
    with_copies = {event.id: event for each in named for event in (each, *_copies(work, each))}
    events = sorted(with_copies.values(), key=attrgetter("stream"))
    return {name: list(group) for name, group in groupby(events, attrgetter("stream"))}


def _copies(work: UnitOfWork, event: Event) -> list[Event]:
    """The same review or comment in the stream of another scope that had the same name."""
    if not _has_no_file(event.stream):
        return []
    original = (event.authority or {}).get(notes.COPY_OF, event.id)
    clause = "WHERE id = ? OR instr(envelope, ?)"
    return list(log.select(work.db, clause, original, f'"{notes.COPY_OF}":"{original}"'))


def _is_displaced_file(stream: str) -> bool:
    return stream.startswith("kept/")


def _has_no_file(stream: str) -> bool:
    return stream.startswith(("review/", "comment/"))


def _redact_in_stream(work: UnitOfWork, name: str, events: list[Event], reason: str) -> list[str]:
    """Record the redactions, and bring the stream's file up to date. Returns the ids of the blanked events."""
    payloads = redaction.redact(work.stream(name), events, reason)
    if _is_displaced_file(name):
        work.record(name, payloads)
        copy = f".deft/{name}"
        work.write(copy, None, work.checkout.read(copy))
    elif name.startswith("comment/"):  # other branches' comments stay there
        heads = work.stream(name).heads_of([*work.in_checkout(name).heads, *(each.event for each in payloads)])
        for payload in payloads:
            heads = (work.add(name, payload, work.author, heads).id,)
    elif _has_no_file(name):
        work.record(name, payloads)
        work.bring(name)
    else:
        work.briefs.catch_up(name, work.stream(name).heads)  # the text that replaced the secret may be elsewhere
        work.briefs.apply(name, payloads)
    return [payload.event for payload in payloads]


def _redact_shelved(work: UnitOfWork, stream: Stream[Any], events: list[Event], reason: str) -> list[str]:
    """The redactions are shelved with the work that they blank, so that none of it comes into this checkout."""
    payloads = redaction.redact(stream, events, reason)
    added = [stream.add(payload, work.author) for payload in payloads]
    if added:
        work.unfiled += added
        work.record(shelf.stream_of(stream.name), [shelf.Shelved([event.id for event in added], reason)])
    return [payload.event for payload in payloads]


def _events_holding(work: UnitOfWork, words: list[str]) -> Iterator[Event]:
    """The events that hold any of the words. Displaced files are stored in base64, so each is decoded first."""
    if not words:
        return
    yield from log.select(work.db, "WHERE " + " OR ".join("instr(data, ?)" for _ in words), *words)
    for name in log.streams_under(work.db, "kept"):
        stream = work.project.stream(name)
        if isinstance(stream.state, DisplacedFile):
            content = a2b_base64(stream.state.content)
            if any(word.encode() in content for word in words):
                yield next(iter(stream))


def _warning_of(suspects: list[str], reason: str) -> str:
    shown = (suspect[:12] for suspect in suspects[:_MAX_SUSPECTS_SHOWN])
    again = command("ledger:redact", *shown, "--reason", reason, "--confirm")
    others = counted(len(suspects), "other event")
    return f"Words that the brief has since lost are in {others}. If the secret is one: {again}"
