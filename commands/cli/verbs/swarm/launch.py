import json
import os
from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import out_files
from xledger.commands.cli.options import TEXT, json_in
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.swarm.launch import Launch, launch
from xledger.ledger.formats import exact_json


@verb("swarm:launch", "--stories basket,address --group checkout", takes_actor=True)
@click.option("--stories", multiple=True, metavar="LIST", help="Active stories, by id, name, issue number or path.")
@click.option("--paths", multiple=True, metavar="LIST", help="The same as --stories.")
@click.option("--group", type=TEXT, help="The cohort's name, which goes into each branch's.")
@click.option("--base-branch", "base", metavar="BRANCH", help="Where the branches start, if not the delivery branch.")
@click.option("--output", type=click.Path(dir_okay=False, writable=True), help="Write the manifest here too.")
@click.option("--worktree-map", type=click.File("rb"), help="A JSON array that gives each story's worktree_path.")
@click.option("--no-create-worktrees", is_flag=True, help="Only name the worktrees.")
@click.option("--allocation-plan-id", "plan_id", type=TEXT, help="The plan that was approved. By default, the group.")
@click.option("--batching-rationale", "rationale", type=TEXT, help="Why these stories go together.")
@click.option("--operator-approval", "approval", type=TEXT, help="Who approved it, and where. It is only recorded.")
@click.option("--autonomous", "is_autonomous", is_flag=True, help="Supply a rationale if none is given.")
@click.option("--gate-clearances", type=click.File("rb"), help="A JSON array to pass on in the manifest.")
@click.option("--enforce-gates", is_flag=True, expose_value=False, help="The gates are always enforced.")
@click.option("--no-audit", is_flag=True, help="It has no effect, and says so: a launch is always on record.")
def launch_cohort(caller: Caller, output: str | None, **given: Any) -> Reply:
    """Give each story a worktree and a branch, and print the manifest from which a host starts their workers."""
    tokens = [
        each.strip() for value in (*given["stories"], *given["paths"]) for each in value.split(",") if each.strip()
    ]
    clearances, mapped = (given[key] and json_in(given[key]) for key in ("gate_clearances", "worktree_map"))
    if not tokens:
        raise click.UsageError("Name the stories, with --stories or --paths.")
    if not isinstance(clearances, list | None):
        raise click.UsageError("--gate-clearances must hold a JSON array.")
    if output and not os.access(os.path.dirname(os.path.abspath(output)), os.W_OK):
        raise click.UsageError(f"Cannot write {output}: its folder is missing, or allows no writes.")
    if given["no_audit"]:
        caller.warn("--no-audit has no effect: a launch is always on record.")
    stated = {key: given[key] for key in ("group", "base", "plan_id", "rationale", "approval", "is_autonomous")}
    asked = Launch(tokens, worktree_map=mapped, clearances=clearances, **stated)
    manifest = launch(caller, asked._replace(makes_worktrees=not given["no_create_worktrees"]))
    if output:
        with out_files.created(output) as file:
            file.write(exact_json.dumps(manifest).encode())
    return Reply(manifest, json.dumps(manifest, indent=2))
