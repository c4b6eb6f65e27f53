"""Taking a secret out of history."""

from binascii import a2b_base64
from collections.abc import Iterator
from itertools import groupby

import click

from xledger.commands.adapters.terminal import require_person
from xledger.commands.cli.options import TEXT, confirm_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.scopes.lookup import event_named
from xledger.commands.work.changes import Changes
from xledger.ledger import redaction
from xledger.ledger.displaced_file import DisplacedFile
from xledger.ledger.errors import command
from xledger.ledger.store import log
from xledger.ledger.store.event import Event
from xledger.ledger.wording import counted

_MAX_WORDS = 50
_ELSEWHERE = (
    "Git's history still holds the text, in old briefs and event files, and needs its own clean-up."
    " So do backups, exports and the hub's dead rows. Change the secret as well."
)


@verb("ledger:redact", '3fa85f64 --reason "A token was pasted" --confirm', acts=True)
@click.argument("references", metavar="EVENT...", nargs=-1, required=True)
@click.option("--reason", type=TEXT, required=True, help="Why. Do not quote the secret.")
@confirm_option
def redact(call: Call, references: tuple[str, ...], reason: str, confirm: bool) -> Reply:
    """Blank the payload of a superseded event, everywhere that it replicates. This needs a person at a terminal."""
    require_person("redact, which cannot be undone", call.actor, confirm=confirm)
    with call.briefs() as briefs:
        work, blanked, words = briefs.work, list[str](), set[str]()
        named = sorted((event_named(work.project, each) for each in references), key=lambda event: event.stream)
        for name, events in ((name, list(each)) for name, each in groupby(named, lambda event: event.stream)):
            is_kept = name.startswith("kept/")
            if not is_kept:
                briefs.find(name, conflicted=True)
            stream = work.stream(name)
            words.update(*(redaction.vanished_words(stream, event) for event in events))
            payloads = redaction.redact(stream, events, reason)
            blanked += [payload.event for payload in payloads]
            if is_kept:
                work.record(name, payloads)
                work.write(f".deft/{name}", None, work.checkout.read(f".deft/{name}"))
            else:
                briefs.work.catch_up(events)
                briefs.apply(name, payloads)
        suspects = [event.id for event in _holding(work, sorted(words)[:_MAX_WORDS]) if event.id not in blanked]
    if suspects:
        again = command("ledger:redact", *(each[:12] for each in suspects[:20]), "--reason", reason, "--confirm")
        others = counted(len(suspects), "other event")
        call.warnings.append(f"Words that the brief has since lost are in {others}. If the secret is one: {again}")
    done = f"Redacted {counted(len(blanked), 'event')}." if blanked else "No-op: already redacted."
    return Reply({"redacted": blanked, "suspects": suspects, "note": _ELSEWHERE}, f"{done} {_ELSEWHERE}")


def _holding(work: Changes, words: list[str]) -> Iterator[Event]:
    if words:
        yield from log.select(work.db, f"WHERE {' OR '.join(['instr(data, ?)'] * len(words))}", *words)
    for name in log.streams_under(work.db, "kept"):
        stream = work.project.stream(name)
        if isinstance(kept := stream.state, DisplacedFile) and any(
            each.encode() in a2b_base64(kept.content) for each in words
        ):
            yield next(iter(stream))
