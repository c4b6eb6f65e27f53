"""Grants, and the UAT lock."""

import os
from datetime import datetime
from typing import Any, BinaryIO

import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.terminal import require_person
from xledger.commands.cli.options import TEXT, as_of_option, confirm_option, key_option, limit_option, list_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services import signatures
from xledger.commands.services.authority import grant_check
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.authority import gate, grants
from xledger.ledger.authority.gate import OPERATIONS, Request
from xledger.ledger.authority.grants import TEMPLATES
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.store.event import digest
from xledger.ledger.times import duration, exact, instant, timestamp
from xledger.ledger.wording import one_line


def _digest(draft: BinaryIO | None, given: str | None) -> str | None:
    return digest(draft.read()) if draft else given and given.lower().removeprefix("sha256:")


draft_option = click.option("--draft", type=click.File("rb"), help="A file, for the digest of its exact content.")
digest_option = click.option("--content-digest", "--digest", metavar="SHA256", help="Or that digest itself.")


@verb("authz:grant", "--template release-publish --target 1.4.0 --confirm", acts=True, formats=True)
@list_option("--operations", "--ops", help=f"What it allows: {', '.join(OPERATIONS)}.")
@click.option(
    "--template", type=click.Choice(list(TEMPLATES)), metavar="NAME", help=f"Or one of {', '.join(TEMPLATES)}."
)
@click.option("--target", type=TEXT, help="The version that a release template is for.")
@list_option("--surfaces", help="Only these paths.")
@click.option("--cohort", "cohortId", help="The fix cohort. Under UAT only a grant that has one counts.")
@click.option("--plan-ref", "planRef", help="Only for this plan.")
@click.option("--repo", metavar="OWNER/NAME", help="Only in this repository.")
@click.option("--branch", help="Only on this branch.")
@list_option("--stories", "--story-ids", help="Only for these stories.")
@list_option("--issues", "--issue-ids", help="Only for these issue numbers.")
@click.option("--expires", "--expires-at", metavar="TIME", help="An ISO time, or a duration such as 2h.")
@click.option("--single-use", is_flag=True, help="The first check that it passes spends it.")
@draft_option
@digest_option
@click.option("--parent", "parentPath", metavar="PATH", help="With --draft, the scope that may be decomposed.")
@key_option
@confirm_option
def grant(
    call: Call,
    template: str | None,
    expires: str | None,
    single_use: bool,
    key: str | None,
    confirm: bool,
    **given: Any,
) -> Reply:
    """Allow an operation. This needs a person at a terminal."""
    scope, expiry = _scope(call, template, **given), _expiry(expires, template)
    name = f"grant-{clock.now():%Y%m%d%H%M%S}-{os.urandom(3).hex()}"
    granted = grants.Granted(name, scope, timestamp(exact(expiry)) if expiry else None, single_use, template)
    terms = _terms(grants.UNBOUND | scope, granted.expires_at, single_use=single_use)
    with call.reading() as project:
        grants.require_unlocked(snapshots.uat(project))  # before the prompt, and again under the turn
        require_person(f"allow {terms}", call.actor, confirm=confirm)
        stream = snapshots.shared_stream(project, "grant", name)
        granted = signatures.signed(project, stream, granted, call.actor, key)
    with call.work() as work:
        grants.require_unlocked(snapshots.uat(work.project))
        made = local_events.record(work, stream, [granted])
    if gate.fault(made, work.now):
        call.warnings.append("This grant has already expired.")
    return Reply(made, f"Granted {_line(made)}")


def _scope(
    call: Call,
    template: str | None,
    operations: list[str],
    target: str | None,
    surfaces: list[str],
    stories: list[str],
    issues: list[str],
    draft: BinaryIO | None,
    content_digest: str | None,
    **bindings: str | None,
) -> Object:
    if bindings["parentPath"] and draft:
        operations = [*operations, gate.DECOMPOSE]
        bindings |= {"targetPath": draft.name, "worktree": call.checkout.root}
        with call.reading() as project:
            bindings["parentPath"] = (
                UnitOfWork(project).briefs.load(resolve(project, bindings["parentPath"] or "")).place.path
            )
    operations = list(dict.fromkeys([*(TEMPLATES[template].operations if template else ()), *operations]))
    if not operations or not set(operations) <= set(OPERATIONS):
        raise click.UsageError(f"Give --template, or --operations from: {', '.join(OPERATIONS)}.")
    if template in gate.RELEASES and not target:
        raise click.UsageError(f"The template {template} needs --target.")
    if not all(issue.lstrip("#").isdecimal() and len(issue) < 12 for issue in issues):
        raise click.UsageError("--issues takes numbers.")
    versions = [target.removeprefix("v"), "v" + target.removeprefix("v")] if target else []
    scope: Object = {
        "operations": operations,
        "surfaces": surfaces + versions,
        "contentDigest": _digest(draft, content_digest),
    }
    scope |= {"storyIds": stories, "issueIds": [int(issue.lstrip("#")) for issue in issues], **bindings}
    return {key: value for key, value in scope.items() if value}


def _expiry(expires: str | None, template: str | None) -> datetime | None:
    if expires is None:
        return clock.now() + TEMPLATES[template].life if template else None
    life = duration(expires)
    expiry = clock.now() + life if life is not None and life.days < 100_000 else instant(expires)
    if expiry is None:
        raise click.BadParameter(f"{expires!r} is neither an ISO time nor a duration.", param_hint="--expires")
    return expiry


