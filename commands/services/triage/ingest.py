"""From an issue to its scope."""

from collections.abc import Iterable

from xledger.commands.adapters import issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.triage import repos
from xledger.commands.work.tracked import folders, scan
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, origins
from xledger.ledger.formats.paths import name_for
from xledger.ledger.scope import ingestion
from xledger.ledger.scope.state import Scope
from xledger.projections.read import scopes


def scopes_of(work: UnitOfWork, repo: str | None, number: int) -> list[Scope]:
    """The scopes that come from an issue, in any folder, with those that were added by hand."""
    names = {*scopes.with_issue(work.db, repo, number), *scan.unrecorded_scopes(work)}
    found = filter(None, map(work.briefs.peek, sorted(names)))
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


def ingest(work: UnitOfWork, ref: Ref, issue: Object) -> tuple[Scope, bool]:
    """The issue's scope, and whether it is a new one. Open work counts before work that has ended."""
    from xledger.ledger.formats.github import checklist

    if known := scopes_of(work, *ref):
        return min(known, key=lambda each: each.folder in ("completed", "cancelled")), False
    work.notes += [f"{ref} is closed on GitHub."] * (issue["state"] != "open")
    at, url = work.author.at, f"https://{repos.host()}/{ref.repo}/issues/{ref.number}"
    created = ingestion.ingest(folders.layout(work.project), at, ref, url, issue, checklist(issue["body"]))
    name = work.briefs.free_name(name_for(f"{ref.number} {issue['title']}", issue["created_at"] or at))
    work.briefs.apply(name, [created])
    return work.briefs.load(name), True
