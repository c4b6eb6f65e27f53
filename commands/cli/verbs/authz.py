from typing import Any, BinaryIO

import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, as_of_option, key_option, limit_option, list_option, person_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.authority import grants, uat
from xledger.ledger.authority.gate import OPERATIONS, Grant, Request
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.authority.terms import TEMPLATES, Terms, in_words
from xledger.ledger.digest import digest
from xledger.ledger.wording import one_line

draft_option = click.option("--draft", type=click.File("rb"), help="The file whose exact content this is for.")
digest_option = click.option("--content-digest", "--digest", metavar="SHA256", help="Or the digest of that content.")


@verb("authz:grant", "--template release-publish --target 1.4.0 --confirm", takes_actor=True, takes_format=True)
@list_option("--operations", "--ops", help=f"What it allows: {', '.join(OPERATIONS)}.")
@click.option(
    "--template", type=click.Choice(list(TEMPLATES)), metavar="NAME", help=f"Or one of {', '.join(TEMPLATES)}."
)
@click.option("--target", type=TEXT, help="The version that a release template is for.")
@list_option("--surfaces", help="Only these paths.")
@click.option("--cohort", help="The batch of fixes that it is for. Under UAT, only a grant with a cohort counts.")
@click.option("--plan-ref", help="Only for this plan.")
@click.option("--repo", metavar="OWNER/NAME", help="Only in this repository.")
@click.option("--branch", help="Only on this branch.")
@list_option("--stories", "--story-ids", help="Only for these stories.")
@list_option("--issues", "--issue-ids", help="Only for these issue numbers.")
@click.option("--expires", "--expires-at", metavar="TIME", help="An ISO time, or a duration such as 2h.")
@click.option("--single-use", is_flag=True, help="The first check that it allows uses it up.")
@draft_option
@digest_option
@click.option("--parent", "parent_scope", metavar="PATH", help="With --draft, the scope that may be decomposed.")
@key_option
@person_option
def grant(
    caller: Caller,
    draft: BinaryIO | None,
    content_digest: str | None,
    parent_scope: str | None,
    key: str | None,
    **other_terms: Any,
) -> Reply:
    """Allow an operation. This needs a person at a terminal."""
    terms = Terms(
        content_digest=_digest(draft, content_digest),
        draft_path=draft.name if draft else None,
        parent=parent_scope,
        **other_terms,
    )
    made = grants.grant(caller, terms, key)
    return Reply(made, f"Granted {_line(made)}")


@verb("authz:revoke", "grant-20260701120000-3fa85f --confirm", takes_actor=True, takes_format=True)
@click.argument("name", metavar="[GRANT]", required=False)
@click.option("--grant-id", metavar="GRANT", help="The same as naming the GRANT.")
@person_option
def revoke(caller: Caller, name: str | None, grant_id: str | None) -> Reply:
    """Withdraw a grant. This needs a person at a terminal."""
    if not (name := name or grant_id):
        raise click.UsageError("Name the grant.")
    done = grants.revoke(caller, name)
    return Reply(done.as_json(), f"Revoked {name}." if done.changed else f"No-op: {name} was already revoked.")


@verb("authz:uat-start", "--campaign july --confirm", takes_actor=True, takes_format=True)
@click.option("--campaign", type=TEXT, required=True, metavar="ID", help="A name for this round of testing.")
@click.option("--note", help="What is being tested.")
@person_option
def uat_start(caller: Caller, campaign: str, note: str | None) -> Reply:
    """Lock the product for user acceptance testing. This needs a person at a terminal."""
    done = uat.start(caller, campaign, note)
    text = f"UAT campaign {campaign} is under way. Changes need an earlier grant that names a cohort."
    return Reply(done.as_json(), text)


@verb("authz:uat-suspend", "--confirm", takes_actor=True, takes_format=True)
@person_option
def uat_suspend(caller: Caller) -> Reply:
    """Lift the UAT lock. This needs a person at a terminal."""
    done = uat.suspend(caller)
    return Reply(done.as_json(), "Suspended UAT." if done.changed else "No-op: no UAT campaign is under way.")


@verb("authz:show", takes_format=True)
@limit_option
@as_of_option
def show(caller: Caller, limit: int | None, as_of: str | None) -> Reply:
    """Show the UAT lock and the grants."""
    found = grants.overview(caller, as_of)
    lines = [f"UAT: {found.campaign or 'none'}", f"Grants: {len(found.active)} active of {len(found.all_grants)}"]
    lines += [f"  {_line(each)}, {signature_standing(each['signedBy'])}" for each in found.active[:limit]]
    return Reply(found.as_json(limit), "\n".join(lines))


@verb("authz:check", "--operation release-publish --target 1.4.0", takes_actor=True, takes_format=True)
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
    caller: Caller,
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
    request = Request(operation, target, repo, branch, work=work_ids, digest=_digest(draft, content_digest))
    permission = grants.check(caller, request, dry_run=dry_run)
    return Reply(permission.as_json(), permission.decision.message)


def _digest(draft: BinaryIO | None, given: str | None) -> str | None:
    if draft:
        return digest(draft.read())
    return given.lower().removeprefix("sha256:") if given else None


def _line(grant: Grant) -> str:
    semantics = grant["semantics"]
    until = semantics["expiresAt"] and clock.shown(semantics["expiresAt"])
    terms = in_words(grant["scope"], until, single_use=semantics["singleUse"])
    return one_line(f"{grant['id']}: {terms} (by {grant['origin'].get('actor')})")
