"""Running the review loop."""

import os
import shlex
import shutil
import sqlite3
from contextlib import ExitStack

import click

from xledger.commands.adapters import git
from xledger.commands.cli import output
from xledger.commands.cli.options import SECONDS, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services import delivery_branch
from xledger.commands.services.reviews.drive import Driver, Plan
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.store import database
from xledger.ledger.store.event import digest


@verb("drive", "rate-limit --build ./build.sh --review ./review.sh --fix ./fix.sh", claimed=True)
@scope_argument
@click.option("--build", metavar="CMD", help="What builds it. Like the next four, it can be set in policy `drive`.")
@click.option("--review", metavar="CMD", help="What reviews it.")
@click.option("--fix", metavar="CMD", help="What fixes the blocking findings.")
@click.option("--max", type=click.IntRange(1, 1000), metavar="N", help="At most N reviews in all (5).")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The limit for each command (3600).")
@click.option("--resume", is_flag=True, help="Go on from the last finished phase.")
@click.option("--no-build", is_flag=True, help="Start with the review.")
@click.option("--rebuild", is_flag=True, help="Build even if a build is on record.")
def drive(
    call: Call,
    scope: str,
    max: int | None,
    timeout: float | None,
    resume: bool,
    no_build: bool,
    rebuild: bool,
    **given: str | None,
) -> Reply:
    """Build a scope, then review and fix it until a review passes.

    Exits 0 on a pass, 1 at the ceiling, 2 with no usable report, 3 when fixing does not converge or the breaker
    trips, 4 if the scope is not ready, and 64 if the run could not start.
    """
    if no_build and rebuild:
        raise click.UsageError("--no-build and --rebuild conflict.")
    if call.checkout.repository is None:
        raise BadUsage("no-git", "Each fix is committed, and this is no git checkout.", "git init")
    with call.acts(dry_run=True) as acts:
        name, policy = acts.load(scope).name, acts.policy["drive"]
        builds = rebuild or not (no_build or acts.review(name).built)
        ceiling = max or policy["max"]
        if ceiling > 1 and delivery_branch.is_protected(acts.project, branch := git.branch(call.checkout)):
            output.show_warning(f"Each fix will be committed to {branch}, where policy allows no commits.")
    phases = ["build"] * builds + ["review"] + ["fix"] * (ceiling > 1)
    commands = {phase: _split(call, phase, given[phase] or policy[phase]) for phase in phases}
    driver = Driver(call, name, Plan(commands, ceiling, timeout or policy["timeoutSeconds"]))
    with ExitStack() as stack:
        try:
            stack.enter_context(
                database.write_lock(f"{call.checkout.database}-{digest(name.encode())[:8]}", patience=0)
            )
        except sqlite3.OperationalError:
            raise Refusal("driven", f"Another process is driving {name}.", "Let it finish, or stop it.") from None
        driver.start(resume=resume, rebuild=rebuild)
        stop = driver.run()
    data = {
        "scope": name,
        "exit_code": stop.exit_code,
        "reason": stop.reason,
        "phases": driver.phases,
        "log": driver.log,
    }
    return Reply(data, f"{stop.reason}\nThe commands' output is in {driver.log}", stop.exit_code)


def _split(call: Call, phase: str, line: str | None) -> list[str]:
    if not (line and line.strip()):
        raise click.UsageError(f"Give --{phase}, or set policy drive.{phase}.")
    try:
        # On Windows a backslash is part of a path, and no escape.
        program, *args = shlex.split(line.replace(os.sep, os.sep * 2) if os.name == "nt" else line)
    except ValueError as error:
        raise click.UsageError(f"--{phase}: {error}.") from None
    if not (found := shutil.which(call.checkout.full(program) if os.path.dirname(program) else program)):
        raise click.UsageError(f"--{phase}: {program} is not a program that can be run.")
    return [found, *args]
