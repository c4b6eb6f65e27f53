from collections.abc import Iterator

import click
import orjson

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, here_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.times import spoken
from xledger.ledger.wording import one_line

_COUNTS = ("promoted", "activated", "completed", "cancelled_or_failed", "still_active")
_TIMES = ("lead_time", "cycle_time")


@verb("lifecycle:stats", "--since 30d")
@click.option(
    "--since", default="7d", metavar="DURATION", help="24h, 7d (the default), 2w or P1DT12H; or a time or a git ref."
)
@here_option
@as_of_option
def stats(caller: Caller, since: str, here: bool, as_of: str | None) -> Reply:
    """Count the scopes in each folder, and show the transitions, lead time and cycle time in a window."""
    from xledger.commands.services.reports.stats import lifecycle_stats

    found = lifecycle_stats(caller, since, as_of, here=here)
    return Reply(found, "\n".join(_stats_lines(found)))


def _stats_lines(found: Object) -> Iterator[str]:
    transitions = {kind: count for kind, count in found["flow"].items() if kind not in _TIMES}
    yield f"lifecycle:stats (since {found['since']}, as of {clock.shown(found['as_of'])})"
    yield f"  window: {clock.shown(found['window_start'])} → {clock.shown(found['as_of'])}"
    for key in _COUNTS:
        yield f"  {key}: {found[key]}"
    yield f"  folder_totals: {_pairs(found['folder_totals'])}"
    yield f"  flow: {_pairs(transitions)} (every transition; the counts above go by where a scope is now)"
    for key in _TIMES:
        yield f"  {key}: {_time_summary(found['flow'][key])}"
    if any(found["steps"].values()):
        yield f"  steps: {_pairs(found['steps'])}"
    for each in found["elsewhere"]:
        yield f"  elsewhere: {each['name']} is in {each['folder']}/ on {one_line(each['where'])}"


def _pairs(counts: dict[str, int]) -> str:
    return " ".join(f"{name}={count}" for name, count in counts.items())


def _time_summary(times: Object) -> str:
    if not times["count"]:
        return "none"
    return f"median={spoken(times['median_seconds'])} p85={spoken(times['p85_seconds'])} (n={times['count']})"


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
