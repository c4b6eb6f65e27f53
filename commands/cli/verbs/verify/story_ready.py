from typing import BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.verify._preflight import named_scope, scope_or_path
from xledger.commands.services.delivery import preflight


@verb("verify:story-ready", "--vbrief-path xbrief/active/2026-07-01-rate-limit.xbrief.json")
@scope_or_path
@click.option("--allow-dirty", is_flag=True, help="Start although other work is uncommitted.")
@click.option("--allocation-context", "envelope", type=click.File("rb"), help="The dispatch, in Markdown.")
def story_ready(
    caller: Caller, scope: str | None, path: str | None, allow_dirty: bool, envelope: BinaryIO | None
) -> Reply:
    """Check that a scope is running, that the working tree is clean, and that a cohort's dispatch has consent."""
    reference = named_scope(scope, path)
    ready = preflight.story_ready(caller, reference, envelope.read() if envelope else b"", allow_dirty=allow_dirty)
    return Reply(ready.as_json(), f"OK: {ready.scope.name} is ready to start.")
