from collections.abc import Iterator

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.reports.process_cost import process_cost
from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.usage.tokens import KINDS
from xledger.ledger.wording import counted


@verb("value:show", "--window 30d", takes_format=True)
@click.option(
    "--window",
    default="7d",
    metavar="W",
    help="Days, hours or minutes: 7d (the default), 12h, 30m; or a time or a git ref.",
)
@as_of_option
def show(caller: Caller, window: str, as_of: str | None) -> Reply:
    """Show what the session ritual and the phases of work cost, in time and in tokens, and what the gates caught."""
    cost = process_cost(caller, window, as_of)
    lines = [
        *_signal_lines(cost),
        *_ritual_lines(cost),
        *_duration_lines(cost),
        *_gate_lines(cost),
        *_token_lines(cost),
    ]
    return Reply(cost, "\n".join(lines))


def _signal_lines(cost: Object) -> Iterator[str]:
    yield f"[value] {cost['total']} attributed signals ({cost['windowLabel']})"
    if cost["total"]:
        yield f"  classes: {_pairs(cost['byClass'])}"
        yield f"  events: {_pairs(cost['byEvent'])}"


def _ritual_lines(cost: Object) -> Iterator[str]:
    ritual = cost["ceremonyCost"]
    yield f"[ceremony] CLI process time ({cost['windowLabel']}):"
    yield f"  last cold: {_ms(ritual['lastColdDurationMs'])}"
    yield f"  last re-arm: {_ms(ritual['lastRearmDurationMs'])}"
    yield f"  steps (last cold session:start): {_steps(ritual['lastColdSteps'])}"
    yield f"  steps (last re-arm session:start): {_steps(ritual['lastRearmSteps'])}"
    yield f"  blocked-ritual (session:ritual-blocked): {ritual['blockedRitualCount']}"
    yield f"  recovery-tier: {_pairs(ritual['recoveryTierDistribution'])}"


def _duration_lines(cost: Object) -> Iterator[str]:
    for kind in ("tier", "step", "phase"):
        for name, times in cost[f"{kind}s"].items():
            if times["count"]:
                yield f"  {kind} {name}: n={times['count']} median={_ms(times['medianMs'])} p95={_ms(times['p95Ms'])}"


def _gate_lines(cost: Object) -> Iterator[str]:
    gates = cost["gates"]
    yield f"[gates] caught ({cost['windowLabel']}):"
    yield f"  refusals: {_pairs(gates['refusals'])}"
    yield f"  steals: {gates['steals']}"
    yield f"  forced promotions: {gates['forcedPromotions']}"


def _token_lines(cost: Object) -> Iterator[str]:
    tokens = cost["tokens"]
    yield f"[tokens] {_tokens(tokens) if tokens['byPhase'] else 'none recorded'} ({cost['windowLabel']})"
    for kind in ("scope", "phase", "model"):
        yield from (f"  {kind} {name}: {_tokens(each)}" for name, each in tokens[f"by{kind.title()}"].items())


def _tokens(used: Object) -> str:
    unknown = f"unknown for {counted(used['unknownSessions'], 'session')}"
    if isinstance(used["total"], str):
        return unknown
    counts = " ".join(f"{kind}={used[kind]:,}" for kind in ("total", *KINDS))
    money = "" if used["cost"] is None else f" cost={used['cost']:,.{2 if used['cost'] >= 1 else 4}f}"
    return counts + money + f", and {unknown}" * bool(used["unknownSessions"])


def _ms(value: object) -> str:
    return f"{value:.10g}ms" if isinstance(value, int | float) else "none"


def _pairs(counts: dict[str, int]) -> str:
    return ", ".join(f"{name}={count}" for name, count in counts.items()) or "none"


def _steps(steps: list[object]) -> str:
    return ", ".join(_step(object_of(step)) for step in steps) or "none"


def _step(step: Object) -> str:
    timed = f"{step.get('name')}={_ms(step.get('duration_ms'))}"
    return f"{timed} skipped" if step.get("skipped") else timed
