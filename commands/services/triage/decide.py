"""Deciding what becomes of an issue, or of many at once."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.site import site_of
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lifecycle import advance
from xledger.commands.services.service import service
from xledger.commands.services.triage import decision_log, repos
from xledger.commands.services.triage.ingest import ingest_in, open_issues, scopes_of
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import triage
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.issue_rules import resume
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import before, exact
from xledger.ledger.triage import Decided

BulkDecision = Literal["accept", "reject", "defer", "needs-ac"]


class Outcome(NamedTuple):
    """What a decision did to one issue."""

    ref: Ref
    decision: str
    changed: bool
    standing: Object | None
    """The fields of the decision that now stands. There is none after a reset."""
    scope: Scope | None = None
    """The scope of an issue that was accepted."""

    def as_json(self) -> Object:
        data = {"repo": self.ref.repo, "issue_number": self.ref.number, "decision": self.decision}
        data |= {"changed": self.changed, **(self.standing or {})}
        if self.scope:
            data["scope"] = summary(self.scope)
        return data


class OneDecided(NamedTuple):
    outcome: Outcome
    dry_run: bool = False

    def as_json(self) -> Object:
        return self.outcome.as_json() | {"dry_run": self.dry_run}


class ManyDecided(NamedTuple):
    outcomes: list[Outcome]
    skipped: int
    """How many issues matched, but had a decision already or were over the limit."""
    dry_run: bool

    def as_json(self) -> Object:
        return {"decided": [each.as_json() for each in self.outcomes], "skipped": self.skipped, "dry_run": self.dry_run}


class Selection(NamedTuple):
    """Which of the cache's open issues a bulk decision is for."""

    repo: str | None = None
    labels: Sequence[str] = ()
    author: str | None = None
    min_age_days: int | None = None
    limit: int | None = None
    everything: bool = False
    """Whether the caller has said that having no filter is meant."""
    reconsider: bool = False
    """Whether to include the issues whose decision is not final."""

    @property
    def is_deliberate(self) -> bool:
        return bool(self.everything or self.labels or self.author or self.min_age_days or self.limit)


@service
def accept(
    caller: Caller,
    issue: str | None,
    repo: str | None = None,
    reason: str | None = None,
    *,
    promote: bool = False,
    force: bool = False,
) -> OneDecided:
    """Accept an issue and ingest it. `force` lets the promotion go over the WIP cap."""
    from xledger.commands.services.triage import fetch

    ref = repos.issue_named(caller.checkout, issue, repo)
    fields = fetch.issue(caller.checkout, ref)
    with write(caller, "triage:accept") as work:
        outcome = _record_in(work, ref, Decided(ref.repo, "accept", reason))
        scope = ingest_in(work, ref, fields).scope
        if promote:
            scope = advance(work, scope, "pending", force=force)
    return OneDecided(outcome._replace(scope=scope))


@service
def reject(
    caller: Caller, issue: str | None, repo: str | None = None, reason: str | None = None, *, dry_run: bool = False
) -> OneDecided:
    """Reject an issue, and close it on the forge if there is a token and the caller is not offline."""
    ref = repos.issue_named(caller.checkout, issue, repo)
    payload = Decided(ref.repo, "reject", reason)
    # A dry run always comes first, so that nothing is closed on the forge for a caller that the ledger would refuse.
    trial = _record(caller, "triage:reject", ref, payload, dry_run=True)
    return trial if dry_run else _close_and_record(caller, "triage:reject", ref, payload)


@service
def defer(
    caller: Caller, issue: str | None, repo: str | None = None, reason: str | None = None, resume_on: str | None = None
) -> OneDecided:
    ref = repos.issue_named(caller.checkout, issue, repo)
    if resume_on and not resume.is_understood(resume_on):
        caller.warn(f"That is kept as a note, and will not bring the issue back. A condition is {resume.FORMS}.")
    return _record(caller, "triage:defer", ref, Decided(ref.repo, "defer", reason, resume_on=resume_on))


@service
def needs_criteria(caller: Caller, issue: str | None, repo: str | None = None, reason: str | None = None) -> OneDecided:
    ref = repos.issue_named(caller.checkout, issue, repo)
    return _record(caller, "triage:needs-ac", ref, Decided(ref.repo, "needs-ac", reason))


@service
def mark_duplicate(
    caller: Caller, issue: str | None, original: int | None, repo: str | None = None, reason: str | None = None
) -> OneDecided:
    ref = repos.issue_named(caller.checkout, issue, repo)
    triage.require_other_issue(ref, original)
    payload = Decided(ref.repo, "mark-duplicate", reason, linked_to=original)
    return _record(caller, "triage:mark-duplicate", ref, payload)


@service
def reset(caller: Caller, issue: str | None, repo: str | None = None, reason: str | None = None) -> OneDecided:
    ref = repos.issue_named(caller.checkout, issue, repo)
    return _record(caller, "triage:reset", ref, Decided(ref.repo, "reset", reason))


