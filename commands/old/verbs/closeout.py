"""Gates that hold work and its issues together."""

import click

from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services import delivery_branch
from xledger.commands.services.triage import issue_states, repos
from xledger.commands.services.triage.repos import repo_option
from xledger.ledger.errors import BadUsage, GateRefusal, Refusal, command
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.formats.paths import LAYOUTS, stem_of
from xledger.ledger.scope import evidence_gate
from xledger.ledger.wording import counted

NUMBER = click.IntRange(1, 2**31 - 1)


@verb("verify:orphan-active", "--issue 412")
@repo_option
@click.option("--issue", type=NUMBER, metavar="N", help="Only the scopes that come from this issue.")
@click.option("--changed-only", is_flag=True, help="Only the scopes that this branch has touched.")
@click.option("--base-ref", metavar="REF", help="What the branch is against, if not origin's delivery branch.")
@click.option("--skip-gh", is_flag=True, help="Go by the cache alone.")
def orphans(
    call: Call, repo: str | None, issue: int | None, changed_only: bool, base_ref: str | None, skip_gh: bool
) -> Reply:
    """Fail if running work points at a closed issue or a merged pull request, or if that cannot be found out."""
    if issue and changed_only:
        raise click.UsageError("--issue and --changed-only conflict.")
    with call.judging() as acts:
        touched = delivery_branch.touched(acts.project, base_ref, LAYOUTS) if changed_only else None
        running = [each for each in acts.linked_to_issues("active") if each.status == "running"]
    scopes = [each for each in running if touched is None or each.name in map(stem_of, touched)]
    found = issue_states.of(call, scopes, repos.known(call.checkout, repo), offline=skip_gh, only=issue)
    sweep = f"issue {issue}" if issue else "the whole project" if touched is None else "this branch's changes"
    if bad := [each for each in found if each.state != "open"]:
        lines = [
            f"{each.scope.name}: {each.ref} is {each.state}{f' ({each.detail})' * bool(each.detail)}" for each in bad
        ]
        fixes = (each.fix or command("scope:complete", each.scope.name) for each in bad)
        listed = [{"scope": each.scope.name, "ref": str(each.ref), "state": each.state} for each in bad]
        raise Refusal(
            "orphan-active", "\n  ".join([f"In {sweep}:", *lines]), "\n".join(dict.fromkeys(fixes)), orphans=listed
        )
    return Reply(
        {"ok": True, "sweep": sweep, "checked": len(found)}, f"OK: {counted(len(found), 'origin')} open, in {sweep}."
    )


@verb("verify:pr-closeout-attestable", "--pr 418")
@click.option("--pr", type=NUMBER, required=True, metavar="N", help="The pull request.")
@repo_option
def closeout(call: Call, pr: int, repo: str | None) -> Reply:
    """Fail if merging would close the issue of running work whose criteria are unmet. Exits 2 if a lookup fails."""
    from xledger.commands.adapters import github

    repo = repos.required(call.checkout, repo)
    try:
        with github.connected() as client:
            closing = client.closed_by(Ref(repo, pr))
    except github.LookupFailed as failure:
        raise BadUsage(failure.code, failure.message, failure.fix) from None
    unmet = []
    with call.judging() as acts:
        linked = acts.linked_to_issues("active") if closing else []
        for scope in (e for e in linked if any(Ref(r.repo or repo, r.number) in closing for r in origins(e.brief))):
            try:
                evidence_gate.require_evidence(found := acts.load(scope.name), acts.facts.signed_waivers(found))
            except GateRefusal as refusal:
                unmet.append(refusal)
    if unmet:
        message = "\n".join(
            [f"Merging {pr} would close an issue whose work is not attested.", *(e.message for e in unmet)]
        )
        criteria = [each for refusal in unmet for each in refusal.details["unmet"]]
        raise Refusal("unattested", message, "\n".join(each.fix for each in unmet), unmet=criteria)
    return Reply({"ok": True, "closes": list(map(str, closing))}, f"OK: it closes {counted(len(closing), 'issue')}.")
