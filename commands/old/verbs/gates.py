"""Gates to pass before work starts."""

import os
from typing import BinaryIO

import click

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import plain
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services import delivery_branch, work_digest
from xledger.commands.services.results import summary
from xledger.ledger.errors import Refusal, command
from xledger.ledger.scope import preflight as starting
from xledger.ledger.scope.state import Scope
from xledger.ledger.tool_guard import postures
from xledger.ledger.wording import first_few

scope_argument = click.argument("scope", required=False)
path_option = click.option("--vbrief-path", "--xbrief-path", "path", metavar="SCOPE", help="The scope, as a flag.")
quiet_option = click.option("--quiet", is_flag=True, help="Say nothing if it passes.")


def _startable(call: Call, reference: str | None) -> Scope:
    if not reference:
        raise click.UsageError("Name the scope.")
    with call.judging() as acts:
        scope = acts.load(reference)
        starting.require_running(scope)
        starting.require_coverage(scope, acts.policy["projectInvariants"])
        acts.require_dependencies(scope)
        acts.require_workable(scope)
    return scope


@verb("xbrief:preflight", "rate-limit")
@scope_argument
@path_option
def preflight(call: Call, scope: str | None, path: str | None) -> Reply:
    """Check that a scope is running, that nothing stops work on it, and that this session may implement."""
    postures.require_within_ceiling(postures.stance(os.environ, {}))
    found = _startable(call, scope or path)
    return Reply({"ready": True, **summary(found)}, f"OK: {found.name} is ready for implementation.")


@verb("verify:story-ready", "--vbrief-path xbrief/active/2026-07-01-rate-limit.xbrief.json")
@scope_argument
@path_option
@click.option("--allow-dirty", is_flag=True, help="Start although other work is uncommitted.")
@click.option("--allocation-context", "envelope", type=click.File("rb"), help="The dispatch, in Markdown.")
def story_ready(call: Call, scope: str | None, path: str | None, allow_dirty: bool, envelope: BinaryIO | None) -> Reply:
    """Check that a scope is running, that the working tree is clean, and that a cohort's dispatch has consent."""
    found = _startable(call, scope or path)
    starting.require_consent(plain(envelope.read()).decode(errors="replace") if envelope else "")
    with call.reading() as project:
        dirty = [] if allow_dirty else work_digest.changed(project)
    if dirty:
        message = f"The working tree has uncommitted work: {', '.join(first_few(dirty, 10))}."
        raise Refusal("dirty-tree", message, "Commit or stash it, or pass --allow-dirty.", files=dirty)
    return Reply({"ready": True, **summary(found)}, f"OK: {found.name} is ready to start.")


@verb("verify:branch")
@click.option("--default-branch", "named", multiple=True, metavar="NAME", help="Protect this one instead. Repeatable.")
@quiet_option
def branch(call: Call, named: tuple[str, ...], quiet: bool) -> Reply:
    """Fail on the default branch, unless policy allows commits to it."""
    if call.checkout.repository is None:
        raise click.UsageError("This is no git checkout.")
    with call.report(None, or_blank=True) as project:
        protected = delivery_branch.is_protected(project, current := git.branch(call.checkout), named)
    if protected:
        fix = f"git switch -c NAME, or, to change the policy: {command('policy:allow-direct-commits', '--confirm')}"
        raise Refusal("default-branch", f"Policy allows no commits to {current}.", fix)
    return Reply({"ok": True, "branch": current}, f"OK: on {current or 'a detached HEAD'}." * (not quiet))


@verb("verify:wip-cap")
@click.option("--allow-over-cap", is_flag=True, help="Only warn.")
@quiet_option
def wip_cap(call: Call, allow_over_cap: bool, quiet: bool) -> Reply:
    """Fail if the WIP cap leaves no room for another promotion."""
    with call.judging() as acts:
        count, cap = acts.in_progress(), acts.policy["wipCap"]
        if over := acts.admit(1, force=True):
            message = f"WIP cap reached: {count} scopes are in pending/ and active/; the cap is {cap}."
            if not allow_over_cap:
                raise Refusal("wip-cap", message, "Finish or demote a scope, or pass --allow-over-cap.", **over)
            call.warnings.append(message)
    return Reply(
        {"ok": True, "count": count, "cap": cap}, f"OK: {count} in progress, with a cap of {cap}." * (not quiet)
    )
