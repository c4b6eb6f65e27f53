import click
import orjson

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.ledger.formats.exact_json import Object


@verb("lifecycle:event", "emit plan:approved --plan-ref https://github.com/o/r/pull/7 --approver ann", takes_actor=True)
@click.argument("action", type=click.Choice(["emit"]), metavar="emit")
@click.argument("name")
@click.argument("flags", nargs=-1, metavar="[--FIELD VALUE]...", type=click.UNPROCESSED)
@click.option("--payload", default="{}", metavar="JSON", help="The fields, as one object.")
def event(caller: Caller, action: str, name: str, flags: tuple[str, ...], payload: str) -> Reply:
    """Record a behavioural event, and add it to .deft-cache/events.jsonl or DEFT_EVENT_LOG.

    Approving the same plan again, by the same approver at the same --head-sha, changes nothing.
    """
    from xledger.commands.services.authority import signals  # loads pydantic

    done = signals.emit(caller, name, _fields_in_payload(payload) | _fields_in_flags(flags))
    line_id = done.line.get("id")
    text = f"Recorded {name} as {line_id}." if done.changed else f"No-op: already recorded as {line_id}."
    return Reply(done.as_json(), text)


event.ignore_unknown_options = True  # they are the event's fields


def _fields_in_payload(text: str) -> Object:
    try:
        fields = orjson.loads(text)
        orjson.dumps([[fields]])  # it is stored inside other objects, so it must leave room under the limit on nesting
    except (ValueError, TypeError):
        fields = None
    if not isinstance(fields, dict):
        raise click.BadParameter("it is not a JSON object.", param_hint="--payload")
    return fields


def _fields_in_flags(flags: tuple[str, ...]) -> Object:
    fields, words = {}, iter(flags)
    for word in words:
        flag, equals, value = word.partition("=")
        if not flag.startswith("--"):
            raise click.UsageError(f"Expected --FIELD VALUE, not {word}.")
        fields[flag[2:].replace("-", "_")] = value if equals else next(words, "")
    return fields
