from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, person_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.service import required_text
from xledger.commands.services.swarm import dispatch
from xledger.ledger.swarm import attempts

_TO_BEGIN, _TO_END = ("progress", "override", "allow"), ("status", "failure", "cause", "tool_calls")
_AGAIN = "Add --progress TEXT if its cause has changed. Past a budget, a person must add --override REASON --confirm."


@verb("swarm:pre-dispatch", "--scope-id rate-limit --target-id swarm/rate-limit", takes_actor=True)
@click.option("--scope-id", "--scope", "scope", type=TEXT, required=True, help="The story.")
@click.option("--target-id", "--target", "target", type=TEXT, required=True, help="Its worktree, or its branch.")
@click.option("--workflow-id", "--workflow", "workflow", type=TEXT, default="drive-to:merge-ready", help="The task.")
@click.option(
    "--action", type=click.Choice(["begin", "complete", "cancel"]), default="begin", help="By default, begin."
)
@click.option("--attempt-id", "attempt", type=TEXT, help="The attempt's id. Given this, no other is ended.")
@click.option("--worker-id", "worker", type=TEXT, help="Who makes the attempt.")
@click.option("--external-run-id", "run", type=TEXT, help="The host's own id for it.")
@click.option("--source-revision", "--revision", "revision", type=TEXT, help="Where it starts, if not at HEAD.")
@click.option("--progress", type=TEXT, help="To begin: what has changed that bears on the last failure.")
@click.option("--override", type=TEXT, metavar="REASON", help="To begin: a person allows it, whatever has failed.")
@click.option("--allow", type=click.IntRange(1, 100), metavar="N", help="How many attempts --override allows (1).")
@click.option("--status", type=click.Choice(attempts.ENDINGS), help="To complete: how it ended (succeeded).")
@click.option("--failure", type=TEXT, help="To complete: what went wrong, in the same words each time.")
@click.option("--cause", type=click.Choice(attempts.CAUSES), help="To complete: whether a retry could help.")
@click.option("--tool-calls", type=click.IntRange(0, 10**9), metavar="N", help="To complete: how many it made.")
@person_option
def pre_dispatch(caller: Caller, scope: str, target: str, workflow: str, action: str, **given: Any) -> Reply:
    """Begin or end an attempt at a story. Exits 1 if one is running already, or if too many have failed."""
    unit, unfit = attempts.Unit(scope, target, workflow), _TO_END if action == "begin" else _TO_BEGIN
    if stray := next((key for key in unfit if given[key] is not None), None):
        raise click.UsageError(f"--{stray.replace('_', '-')} does not go with --action {action}.")
    if (given["allow"] and not given["override"]) or (
        action == "cancel" and given["status"] not in (None, "cancelled")
    ):
        raise click.UsageError("--allow needs --override, and --status needs --action complete.")
    if action == "begin":
        override = (given["allow"] or 1, required_text(given["override"], "reason")) if given["override"] else None
        asked = dispatch.Begin(*(given[key] for key in ("attempt", "worker", "run", "revision", "progress")))
        answer = dispatch.begin(caller, unit, asked._replace(override=override), attempts.Budget())
    else:
        status = attempts.CANCELLED if action == "cancel" else given["status"] or attempts.SUCCEEDED
        ended = attempts.Ended(status, given["failure"], given["cause"] or attempts.UNKNOWN, given["tool_calls"] or 0)
        answer = dispatch.end(caller, unit, ended, given["attempt"])
    code, lines = answer.decision.code, [f"{answer.decision.code}: {answer.decision.message}"]
    if answer.decision.allows and answer.attempt:
        lines.append(f"Attempt {answer.attempt['attemptId']} has begun.")
    elif code == attempts.DUPLICATE or code.startswith("BLOCK"):
        lines.append(
            f"Fix: {'If its worker has died, give --action cancel.' if code == attempts.DUPLICATE else _AGAIN}"
        )
    return Reply(answer.as_json(), "\n".join(lines), answer.exit_code)
