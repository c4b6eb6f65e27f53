"""From an issue to its scope."""

from collections.abc import Iterable

from xledger.commands.adapters import issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.old.acts import Acts
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.triage import decision_log, repos
from xledger.commands.work.tracked import folders
from xledger.ledger import triage
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.formats.paths import name_for
from xledger.ledger.scope import ingestion
from xledger.ledger.scope.state import Scope
from xledger.projections.read import scopes


def scopes_of(acts: Acts, repo: str | None, number: int) -> list[Scope]:
    """The scopes that come from an issue, in any folder, with those that were added by hand."""
    names = {*scopes.with_issue(acts.work.db, repo, number), *acts.unrecorded}
    found = filter(None, map(acts.peek, sorted(names)))
    return [each for each in found if any(ref.number == number and ref.is_in(repo) for ref in origins(each.brief))]


def cached(checkout: Checkout, repo: str, labels: Iterable[str]) -> dict[Ref, Object]:
    """The open issues that have all of these labels."""
    with issue_cache.opened(checkout) as cache:
        if not cache.has(repo):
            raise Refusal("no-cache", f"The cache has no issues of {repo}.", command("cache:fetch-all", "--repo", repo))
        wanted = set(map(str.casefold, labels))
        return {
            each.ref: each.issue for each in cache.open_in(repo) if wanted <= {*map(str.casefold, each.issue["labels"])}
        }


def ingest(acts: Acts, ref: Ref, issue: Object) -> tuple[Scope, bool]:
    """The issue's scope, and whether it is a new one. Open work counts before work that has ended."""
    from xledger.ledger.formats.github import checklist

    if known := scopes_of(acts, *ref):
        return min(known, key=lambda each: each.folder in ("completed", "cancelled")), False
    acts.work.notes += [f"{ref} is closed on GitHub."] * (issue["state"] != "open")
    at, url = acts.work.author.at, f"https://{repos.host()}/{ref.repo}/issues/{ref.number}"
    created = ingestion.ingest(folders.layout(acts.project), at, ref, url, issue, checklist(issue["body"]))
    name = acts.briefs.free_name(name_for(f"{ref.number} {issue['title']}", issue["created_at"] or at))
    acts.briefs.apply(name, [created])
    return acts.briefs.load(name), True


def advance(acts: Acts, scope: Scope, folder: str, *, force: bool = False) -> Scope:
    """Take proposed work as far as pending/ or active/, through the gates."""
    if scope.folder == "proposed" and folder != "proposed":
        acts.briefs.apply(scope.name, acts.promote(scope, override=acts.admit(1, force=force)))
    if (scope := acts.briefs.load(scope.name)).folder == "pending" and folder == "active":
        acts.briefs.apply(scope.name, acts.activate(scope))
    return acts.briefs.load(scope.name)


def accepted_scope(
    acts: Acts, references: Iterable[str], from_issue: str, repo: str | None, strict: bool, force_no_cache: bool
) -> str:
    """The scope that `scope:promote --from-issue` means."""
    ref = repos.issue_named(acts.work.checkout, from_issue, None, repo)
    if not force_no_cache:
        triage.require_accepted(state := decision_log.state_of(acts.work, ref), ref, strict=strict)
        acts.work.notes += [f"{ref} has not been triaged."] * (triage.latest(state) is None)
    named = [resolve(acts.project, each) for each in references]
    found = [each for each in scopes_of(acts, *ref) if not named or each.name in named]
    names = [each.name for each in found if each.folder == "proposed"] or [each.name for each in found[:1]]
    if len(names) > 1:
        raise BadUsage("scope-ambiguous", f"{ref} has the scopes {', '.join(names)}.", "Name one with --path.")
    if not names:
        raise Refusal("scope-not-found", f"{ref} has no such scope.", command("issue:ingest", str(ref)))
    return names[0]
