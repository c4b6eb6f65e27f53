"""Fetching issues from the forge. This loads pydantic, so other modules import it only when they need it.

Each page is committed to the cache together with the address of the next, so that a fetch that stops can resume.
"""

import time
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.failure import ForgeFailed
from xledger.commands.adapters.issue_cache import FRESH_HOURS, TTL, Cache, Progress
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, Repo
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import exact

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge


class Fetch(NamedTuple):
    repo: Repo
    state: str = "open"
    limit: int | None = None
    batch_size: int = 100
    delay_ms: int = 0
    ttl: timedelta = TTL


def fetch(checkout: Checkout, wanted: Fetch) -> tuple[int, bool]:
    """Returns how many issues have been fetched, and whether this resumed an earlier fetch."""
    now = clock.now()
    with connected(checkout) as client, issue_cache.opened(checkout, create=True) as cache:
        first_page = client.first_page(wanted.repo, wanted.state, wanted.batch_size)
        query = f"{first_page} {wanted.limit}"
        earlier = _resumable(cache, wanted.repo.name, query, now)
        progress = earlier or Progress(query, exact(now), first_page)
        try:
            while progress.url and (wanted.limit is None or progress.fetched < wanted.limit):
                progress = _fetch_page(client, cache, wanted, progress, progress.url)
            listed_every_open_issue = wanted.state != "closed" and progress.fetched != wanted.limit
            if listed_every_open_issue:
                _refresh_unlisted(client, cache, wanted, progress.started_at)
        except ForgeFailed as failure:
            if progress.fetched:
                failure.message += f" The {progress.fetched} issues so far are kept, and the same command resumes."
            raise
        # A list of closed issues says nothing about the open ones, so it does not make the cache fresh.
        finished_at = cache.finished_at(wanted.repo.name) if wanted.state == "closed" else progress.started_at
        cache.finish_fetch(wanted.repo.name, finished_at)
    return progress.fetched, earlier is not None


def issue(checkout: Checkout, ref: Ref) -> Object:
    """One issue: from the cache if it is there, and otherwise from the forge."""
    with issue_cache.opened(checkout) as cache:
        if entry := cache.get(ref):
            return entry.issue
    with connected(checkout) as client:
        return client.issue(ref)[0].model_dump()


def _resumable(cache: Cache, repo: str, query: str, now: datetime) -> Progress | None:
    """An unfinished fetch of the same query, unless its first pages are stale by now."""
    earlier = cache.progress(repo)
    if earlier and earlier.query == query and earlier.started_at > exact(now - timedelta(hours=FRESH_HOURS)):
        return earlier
    return None


def _fetch_page(client: "Forge", cache: Cache, wanted: Fetch, progress: Progress, url: str) -> Progress:
    issues, next_url = client.page(url)
    if wanted.limit is not None:
        issues = issues[: wanted.limit - progress.fetched]
    progress = progress._replace(url=next_url, fetched=progress.fetched + len(issues))
    cache.put(wanted.repo.name, issues, clock.now(), wanted.ttl)
    cache.save_progress(wanted.repo.name, progress)
    cache.commit()
    if next_url:
        time.sleep(wanted.delay_ms / 1000)
    return progress


def _refresh_unlisted(client: "Forge", cache: Cache, wanted: Fetch, started_at: str) -> None:
    """Ask about each issue that the cache has as open, and that the listing left out.

    Such an issue was closed, deleted or transferred, or it slipped between two pages.
    """
    for entry in [each for each in cache.open_in(wanted.repo.name) if each.fetched_at < started_at]:
        try:
            found, transferred = client.issue(entry.ref)
            still_here = [] if transferred else [found]
        except ForgeFailed as failure:
            if not failure.is_not_found:
                raise
            still_here = []
        if still_here:
            cache.put(wanted.repo.name, still_here, clock.now(), wanted.ttl)
        else:
            cache.remove([entry.ref])
        cache.commit()
