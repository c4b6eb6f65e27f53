"""Promoting the scope of an issue that was accepted."""

from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lifecycle import promote_in
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import service
from xledger.commands.services.triage import decision_log, repos
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.write import write
from xledger.ledger import triage
from xledger.ledger.errors import BadUsage, Refusal, command


@service
def promote_issue(
    caller: Caller,
    issue: str,
    references: Sequence[str],
    reason: str | None,
    *,
    repo: str | None,
    force: bool,
    strict: bool,
    force_no_cache: bool,
) -> Change:
    """`references` chooses among the issue's scopes, if it has several."""
    with write(caller, "scope:promote") as work:
        ref = repos.issue_named(work.checkout, issue, None, repo)
        if not force_no_cache:
            triage.require_accepted(decisions := decision_log.state_of(work, ref), ref, strict=strict)
            if triage.latest(decisions) is None:
                work.notes.append(f"{ref} has not been triaged.")
        named = [resolve(work.project, each) for each in references]
        found = [each for each in scopes_of(work, *ref) if not named or each.name in named]
        names = [each.name for each in found if each.folder == "proposed"] or [each.name for each in found[:1]]
        if len(names) > 1:
            raise BadUsage("scope-ambiguous", f"{ref} has the scopes {', '.join(names)}.", "Name one with --path.")
        if not names:
            raise Refusal("scope-not-found", f"{ref} has no such scope.", command("issue:ingest", str(ref)))
        return promote_in(work, work.briefs.load(names[0]), reason, force=force)
