"""Telling a scope's issue how the work stands."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.services.scopes.facts import recorded_criteria
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.work.write import write
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import issue_comments
from xledger.ledger.scope.state import Scope


class Synced(NamedTuple):
    issue: Ref
    posted: bool
    dry_run: bool
    body: str

    def as_json(self) -> Object:
        return {"issue": str(self.issue), "posted": self.posted, "dry_run": self.dry_run, "body": self.body}


@service
def sync_issue(
    caller: Caller, reference: str, repo: str | None = None, *, allow_cross_repo: bool = False, dry_run: bool = False
) -> Synced:
    """Comment on the scope's first issue, unless the last comment about this scope says the same."""
    # The unit of work is always a dry run, since only the forge changes and the ledger records nothing.
    with write(caller, "issue:sync-from-xbrief", dry_run=True) as work:
        scope = load(work, reference)
        body = issue_comments.scope_status(scope, recorded_criteria(work, scope))
    issue = _issue_to_comment_on(caller.checkout, scope, repo, allow_cross_repo=allow_cross_repo)
    posted = False if dry_run else _post_if_new(caller.checkout, issue, scope, body, allow_cross_repo=allow_cross_repo)
    return Synced(issue, posted, dry_run, body)


def _issue_to_comment_on(checkout: Checkout, scope: Scope, repo: str | None, *, allow_cross_repo: bool) -> Ref:
    issue = next(iter(origins(scope.brief)), None)
    if issue is None:
        raise Refusal("no-origin", f"{scope.name} refers to no issue.", "Add a github-issue to its plan.references.")
    if issue.repo and allow_cross_repo:
        return issue
    own_repo = repos.required(checkout, repo)
    if not issue.is_in(own_repo.name):
        raise _cross_repo(f"{issue} is not in {own_repo.name}.")
    return issue.within(own_repo)


def _post_if_new(checkout: Checkout, issue: Ref, scope: Scope, body: str, *, allow_cross_repo: bool) -> bool:
    with connected(checkout) as forge:
        _, transferred = forge.issue(issue)
        if transferred and not allow_cross_repo:
            raise _cross_repo(f"{issue} has been transferred, and is now {transferred}.")
        issue = (transferred or issue)._replace(host="")  # the reply has shown that it is on this forge
        if issue_comments.is_up_to_date((each.body for each in forge.comments(issue)), scope, body):
            return False
        forge.comment(issue, body)
    return True


def _cross_repo(message: str) -> Refusal:
    return Refusal("cross-repo", message, "To write to it all the same, add --allow-cross-repo.")