def _terms(scope: Object, expiry: str | None, *, single_use: bool) -> str:
    bindings = {key: value for key, value in scope.items() if value and key != "operations"}
    parts = [", ".join(scope["operations"])]
    parts += [f"{key}={','.join(map(str, each)) if isinstance(each, list) else each}" for key, each in bindings.items()]
    return one_line(" ".join([*parts, f"until {expiry}" if expiry else "with no end", "once" * single_use]))


def _line(grant: Object) -> str:
    terms = _terms(grant["scope"], grant["semantics"]["expiresAt"], single_use=grant["semantics"]["singleUse"])
    return one_line(f"{grant['id']}: {terms} (by {grant['origin'].get('actor')})")


@verb("authz:revoke", "grant-20260701120000-3fa85f --confirm", acts=True, formats=True)
@click.argument("name", metavar="[GRANT]", required=False)
@click.option("--grant-id", metavar="GRANT", help="The grant, as a flag.")
@confirm_option
def revoke(call: Call, name: str | None, grant_id: str | None, confirm: bool) -> Reply:
    """Withdraw a grant. This needs a person at a terminal."""
    if not (name := name or grant_id):
        raise click.UsageError("Name the grant.")
    require_person(f"revoke {name}", call.actor, confirm=confirm)
    with call.work() as work:
        grants.require_unlocked(snapshots.uat(work.project))
        stream = snapshots.shared_stream(work.project, "grant", name)
        if (found := work.stream(stream).state) is None:
            raise Refusal("grant-not-found", f"There is no grant {name}.", command("authz:show"))
        revoked = local_events.record(work, stream, grants.revoke(found))
    return Reply(revoked, f"Revoked {name}." if work.events else f"No-op: {name} was already revoked.")


@verb("authz:uat-start", "--campaign july --confirm", acts=True, formats=True)
@click.option("--campaign", type=TEXT, required=True, metavar="ID", help="A name for it.")
@click.option("--note", help="What is being tested.")
@confirm_option
def uat_start(call: Call, campaign: str, note: str | None, confirm: bool) -> Reply:
    """Lock the product for user acceptance testing. This needs a person at a terminal."""
    require_person("start UAT", call.actor, confirm=confirm)
    with call.work() as work:
        grants.require_unlocked(snapshots.uat(work.project))
        state = local_events.record(
            work, snapshots.shared_stream(work.project, "uat"), [grants.UatStarted(campaign, note)]
        )
    return Reply(state, f"UAT campaign {campaign} is under way. Changes need an earlier grant that names a cohort.")


@verb("authz:uat-suspend", "--confirm", acts=True, formats=True)
@confirm_option
def uat_suspend(call: Call, confirm: bool) -> Reply:
    """Lift the UAT lock. This needs a person at a terminal."""
    require_person("suspend UAT", call.actor, confirm=confirm)
    with call.work() as work:
        payloads = grants.suspend(snapshots.uat(work.project))
        state = local_events.record(work, snapshots.shared_stream(work.project, "uat"), payloads)
    return Reply(state or grants.UNLOCKED, "Suspended UAT." if payloads else "No-op: no UAT campaign is under way.")


@verb("authz:show", formats=True)
@limit_option
@as_of_option
def show(call: Call, limit: int | None, as_of: str | None) -> Reply:
    """Show the UAT lock and the grants."""
    now = instant(as_of) or clock.now()
    with call.report(as_of) as project:
        uat, known = snapshots.uat(project), grant_check.with_signers(project, now)
    active = [each for each in gate.in_force(known, uat) if gate.fault(each, now) is None]
    lines = [f"UAT: {gate.campaign_of(uat) or 'none'}", f"Grants: {len(active)} active of {len(known)}"]
    data = {"state": uat or grants.UNLOCKED, "activeGrants": active[:limit], "allGrants": known[:limit]}
    return Reply(
        data,
        "\n".join(lines + [f"  {_line(each)}, {signature_standing(each['signedBy'])}" for each in active[:limit]]),
    )


@verb("authz:check", "--operation release-publish --target 1.4.0", acts=True, formats=True)
@click.option(
    "--operation", type=click.Choice(OPERATIONS), metavar="OP", required=True, help="What you are about to do."
)
@click.option("--target", "--path", "--surface", help="The version to release, or the path to change.")
@click.option("--repo", metavar="OWNER/NAME", help="The repository, if not origin.")
@click.option("--branch", help="The branch, if not the current one.")
@list_option(
    "--for", "--plan-ref", "--story", "--issue", "work_ids", help="The plans, stories and issues that this is for."
)
@draft_option
@digest_option
@click.option("--dry-run", is_flag=True, help="Only answer: spend nothing and record nothing.")
def check(
    call: Call,
    operation: str,
    target: str | None,
    repo: str | None,
    branch: str | None,
    work_ids: list[str],
    draft: BinaryIO | None,
    content_digest: str | None,
    dry_run: bool,
) -> Reply:
    """Exit 0 if a person has allowed the operation, spending a single-use grant; else exit 1."""
    named = [*work_ids, *(stem_of(each).lstrip("#") for each in work_ids)]
    request = Request(operation, target, repo, branch, None, named, _digest(draft, content_digest))
    variables = (each.bypass for each in TEMPLATES.values() if operation in each.operations)
    with call.work(dry_run=dry_run) as work:
        _, decision = grant_check.check(
            work, [request], next((name for name in variables if os.environ.get(name) == "1"), None)
        )
        campaign = gate.campaign_of(snapshots.uat(work.project))
    if not decision.allowed:
        raise decision.refusal(request, campaign)
    data = {
        "allowed": True,
        "code": decision.code,
        "message": decision.message,
        "grant": decision.grant and decision.grant["id"],
    }
    return Reply(data, decision.message)