@service
def in_bulk(
    caller: Caller, decision: BulkDecision, selection: Selection, reason: str | None = None, *, dry_run: bool = False
) -> ManyDecided:
    action, home = f"triage:bulk-{decision}", repos.required(caller.checkout, selection.repo)
    closes_issues = decision == "reject" and not dry_run
    if closes_issues and not selection.is_deliberate and _can_write_to_the_forge(caller):
        message = "That would close every undecided issue. Give a filter, or --all."
        raise BadUsage("bad-usage", message, f"To see which issues it would close: {command(action, '--dry-run')}")
    matching = _matching(caller, home.name, selection)
    chosen = _awaiting_decision(caller, action, list(matching), selection)
    payload = Decided(home.name, decision, reason)
    if closes_issues:
        for ref in chosen:  # one commit each, so that a failure leaves on record every issue closed before it
            _close_and_record(caller, action, home.ref(ref.number), payload)
    outcomes = []
    with write(caller, action, dry_run=dry_run) as work:
        for ref in chosen:
            # A rejection that was recorded above is a repeat here, although this command made it.
            outcome = _record_in(work, ref, payload)._replace(changed=True)
            if decision == "accept":
                outcome = outcome._replace(scope=ingest_in(work, ref, matching[ref]).scope)
            outcomes.append(outcome)
    return ManyDecided(outcomes, len(matching) - len(chosen), dry_run)


def _matching(caller: Caller, repo: str, selection: Selection) -> dict[Ref, Object]:
    issues = open_issues(caller.checkout, repo, selection.labels)
    if author := selection.author:
        issues = {ref: each for ref, each in issues.items() if each["author"].lower() == author.lower()}
    if selection.min_age_days is not None:
        cutoff = exact(before(clock.now(), timedelta(days=selection.min_age_days)))
        issues = {ref: each for ref, each in issues.items() if each["created_at"] and each["created_at"] <= cutoff}
    return issues


def _awaiting_decision(caller: Caller, action: str, refs: list[Ref], selection: Selection) -> list[Ref]:
    with write(caller, action, dry_run=True) as work:
        decisions = {ref: decision_log.state_of(work, ref) for ref in refs}
    waiting = [ref for ref in refs if triage.awaits_decision(decisions[ref], reconsider=selection.reconsider)]
    return waiting[: selection.limit]


def _record(caller: Caller, action: str, ref: Ref, payload: Decided, *, dry_run: bool = False) -> OneDecided:
    with write(caller, action, dry_run=dry_run) as work:
        return OneDecided(_record_in(work, ref, payload), dry_run)


def _record_in(work: UnitOfWork, ref: Ref, payload: Decided) -> Outcome:
    changed = decision_log.record(work, ref, payload)
    standing = triage.latest(decision_log.state_of(work, ref))
    if payload.decision == "reject":
        for scope in scopes_of(work, ref):
            if scope.folder in ("proposed", "pending", "active"):
                work.notes.append(f"Its scope is still open. To end it: {command('scope:cancel', scope.name)}")
    return Outcome(ref, payload.decision, changed, standing)


def _close_and_record(caller: Caller, action: str, ref: Ref, payload: Decided) -> OneDecided:
    """The decision is recorded last, so that an issue which could not be closed still shows as undecided."""
    if _can_write_to_the_forge(caller):
        _close_on_the_forge(caller, ref, payload.reason)
    else:
        site = site_of(caller.checkout)
        again = f"run this again online, with {site.token_variables[0]}"
        caller.warn(f"{site.name} was not told. To close what is rejected, {again}.")
    return _record(caller, action, ref, payload)


def _can_write_to_the_forge(caller: Caller) -> bool:
    return not caller.offline and site_of(caller.checkout).token() is not None


def _close_on_the_forge(caller: Caller, ref: Ref, reason: str | None) -> None:
    """Each step first looks whether it has been done, so that a run which failed midway can be repeated."""
    from xledger.ledger.scope import issue_comments

    with connected(caller.checkout) as forge, issue_cache.opened(caller.checkout) as cache:
        cached = cache.get(ref)
        # The cached issue is the one that the user has judged, and it may have come from another host.
        issue, transferred = forge.issue(ref._replace(host=ref.host or (cached.host if cached else "")))
        if transferred:
            cache.remove([ref])
            cache.commit()
            fix = f"If it is yours to close there: {command('triage:reject', str(transferred))}"
            raise Refusal("issue-transferred", f"{ref} has been transferred, and is now {transferred}.", fix)
        if issue.state == "open":
            ref = ref._replace(host="")  # the reply has shown that it is on this forge
            if not issue_comments.has_rejection(each.body for each in forge.comments(ref)):
                forge.comment(ref, issue_comments.rejection(reason))
            issue = forge.close_as_not_planned(ref, issue)
        cache.put(ref.repo, [issue], clock.now())
