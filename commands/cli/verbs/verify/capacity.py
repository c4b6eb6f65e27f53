from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import quiet_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.project_checks import capacity


@verb("verify:capacity")
@quiet_option
def verify(caller: Caller, quiet: bool) -> Reply:
    """Fail if policy enforces the mix of work, and some kind of work is starved."""
    found = capacity.verify(caller)
    text = (
        f"OK: {found.mix.classified} classified completions in the window." if found.mix else "OK: no targets are set."
    )
    return Reply({"ok": True} | found.as_json(), "" if quiet else text)
