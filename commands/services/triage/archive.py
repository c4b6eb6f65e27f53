"""Moving closed issues from the cache to its archive, and back."""

from datetime import timedelta

from xledger.commands.adapters import clock, issue_archive, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.issue_archive import Archived
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.write import write
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import before, exact


class Moved(NamedTuple):
    archived: list[str]
    skipped: list[str]
    """The keys of the issues that stay, because open work refers to them."""
    dry_run: bool

    def as_json(self) -> Object:
        return {
            "dry_run": self.dry_run,
            "archived_count": len(self.archived),
            "archived": self.archived,
            "skipped": self.skipped,
        }


class Listed(NamedTuple):
    key: str
    archived_at: str
    title: str


class Listing(NamedTuple):
    entries: list[Listed]

    def as_json(self) -> Object:
        return {"count": len(self.entries), "entries": [each._asdict() for each in self.entries]}


class Restored(NamedTuple):
    ref: Ref
    restored: bool
    """False if the issue was only in the cache."""

    def as_json(self) -> Object:
        return {"restored": self.restored}


@service
def archive_closed(caller: Caller, repo: str | None, days: int, *, dry_run: bool = False) -> Moved:
    """Archive the issues that were closed at least `days` ago."""
    now = clock.now()
    cutoff = exact(before(now, timedelta(days=days)))
    moved = Moved([], [], dry_run)
    # The unit of work is always a dry run, since only the cache changes and the ledger records nothing.
    # The cache commits last, so that it is as it was if the read is overtaken and this is run again.
    with issue_cache.opened(caller.checkout) as cache, write(caller, "triage:cache-archive", dry_run=True) as work:
        for entry in cache.closed_in(repo and repo.lower()):
            if (entry.issue["closed_at"] or entry.fetched_at) > cutoff:
                continue
            if any(progress(each.status) < ENDED for each in scopes_of(work, entry.ref)):
                moved.skipped.append(entry.ref.key)
                continue
            moved.archived.append(entry.ref.key)
            if not dry_run:
                issue_archive.put(caller.checkout, entry, exact(now))
                cache.remove([entry.ref])
    return moved


@service
def listing(caller: Caller, repo: str | None = None, since: str | None = None, limit: int | None = None) -> Listing:
    """The archived issues, newest first."""
    archived = issue_archive.all_in(caller.checkout, repo and repo.lower())
    found = [_listed(each) for each in archived if each.archived_at >= (since or "")]
    found.sort(key=lambda each: (each.archived_at, each.key), reverse=True)
    return Listing(found[:limit])


@service
def restore(caller: Caller, issue: str | None, repo: str | None = None, *, force: bool = False) -> Restored:
    """If the cache has a different version of the issue, only `force` replaces it."""
    ref = repos.issue_named(caller.checkout, issue, repo)
    archived = issue_archive.get(caller.checkout, ref)
    with issue_cache.opened(caller.checkout, create=True) as cache:
        cached = cache.get(ref)
        if archived is None:
            if cached is None:
                raise Refusal("not-archived", f"{ref} is not in the archive.", command("triage:archive-list"))
            return Restored(ref, restored=False)
        if cached and cached.issue != archived.entry.issue and not force:
            raise Refusal("live-differs", f"The cache has another version of {ref}.", "To replace it, add --force.")
        cache.put_entries([archived.entry])
    issue_archive.remove(caller.checkout, ref)  # only now that the cache has committed, so that a crash loses nothing
    return Restored(ref, restored=True)


def _listed(archived: Archived) -> Listed:
    return Listed(archived.entry.ref.key, archived.archived_at, archived.entry.issue["title"])
