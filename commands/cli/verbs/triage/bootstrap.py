from typing import Any

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.cache_options import fill_options, fill_request, filled_line
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.bootstrap import bootstrap


@verb("triage:bootstrap", "--repo octo/app", takes_actor=True)
@fill_options
def triage_bootstrap(caller: Caller, **options: Any) -> Reply:
    """Fill the cache, and accept each issue that already has pending, active or completed work."""
    done = bootstrap(caller, fill_request(**options))
    return Reply(done.as_json(), f"{filled_line(done.filled)} Accepted {len(done.accepted)} that had scopes.")
