from functools import partial

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import SECONDS
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.proof import acceptance


@verb("verify:ac", "rate-limit --timeout 120", takes_token=True)
@click.argument("scope", required=False)
@click.option("--vbrief-path", "--xbrief-path", "path", metavar="SCOPE", help="The scope, in place of the argument.")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The time limit for each command (default 600).")
@click.option("--capture-only", is_flag=True, help="List the commands, and run none.")
@click.option("--soft-missing-xbrief", "soft", is_flag=True, help="Exit 0 if no scope is named or running.")
def verify(
    caller: Caller, scope: str | None, path: str | None, timeout: float | None, capture_only: bool, soft: bool
) -> Reply:
    """Run the acceptance commands of SCOPE, or of each of your running scopes, in a shell. Read them first.

    The results are recorded with a digest of the work. If all pass, they are test evidence for the open criteria.
    """
    names = [scope or path] if scope or path else acceptance.running_here(caller)
    run = partial(acceptance.verify, caller, timeout=timeout, capture_only=capture_only, soft=soft)
    if len(names) < 2:
        outcome = run(scope or path)
        return Reply(outcome.as_json(), _text(outcome), int(not outcome.ok))
    outcomes = {name: run(name) for name in names}
    is_ok = all(each.ok for each in outcomes.values())
    data = {"ok": is_ok, "scopes": [each.as_json() for each in outcomes.values()]}
    return Reply(data, "\n".join(f"{name}:\n{_text(each)}" for name, each in outcomes.items()), int(not is_ok))


def _text(outcome: acceptance.Outcome) -> str:
    if isinstance(outcome, acceptance.NothingRunning):
        return "No-op: no scope is running here."
    if isinstance(outcome, acceptance.Listed):
        return "\n".join(outcome.commands) or "It has no acceptance commands."
    if isinstance(outcome, acceptance.NoneStated):
        return f"passed (0 verified, {outcome.unverifiable} unverifiable). No evidence was recorded."
    lines = [f"{_ending(code)}: {line}" for line, code in outcome.ran.results]
    if not outcome.ok:
        return "\n".join([*lines, outcome.log_tail, f"FAIL: see {outcome.log}"])
    unmet = f" Still unmet: {', '.join(outcome.unmet)}." if outcome.unmet else ""
    return "\n".join([*lines, f"passed ({len(lines)} verified).{unmet}"])


def _ending(exit_code: int | None) -> str:
    if exit_code is None:
        return "timed out"
    return f"exit {exit_code}" if exit_code else "ok"
