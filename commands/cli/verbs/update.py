from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.sessions import freshness


@verb("update", takes_actor=True)
def update(caller: Caller) -> Reply:
    """Stamp a new generation, if this tool's version or the project's instruction files have changed."""
    result = freshness.update(caller)
    number = result.live["generation"]
    text = f"Stamped generation {number}." if result.changed else f"No-op: generation {number} is current."
    return Reply(result.as_json(), text)
