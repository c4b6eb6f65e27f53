"""Keeping scopes and their issues in step."""

from typing import Any

import click

from xledger.commands.cli.options import dry_run_option, scope_argument
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.call import Call, verb
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lifecycle import advance
from xledger.commands.services.triage import ingest as ingesting
from xledger.commands.services.triage import issue_states, repos
from xledger.commands.services.triage.repos import issue_options, repo_option
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats import markdown
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.scope import evidence_gate, transitions
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import digest
from xledger.ledger.wording import counted


@verb("issue:ingest", "412", acts=True)
@issue_options
@click.option("--all", "everything", is_flag=True, help="Every open issue in the cache.")
@click.option("--label", "labels", multiple=True, help="With --all, only with this label. Repeatable.")
@click.option(
    "--status", type=click.Choice(["proposed", "pending", "active"]), default="proposed", help="Where it lands."
)
@dry_run_option
def ingest(call: Call, everything: bool, labels: tuple[str, ...], status: str, dry_run: bool, **named: Any) -> Reply:
    """Make a scope of an issue, with its checklist as criteria. An issue that has a scope gets no second one."""
    from xledger.commands.services.triage import fetch

    if everything:
        issues = ingesting.cached(call.checkout, repos.required(call.checkout, named["repo"]), labels)
    else:
        issues = {(ref := repos.issue_named(call.checkout, **named)): fetch.issue(call.checkout, ref)}
    done = []
    with call.acts(dry_run=dry_run) as acts:
        for ref, issue in issues.items():
            scope, is_new = ingesting.ingest(acts.work, ref, issue)
            scope = advance(acts.work, scope, status) if is_new else scope
            done.append({"issue": ref.number, "created": is_new, **summary(scope)})
    made = "Would create" if dry_run else "Created"
    lines = [f"{made if each['created'] else 'No-op: it has'} {each['path']}" for each in done]
    return Reply({"scopes": done, "dry_run": dry_run}, "\n".join(lines) or "No issue matches.")


@verb("issue:sync-from-xbrief", "rate-limit --dry-run")
@scope_argument
@repo_option
@click.option("--allow-cross-repo", is_flag=True, help="Also write to an issue of another repository.")
@dry_run_option
def sync(call: Call, scope: str, repo: str | None, allow_cross_repo: bool, dry_run: bool) -> Reply:
    """Comment on a scope's issue with its status and criteria, unless the last such comment says the same."""
    with call.acts(dry_run=True) as acts:
        found = acts.load(scope)
    if not (ref := next(iter(origins(found.brief)), None)):
        raise Refusal("no-origin", f"{found.name} refers to no issue.", "Add a github-issue to its plan.references.")
    if not (ref.repo and allow_cross_repo):
        own = repos.required(call.checkout, repo)
        if not ref.is_in(own):
            raise Refusal(
                "cross-repo", f"{ref} is not in {own}.", "To write to it all the same, add --allow-cross-repo."
            )
        ref = Ref(own, ref.number)
    text = _comment(found)
    mark = f"<!-- xledger:sync {digest(found.name.encode())[:12]} "
    body, posted = f"{text}\n\n{mark}{digest(text.encode())[:16]} -->", False
    if not dry_run:
        from xledger.commands.adapters import github

        with github.connected() as client:
            if posted := [each.strip()[-20:] for each in client.comments(ref) if mark in each][-1:] != [body[-20:]]:
                client.comment(ref, body)
    done = (
        f"Would comment on {ref}:\n{body}"
        if dry_run
        else f"Commented on {ref}."
        if posted
        else f"No-op: {ref} is up to date."
    )
    return Reply({"issue": str(ref), "posted": posted, "dry_run": dry_run, "body": body}, done)


def _comment(scope: Scope) -> str:
    lines = [
        f"- [{'x' if each.met else ' '}] {markdown.quiet(each.criterion.item.title)}"
        for each in evidence_gate.judgements(scope)
    ]
    return "\n".join([f"Scope {markdown.quiet(scope.brief.title)} is **{scope.status}**.", "", *lines]).strip()


@verb("reconcile:issues", "--apply-lifecycle-fixes --dry-run", acts=True, formats=True)
@repo_option
@click.option("--apply-lifecycle-fixes", "apply", is_flag=True, help="End that work, as far as the gates allow.")
@dry_run_option
def reconcile(call: Call, repo: str | None, apply: bool, dry_run: bool) -> Reply:
    """List the open scopes whose issues are all closed. Exits 1 if a lookup fails.

    A fix cancels work whose issue was not planned, and completes active work that passes its gate.
    """
    with call.acts(dry_run=True) as acts:
        scopes = acts.linked_to_issues("proposed", "pending", "active")
    found = issue_states.of(call, scopes, repos.known(call.checkout, repo), offline=call.offline)
    undecided = {each.scope.name for each in found if each.state in ("open", "unresolved")}
    closed = {each.scope.name: each for each in found if each.state == "closed" and each.scope.name not in undecided}
    rows = []
    with call.acts(dry_run=dry_run or not apply) as acts:
        for name, origin in closed.items():
            unwanted, why = origin.detail in ("not_planned", "duplicate"), f"{origin.ref} is closed"
            fix, error = "cancel" if unwanted else "complete", None
            try:
                acts.call.claimed = not unwanted
                scope = acts.load(name)
                acts.briefs.apply(name, transitions.cancel(scope, why) if unwanted else acts.complete(scope, why))
            except Refusal as refusal:
                error = refusal.as_json()
            rows.append(
                {
                    "scope": name,
                    "issue": str(origin.ref),
                    "fix": fix,
                    "applied": apply and not (dry_run or error),
                    "error": error,
                }
            )
    unresolved = [
        {"scope": e.scope.name, "issue": str(e.ref), "cause": e.detail} for e in found if e.state == "unresolved"
    ]
    call.warnings += [f"A lookup failed. Fix: {each.fix}" for each in found if each.fix]
    cells = [(each["scope"], each["issue"], _outcome(each)) for each in rows]
    cells += [(each["scope"], each["issue"], f"unresolved: {each['cause']}") for each in unresolved]
    table = Table(("Scope", "Issue", "Outcome"), cells, f"No closed issue among {counted(len(found), 'origin')}.")
    return Reply({"closed": rows, "unresolved": unresolved}, table, int(bool(unresolved)))


def _outcome(row: dict[str, Any]) -> str:
    if row["error"]:
        return f"closed, but: {row['error']['message']}"
    return f"{row['fix']}: done" if row["applied"] else f"closed: {command('scope:' + row['fix'], row['scope'])}"
