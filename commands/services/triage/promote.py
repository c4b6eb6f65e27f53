"""Promoting the scope of an issue that was accepted."""

from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lifecycle import promote_in
from xledger.commands.services.scopes.lookup import load, resolve
from xledger.commands.services.service import service
from xledger.commands.services.triage import decision_log, repos
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import triage
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.issues import Ref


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
    """`references` chooses among the issue's scopes, if it has several.

    `strict` refuses an issue that has no decision, and `force_no_cache` ignores the decision altogether.
    """
    with write(caller, "scope:promote") as work:
        ref = repos.issue_named(work.checkout, issue, repo)
        if not force_no_cache:
            decisions = decision_log.state_of(work, ref)
            triage.require_accepted(decisions, ref, strict=strict)
            if triage.latest(decisions) is None:
                work.notes.append(f"{ref} has not been triaged.")
        return promote_in(work, load(work, _scope_to_promote(work, ref, references)), reason, force=force)


def _scope_to_promote(work: UnitOfWork, ref: Ref, references: Sequence[str]) -> str:
    """The issue's one proposed scope. If none is proposed, its first, so that the promotion can say where that is."""
    wanted = [resolve(work.project, each) for each in references]
    found = [each for each in scopes_of(work, ref) if not wanted or each.name in wanted]
    if not found:
        raise Refusal("scope-not-found", f"{ref} has no such scope.", command("issue:ingest", str(ref)))
    proposed = [each.name for each in found if each.folder == "proposed"]
    if len(proposed) > 1:
        raise BadUsage("scope-ambiguous", f"{ref} has the scopes {', '.join(proposed)}.", "Name one with --path.")
    return proposed[0] if proposed else found[0].name
