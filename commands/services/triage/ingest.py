"""Finding the scope of an issue, and making one for an issue that has none."""

import re
from collections.abc import Iterable

from xledger.commands.adapters import issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.forge.site import site_of
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lifecycle import advance
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.work import scan
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import URL, Ref, origins
from xledger.ledger.formats.paths import name_for
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import ingestion
from xledger.ledger.scope.state import Scope
from xledger.projections.read import scopes


class IssueScope(NamedTuple):
    ref: Ref
    scope: Scope
    created: bool
    """False if the issue had this scope already."""

    def as_json(self) -> Object:
        return {"issue": self.ref.number, "created": self.created, **summary(self.scope)}


class Ingestion(NamedTuple):
    scopes: list[IssueScope]
    dry_run: bool

    def as_json(self) -> Object:
        return {"scopes": [each.as_json() for each in self.scopes], "dry_run": self.dry_run}


# Steps that other services share.


def scopes_of(work: UnitOfWork, issue: Ref) -> list[Scope]:
    """The scopes that come from an issue, in any folder, including those that were added by hand."""
    names = {*scopes.with_issue(work.db, issue.repo, issue.number), *scan.unrecorded_scopes(work)}
    found = filter(None, map(work.briefs.peek, sorted(names)))
    return [e for e in found if any(ref.number == issue.number and ref.is_in(issue.repo) for ref in origins(e.brief))]


def open_issues(checkout: Checkout, repo: str, labels: Iterable[str]) -> dict[Ref, Object]:
    """The open issues in the cache that have all of these labels."""
    wanted = {each.casefold() for each in labels}
    with issue_cache.opened(checkout) as cache:
        if not cache.has(repo):
            raise Refusal("no-cache", f"The cache has no issues of {repo}.", command("cache:fetch-all", "--repo", repo))
        entries = cache.open_in(repo)
        return {each.ref: each.issue for each in entries if wanted.issubset(map(str.casefold, each.issue["labels"]))}


def ingest_in(work: UnitOfWork, ref: Ref, issue: Object) -> IssueScope:
    """The issue's scope, which is made if it has none. Of several, an open one is preferred to one that has ended."""
    from xledger.ledger.formats.github import checklist

    if existing := scopes_of(work, ref):
        still_open = [each for each in existing if each.folder not in ("completed", "cancelled")]
        return IssueScope(ref, (still_open or existing)[0], created=False)
    if issue["state"] != "open":
        work.notes.append(f"{ref} is closed on GitHub.")
    now, url = work.author.at, _address(work.checkout, ref, issue)
    created = ingestion.ingest(folders.layout(work.project), now, ref, url, issue, checklist(issue["body"]))
    # The name has the day on which the issue was opened, so that two clones give the scope the same name.
    name = work.briefs.free_name(name_for(f"{ref.number} {issue['title']}", issue["created_at"] or now))
    work.briefs.apply(name, [created])
    return IssueScope(ref, work.briefs.load(name), created=True)


def _address(checkout: Checkout, ref: Ref, issue: Object) -> str:
    """Under the name that the project knows the issue by, on the host that the issue itself gives."""
    found = re.match(URL, issue["url"])
    root = issue["url"][: found.start(2)].rstrip("/") if found else site_of(checkout).web_url
    return f"{root}/{ref.repo}/issues/{ref.number}"


# Services. Each takes a new scope as far as `folder`, and leaves an existing one where it is.


@service
def ingest_one(
    caller: Caller, issue: str | None, repo: str | None = None, folder: str = "proposed", *, dry_run: bool = False
) -> Ingestion:
    from xledger.commands.services.triage import fetch

    ref = repos.issue_named(caller.checkout, issue, repo)
    return _ingest_each(caller, {ref: fetch.issue(caller.checkout, ref)}, folder, dry_run=dry_run)


@service
def ingest_all(
    caller: Caller, repo: str | None, labels: Iterable[str] = (), folder: str = "proposed", *, dry_run: bool = False
) -> Ingestion:
    """Ingest every open issue in the cache that has all of these labels."""
    issues = open_issues(caller.checkout, repos.required(caller.checkout, repo).name, labels)
    return _ingest_each(caller, issues, folder, dry_run=dry_run)


def _ingest_each(caller: Caller, issues: dict[Ref, Object], folder: str, *, dry_run: bool) -> Ingestion:
    done = []
    with write(caller, "issue:ingest", dry_run=dry_run) as work:
        for ref, issue in issues.items():
            found = ingest_in(work, ref, issue)
            if found.created:
                found = found._replace(scope=advance(work, found.scope, folder))
            done.append(found)
    return Ingestion(done, dry_run)
