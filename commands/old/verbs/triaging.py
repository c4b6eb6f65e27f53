"""Deciding what becomes of an issue."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import click

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.cli.options import as_of_option, dry_run_option, limit_option, reason_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import Verb
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call, verb
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lifecycle import advance
from xledger.commands.services.triage import decision_log, fetch, ingest, repos
from xledger.commands.services.triage.repos import issue_options, repo_option
from xledger.ledger import triage
from xledger.ledger.errors import command
from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.times import before, exact
from xledger.ledger.triage import Decided
from xledger.ledger.wording import counted, one_line

_REJECTED = "<!-- xledger:rejected -->"


def _decide(acts: Acts, ref: Ref, payload: Decided, issue: Object | None = None, **promotion: bool) -> Object:
    """Accepting an issue also ingests it."""
    changed = decision_log.record(acts.work, ref, payload)
    data = {"repo": ref.repo, "issue_number": ref.number, "decision": payload.decision, "changed": changed}
    data |= triage.latest(decision_log.state_of(acts.work, ref)) or {}
    if payload.decision == "reject":
        still = (
            each.name for each in ingest.scopes_of(acts.work, *ref) if each.folder in ("proposed", "pending", "active")
        )
        acts.work.notes += [f"Its scope is still open. To end it: {command('scope:cancel', name)}" for name in still]
    if issue:
        scope, _ = ingest.ingest(acts.work, ref, issue)
        folder = "pending" if promotion.get("auto_promote") else "proposed"
        data["scope"] = summary(advance(acts.work, scope, folder, force=promotion.get("force", False)))
    return data


def _line(data: Object, *, dry_run: bool = False) -> str:
    done = "Would record" if dry_run else "Recorded" if data["changed"] else "No-op: already"
    return f"{done} {data['decision']} for {data['repo']}#{data['issue_number']}" + (
        f": {data['scope']['path']}" if "scope" in data else "."
    )


def _record(
    call: Call, ref: Ref, payload: Decided, issue: Object | None = None, *, dry_run: bool = False, **promotion: bool
) -> Reply:
    with call.acts(dry_run=dry_run) as acts:
        data = _decide(acts, ref, payload, issue, **promotion)
    return Reply(data | {"dry_run": dry_run}, _line(data, dry_run=dry_run))


@verb("triage:accept", "412 --auto-promote", acts=True)
@issue_options
@click.option("--auto-promote", is_flag=True, help="Also promote it.")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
@reason_option
def accept(call: Call, reason: str | None, auto_promote: bool, force: bool, **named: Any) -> Reply:
    """Accept an issue, and ingest it as a proposed scope."""
    ref = repos.issue_named(call.checkout, **named)
    payload = Decided(ref.repo, "accept", reason)
    return _record(call, ref, payload, fetch.issue(call.checkout, ref), auto_promote=auto_promote, force=force)


@verb("triage:reject", '412 --reason "Out of scope"', acts=True)
@issue_options
@reason_option
@dry_run_option
def reject(call: Call, reason: str | None, dry_run: bool, **named: Any) -> Reply:
    """Reject an issue, and close it on GitHub with the reason. With no token, or --offline, it is only recorded."""
    ref = repos.issue_named(call.checkout, **named)
    payload = Decided(ref.repo, "reject", reason)
    rehearsal = _record(call, ref, payload, dry_run=True)
    if dry_run:
        return rehearsal._replace(
            text=f"{rehearsal.text}{' With a token, it would be closed on GitHub.' * (not call.offline)}"
        )
    _close(call, ref, reason)
    return _record(call, ref, payload)


def _close(call: Call, ref: Ref, reason: str | None) -> None:
    """GitHub goes first, and each step looks before it writes, so a run that failed midway can be repeated."""
    if call.offline or not repos.token():
        call.warnings.append("GitHub was not told. To close what is rejected, run this again online, with GH_TOKEN.")
        return
    from xledger.commands.adapters import github

    with github.connected() as client, issue_cache.opened(call.checkout) as cache:
        if (issue := client.issue(ref)).state == "open":
            if not any(_REJECTED in each for each in client.comments(ref)):
                client.comment(
                    ref, f"Rejected in triage{f': {markdown.quiet(reason)}' if reason else '.'}\n\n{_REJECTED}"
                )
            client.close(ref)
            issue = issue.model_copy(update={"state": "closed", "state_reason": "not_planned"})
        cache.put(ref.repo, [issue], clock.now())


def _plain(decision: Any, example: str, help: str, *options: Callable[[Any], Any]) -> Verb:
    def run(call: Call, issue: str | None, flagged: str | None, repo: str | None, **details: Any) -> Reply:
        ref = repos.issue_named(call.checkout, issue, flagged, repo)
        if decision == "mark-duplicate":
            details["linked_to"] = details.pop("of") or details["linked_to"]
            if details["linked_to"] in (None, ref.number):
                raise click.UsageError("Name the other issue that this one repeats, with --of.")
        return _record(call, ref, Decided(ref.repo, decision, **details))

    run.__doc__ = help
    for option in (click.option("--reason", "--comment", help="Why, for the record."), *options, issue_options):
        option(run)
    return verb(f"triage:{decision}", example, acts=True)(run)


NUMBER = click.IntRange(1, 10**15)
defer = _plain("defer", "412", "Put an issue off.", click.option("--resume-on", help="What would bring it back."))
needs_ac = _plain("needs-ac", "412", "Flag an issue as lacking acceptance criteria.")
reset = _plain("reset", "412", "Take back the decision on an issue. Any scope that it has stays.")
duplicate = _plain(
    "mark-duplicate",
    "412 --of 77",
    "Record that an issue repeats another.",
    click.option("--of", type=NUMBER, metavar="N", help="The other issue, as a flag."),
    click.argument("linked_to", metavar="[OTHER]", type=NUMBER, required=False),
)


def _in_bulk(decision: Any) -> Verb:
    @repo_option
    @click.option("--label", "labels", multiple=True, help="Only with this label. Repeatable.")
    @click.option("--author", help="Only by this login.")
    @click.option(
        "--age-days", type=click.IntRange(0, 10**6), metavar="N", help="Only those opened at least N days ago."
    )
    @click.option("--all", "everything", is_flag=True, help="With no filter. Closing every issue on GitHub takes this.")
    @click.option("--re-action", is_flag=True, help="Also those that were deferred or lack criteria.")
    @reason_option
    @limit_option
    @dry_run_option
    def run(
        call: Call,
        repo: str | None,
        reason: str | None,
        limit: int | None,
        dry_run: bool,
        re_action: bool,
        everything: bool,
        **filters: Any,
    ) -> Reply:
        repo, is_unfiltered = repos.required(call.checkout, repo), not (everything or limit or any(filters.values()))
        if decision == "reject" and is_unfiltered and not (dry_run or call.offline) and repos.token():
            raise click.UsageError("That would close every undecided issue. Give a filter, or --all.")
        matching, payload = _matching(call, repo, **filters), Decided(repo, decision, reason)
        with call.acts(dry_run=True) as acts:
            standing = {ref: triage.latest(decision_log.state_of(acts.work, ref)) for ref in matching}
        due = [
            ref for ref, row in standing.items() if not row or (re_action and row["decision"] not in triage.TERMINAL)
        ][:limit]
        for ref in due if decision == "reject" and not dry_run else ():
            _close(call, ref, reason)
            _record(call, ref, payload)
        with call.acts(dry_run=dry_run) as acts:
            done = [
                _decide(acts, ref, payload, matching[ref] if decision == "accept" else None) | {"changed": True}
                for ref in due
            ]
        lines = [*(_line(each, dry_run=dry_run) for each in done), f"{counted(len(done), 'issue')} in all."]
        return Reply({"decided": done, "skipped": len(matching) - len(due), "dry_run": dry_run}, "\n".join(lines))

    run.__doc__ = f"As triage:{decision}, for each open issue in the cache that matches and has no decision."
    return verb(f"triage:bulk-{decision}", "--label stale --dry-run", acts=True)(run)


def _matching(
    call: Call, repo: str, labels: tuple[str, ...], author: str | None, age_days: int | None
) -> dict[Ref, Object]:
    cutoff = "~" if age_days is None else exact(before(clock.now(), timedelta(days=age_days)))
    return {
        ref: issue
        for ref, issue in ingest.cached(call.checkout, repo, labels).items()
        if (not author or issue["author"].lower() == author.lower()) and (issue["created_at"] or "~") <= cutoff
    }


bulk_accept, bulk_reject, bulk_defer, bulk_needs_ac = map(_in_bulk, ("accept", "reject", "defer", "needs-ac"))


def _rows(call: Call, as_of: str | None, named: Object) -> tuple[Ref, triage.Triage]:
    ref = repos.issue_named(call.checkout, **named)
    with call.work(dry_run=True) as work:
        decision_log.state_of(work, ref)
        return ref, work.stream(triage.stream_of(ref)).as_of(as_of).state or ()


@verb("triage:status", "412")
@issue_options
@as_of_option
def status(call: Call, as_of: str | None, **named: Any) -> Reply:
    """Show the decision that stands on an issue."""
    ref, rows = _rows(call, as_of, named)
    row = triage.latest(rows)
    text = (
        f"{row['decision']}, by {row.get('actor')} at {row['timestamp']} {row.get('reason', '')}"
        if row
        else "untriaged"
    )
    return Reply(row or {"repo": ref.repo, "issue_number": ref.number, "decision": None}, one_line(f"{ref}: {text}"))


@verb("triage:history", "412")
@issue_options
@limit_option
@as_of_option
def history(call: Call, limit: int | None, as_of: str | None, **named: Any) -> Reply:
    """List the decisions on an issue, oldest first."""
    found = [each.fields for each in sorted(_rows(call, as_of, named)[1], key=lambda each: each.counts_from)][:limit]
    rows = [[each.get(key) for key in ("timestamp", "decision", "actor", "reason")] for each in found]
    return Reply(found, Table(("When", "Decision", "Actor", "Reason"), rows, "No decisions."))
