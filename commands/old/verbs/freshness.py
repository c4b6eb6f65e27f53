"""Whether a session has loaded the project's current instructions."""

import click

from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.sessions import freshness as surfaces
from xledger.commands.work.local import snapshots
from xledger.ledger.ritual import freshness


@verb("update", acts=True)
def update(call: Call) -> Reply:
    """Stamp a new generation, if this tool's version or the project's instruction files have changed."""
    with call.work() as work:
        live, changed = surfaces.stamp(work, "xledger update")
    text = (
        f"Stamped generation {live['generation']}."
        if changed
        else f"No-op: generation {live['generation']} is current."
    )
    return Reply(live | {"changed": changed}, text)


@verb("freshness:bind", "--confirm-payload-loaded", acts=True)
@click.option(
    "--confirm-payload-loaded", "loaded", is_flag=True, help="State that you have read the instructions again."
)
def bind(call: Call, loaded: bool) -> Reply:
    """Bind this session to the live generation."""
    with call.work() as work:
        bound = surfaces.bind(work, call.session, loaded=loaded)
    if not (loaded and call.session):
        call.warnings.append("A bind is trusted only with --confirm-payload-loaded and a session id.")
    return Reply(bound, f"Bound generation {bound['boundGeneration']}.")


@verb("freshness:report")
@as_of_option
def report(call: Call, as_of: str | None) -> Reply:
    """Compare this session's generation with the live one. Exits 0 if current, 2 if stale_hard, else 1."""
    with call.report(as_of) as project:
        live = snapshots.latest(project, "generation")
        bound = (
            snapshots.latest_with_key(project, "bind", call.session)
            if call.session
            else snapshots.latest(project, "bind")
        )
        if live and not as_of and surfaces.fingerprints(project) != live["surfaces"]:
            call.warnings.append(
                "The instructions have changed since the live generation was stamped. Run: xledger update"
            )
    found = freshness.report(live, bound, pinned=call.session is not None)
    bound, live = (found[key] or "none" for key in ("boundGeneration", "liveGeneration"))
    lines = [f"{found['state']}: bound generation {bound}, live generation {live}"]
    lines += [f"  {kind}: {', '.join(found[f'{kind}Diffs'])}" for kind in ("hard", "soft") if found[f"{kind}Diffs"]]
    lines += [] if found["ready"] else [found["rebindGuidance"], found["midMissionSafety"]]
    return Reply(found, "\n".join(lines), freshness.EXIT_CODES[found["state"]])
