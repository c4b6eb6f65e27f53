from collections.abc import Iterator

import click

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.sessions import ritual
from xledger.ledger.lease.identity import Identity
from xledger.ledger.ritual.gate import DEFERRABLE
from xledger.ledger.ritual.rules import step_line
from xledger.ledger.tool_guard.postures import ASSIST

_POSTURES = ("mutation", "requirements", "read-only", *ASSIST)


def _deferrals(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    deferred = {name.strip(): reason.strip() for name, _, reason in (value.partition("=") for value in values)}
    if not all(name in DEFERRABLE and reason for name, reason in deferred.items()):
        raise click.BadParameter(f"give STEP=REASON, where STEP is one of {', '.join(DEFERRABLE)}.")
    return deferred


@verb("session:start", '--defer doctor="known stale brief"', takes_actor=True)
@click.option("--rearm", is_flag=True, help="Refresh a ritual that has only gone stale, skipping its slow steps.")
@click.option(
    "--tier", type=click.Choice(["cold", "rearm"]), default="cold", help="--tier rearm is the same as --rearm."
)
@click.option("--read-only", is_flag=True, help="Only get oriented: claim nothing and record nothing.")
@click.option(
    "--posture",
    type=click.Choice(_POSTURES),
    metavar="POSTURE",
    default="mutation",
    help="mutation (the default), requirements, assist or read-only.",
)
@click.option("--defer", "deferred", multiple=True, metavar="STEP=REASON", callback=_deferrals, help="Postpone a step.")
@click.option("--compact", is_flag=True, help="Print only the session's id. DEFT_SESSION_COMPACT=1 does the same.")
@click.option("--with-network", is_flag=True, help="Try the forge's token. DEFT_SESSION_START_NETWORK=1 does the same.")
def start(
    caller: Caller,
    rearm: bool,
    tier: str,
    read_only: bool,
    posture: str,
    deferred: dict[str, str],
    compact: bool,
    with_network: bool,
) -> Reply:
    """Claim this worktree's lease and run the quick ritual."""
    started = ritual.start(caller, "read-only" if read_only else posture, "rearm" if rearm else tier, deferred)
    is_compact = started.posture == "mutation" and (compact or environment.is_on("DEFT_SESSION_COMPACT"))
    lines = [] if is_compact else list(_start_lines(started))
    claims, scm = [], None
    if not (rearm or tier == "rearm"):
        from xledger.commands.services.triage.forge_status import at_a_glance
        from xledger.commands.services.triage.work_claim import notices_for_active_work

        scm = at_a_glance(caller, deep=with_network or environment.is_on("DEFT_SESSION_START_NETWORK"))
        lines += [f"[deft scm] {'ready' if scm['ready'] else 'not ready: ' + scm['detail']}"] * (not is_compact)
        lines += (claims := notices_for_active_work(caller))
    if started.owner:
        lines.append(_announce(caller, started.owner))
    return Reply(started.as_json() | {"work_claims": claims, "scm": scm}, "\n".join(lines))


@verb("session:ready", takes_actor=True)
@click.option("--repo", metavar="OWNER/NAME", help="What to fetch if the issue cache is stale, if not what it holds.")
@click.option(
    "--with-network", is_flag=True, expose_value=False, help="Accepted for Directive. A stale cache is always fetched."
)
def ready(caller: Caller, repo: str | None) -> Reply:
    """Do whatever it takes to be allowed to write: claim, start or re-arm, then pass the gated ritual."""
    result = ritual.ready(caller, repo)
    lines = [step_line(name, step) for name, step in result.steps.items()]
    return Reply(result.as_json(), "\n".join([*lines, "[deft session] ready", _announce(caller, result.owner)]))


def _start_lines(started: ritual.Start) -> Iterator[str]:
    for name, step in started.steps.items():
        yield step_line(name, step)
    posture = started.posture
    if posture == "mutation":
        yield f"[deft environment] {started.platform}, shell {started.shell.name}"
        yield f"[deft session] ceremony {started.cost['ceremony_tier']} {started.cost['duration_ms']}ms"
    elif posture == "requirements":
        yield "[deft session] requirements: docs, specs and proposed briefs only"
    else:
        yield f"[deft session] {posture}: nothing was claimed. The hook holds to it if DEFT_SESSION_POSTURE={posture}."


def _announce(caller: Caller, owner: Identity) -> str:
    """The last line of a claim. A made-up id is lost unless the user exports it, so it comes with a warning."""
    line = f"DEFT_SESSION_ID={owner.session}"
    if owner.provenance == "minted":
        caller.warn(f"This session's id was made up, and your next commands need it: export {line}")
    return line
