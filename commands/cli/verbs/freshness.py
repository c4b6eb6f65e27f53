import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.sessions import freshness

_EXIT_CODES = {"current": 0, "stale_soft": 1, "unbound": 1, "stale_hard": 2}


@verb("freshness:bind", "--confirm-payload-loaded", takes_actor=True)
@click.option(
    "--confirm-payload-loaded", "loaded", is_flag=True, help="State that you have read the instructions again."
)
def bind(caller: Caller, loaded: bool) -> Reply:
    """Record that this session has the live generation of the project's instructions."""
    bound = freshness.bind(caller, loaded=loaded)
    return Reply(bound, f"Bound generation {bound['boundGeneration']}.")


@verb("freshness:report")
@as_of_option
def report(caller: Caller, as_of: str | None) -> Reply:
    """Compare this session's generation with the live one. Exits 0 if current, 2 if stale_hard, else 1."""
    found = freshness.compare(caller, as_of)
    bound, live = found["boundGeneration"] or "none", found["liveGeneration"] or "none"
    lines = [f"{found['state']}: bound generation {bound}, live generation {live}"]
    for kind in ("hard", "soft"):
        if surfaces := found[f"{kind}Diffs"]:
            lines.append(f"  {kind}: {', '.join(surfaces)}")
    if not found["ready"]:
        lines += [found["rebindGuidance"], found["midMissionSafety"]]
    return Reply(found, "\n".join(lines), _EXIT_CODES[found["state"]])
