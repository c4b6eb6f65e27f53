"""Emitting a behavioural event."""

import click
import orjson

from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.work.local import local_events
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.signal import registry
from xledger.ledger.signal.keys import interruption, key_of
from xledger.projections.read import signals


@verb("lifecycle:event", "emit plan:approved --plan-ref https://github.com/o/r/pull/7 --approver ann", acts=True)
@click.argument("action", type=click.Choice(["emit"]), metavar="emit")
@click.argument("name")
@click.argument("flags", nargs=-1, metavar="[--FIELD VALUE]...", type=click.UNPROCESSED)
@click.option("--payload", default="{}", metavar="JSON", help="The fields, as one object.")
def event(call: Call, action: str, name: str, flags: tuple[str, ...], payload: str) -> Reply:
    """Record a behavioural event, and add it to .deft-cache/events.jsonl or DEFT_EVENT_LOG.

    Approving the same plan again, by the same approver at the same --head-sha, changes nothing.
    """
    own = {"session_id": call.session} if call.session and name in ("session:interrupted", "session:resumed") else {}
    fields = registry.checked(name, own | _object(payload) | _fields(flags))
    with call.work() as work:
        earlier = signals.with_key(work.db, key_of({"event": name, "payload": fields}))
        if name == "session:resumed" and (
            earlier or not signals.with_key(work.db, interruption(fields["interrupted_id"]))
        ):
            message = f"No interruption {fields['interrupted_id']} is waiting to be resumed."
            raise BadUsage("bad-event", message, "Give the id of a session:interrupted event, once.")
        line = earlier or local_events.emit(work, name, fields)
    return Reply(
        line, f"No-op: already recorded as {line.get('id')}." if earlier else f"Recorded {name} as {line['id']}."
    )


event.ignore_unknown_options = True


def _object(text: str) -> Object:
    try:
        return dict(orjson.loads(orjson.dumps([[orjson.loads(text)]]))[0][0].items())
    except (ValueError, TypeError, AttributeError):
        raise click.BadParameter("it is not a JSON object.", param_hint="--payload") from None


def _fields(flags: tuple[str, ...]) -> Object:
    fields, words = {}, iter(flags)
    for word in words:
        flag, equals, value = word.partition("=")
        if not flag.startswith("--"):
            raise click.UsageError(f"Expected --FIELD VALUE, not {word}.")
        fields[flag[2:].replace("-", "_")] = value if equals else next(words, "")
    return fields
