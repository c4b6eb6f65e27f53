import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import github_actions
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.cli.verb import verb
from xledger.commands.services.check import change
from xledger.ledger.wording import counted


@verb("check", "--base-ref main")
@click.option("--base-ref", metavar="REF", help="What the change is to be merged into, if not the delivery branch.")
@click.option("--no-run", is_flag=True, help="Run no command. The recorded runs must then be current.")
@click.option("--no-cache", is_flag=True, expose_value=False, help="Accepted for Directive. No result is ever cached.")
@click.option("--framework-root", metavar="DIR", expose_value=False, help="Accepted for Directive, and not used.")
def check(caller: Caller, base_ref: str | None, no_run: bool) -> Reply:
    """Check a change before a push, and in CI: is all that it says is done really done?

    Each completion in it is decided again, as merged into the base, under the stricter of the two policies.
    Its recorded commands are run again. So this runs the change's code, as any test job does.
    """
    found = change.check(caller, base_ref, run=not no_run)
    reply = verdict(found)
    errors, warnings = (sum(each.level == level for each in found) for level in ("error", "warning"))
    result = f"{'FAIL' if errors else 'OK'}: {counted(errors, 'error')}, {counted(warnings, 'warning')}."
    text = f"{reply.text}\n{result}"
    if github_actions.is_running():
        github_actions.write_summary(found, result)
        text = github_actions.annotated(text, found, caller.checkout)
    return reply._replace(text=text)
