import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.project_checks.hotfix import classify


@verb("verify:hotfix", "--base-ref main")
@click.option("--base-ref", metavar="REF", help="What the change is for, if not the delivery branch.")
@click.option("--refactor", is_flag=True, help="State that it is a refactor, which a diff cannot show.")
@click.option("--not-restoring-green", is_flag=True, help="State that it makes no failing check pass.")
def hotfix(caller: Caller, base_ref: str | None, refactor: bool, not_restoring_green: bool) -> Reply:
    """Say whether a change may be proposed as a hotfix. Exits 1 if not, with every reason."""
    data = classify(caller, base_ref, is_refactor=refactor, restores_green=not not_restoring_green).as_json()
    if data["eligible"]:
        return Reply(
            data, f"It may be labelled {data['proposedLabel']}: {data['reasons'][0]}. A person makes it a hotfix."
        )
    lines = (f"  {code}: {reason}" for code, reason in zip(data["denyCodes"], data["reasons"], strict=True))
    return Reply(data, "\n".join(["It is no hotfix.", *lines]), 1)
