from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import key_option, person_option, quiet_option, reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.project_checks import judgment


@verb("verify:judgment-gates", "--base-ref main", takes_actor=True)
@click.argument("action", type=click.Choice(["clear"]), metavar="[clear]", required=False)
@click.option("--enforce", is_flag=True, help="Exit 1 if a blocking gate is not cleared.")
@click.option("--base-ref", metavar="REF", help="Judge all that differs from this, if not from the delivery branch.")
@click.option("--path", "paths", multiple=True, help="Judge this file. Repeatable.")
@click.option("--label", "labels", multiple=True, help="A label of the change's issue. Repeatable.")
@click.option("--body", default="", help="That issue's text.")
@click.option("--state", type=click.Choice(["open", "closed"]), default="open", help="Its state (open).")
@click.option("--updated-at", default="", metavar="TIME", help="Its last update, in ISO 8601.")
@click.option("--gate-id", "gate", metavar="ID", help="To clear: which gate.")
@click.option(
    "--reviewer", "reviewers", multiple=True, help="To clear: who else has looked. They are noted, not counted."
)
@reason_option
@key_option
@person_option
@quiet_option
def judgment_gates(
    caller: Caller,
    action: str | None,
    enforce: bool,
    gate: str | None,
    reviewers: tuple[str, ...],
    reason: str | None,
    key: str | None,
    quiet: bool,
    **given: Any,
) -> Reply:
    """List the parts of a change that need a person's sign-off. With `clear`, a person gives theirs."""
    subject = judgment.Subject(**given)
    if bool(action) != bool(gate) or (not action and (reviewers or reason or key)):
        raise click.UsageError("`clear` needs --gate-id. That, --reviewer, --reason and --key go only with `clear`.")
    if gate:
        cleared = judgment.clear(caller, gate, subject, reviewers, reason, key)
        return Reply(cleared.as_json(), f"{gate}: {cleared}\nCommit .xledger/ with the change.")
    report, lines = judgment.verify(caller, subject), []
    for each in report.outcomes:
        standing = "cleared" if each.is_cleared else each.match.gate.tier
        lines += [
            f"[{standing}] {each.match.gate.id}: {each}",
            *[f"  Fix: {each.fix}"] * (standing not in ("cleared", "auto")),
        ]
    # An invalid policy may have lost the very gate that would fire.
    code = int(enforce and bool(report.policy_error or any(each.is_blocking for each in report.outcomes)))
    data = {"exit": code, "posture": "enforce" if enforce else "advise", "policy_error": report.policy_error}
    text = "" if quiet and not code else "\n".join(lines) or "No judgment gate matches."
    return Reply(data | {"outcomes": [each.as_json() for each in report.outcomes]}, text, code)
