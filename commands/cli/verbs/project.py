from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.documents.registry import refresh_registry
from xledger.ledger.wording import counted


@verb("project:render", takes_actor=True)
def render(caller: Caller) -> Reply:
    """Refresh the registry of scopes in PROJECT-DEFINITION."""
    done = refresh_registry(caller)
    if not done.changed:
        return Reply(done.as_json(), f"{done.path} is up to date.")
    return Reply(done.as_json(), f"Rendered {done.path} with {counted(done.scopes, 'scope')}")
