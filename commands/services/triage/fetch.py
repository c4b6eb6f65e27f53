"""Filling the issue cache. Each page is committed with the address of the next, so a fetch that stops can resume."""

import time
from datetime import timedelta
from typing import NamedTuple

from xledger.commands.adapters import clock, github, issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.issue_cache import FRESH_HOURS, TTL, Cache, Progress
from xledger.commands.services.triage import repos
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.times import exact


class Fetch(NamedTuple):
    repo: str
    state: str = "open"
    limit: int | None = None
    batch_size: int = 100
    delay_ms: int = 0
    ttl: timedelta = TTL


def fetch(checkout: Checkout, wanted: Fetch) -> tuple[int, bool]:
    """Returns how many issues are in, and whether this went on from an earlier fetch."""
    repo, now = wanted.repo, clock.now()
    first = f"/repos/{repo}/issues?state={wanted.state}&per_page={min(wanted.batch_size, 100)}"
    query = f"{repos.api_url()}{first} {wanted.limit}"
    with github.connected() as client, issue_cache.opened(checkout, create=True) as cache:
        earlier = cache.progress(repo)
        resumes = earlier and earlier.query == query and earlier.started_at > exact(now - timedelta(hours=FRESH_HOURS))
        progress = earlier if earlier and resumes else Progress(query, exact(now), first)
        try:
            while progress.url and (wanted.limit is None or progress.fetched < wanted.limit):
                issues, url = client.page(progress.url)
                issues = issues if wanted.limit is None else issues[: wanted.limit - progress.fetched]
                cache.put(repo, issues, clock.now(), wanted.ttl)
                cache.note(repo, progress := progress._replace(url=url, fetched=progress.fetched + len(issues)))
                cache.db.commit()
                time.sleep(wanted.delay_ms / 1000 * bool(url))
            if wanted.state != "closed" and progress.fetched != wanted.limit:
                _ask_after_the_unlisted(client, cache, wanted, progress.started_at)
        except github.LookupFailed as failure:
            failure.message += f" The {progress.fetched} issues so far are kept, and the same command resumes." * bool(
                progress.fetched
            )
            raise
        cache.finish(repo, cache.finished_at(repo) if wanted.state == "closed" else progress.started_at)
    return progress.fetched, bool(resumes)


def issue(checkout: Checkout, ref: Ref) -> Object:
    """From the cache, else from GitHub."""
    with issue_cache.opened(checkout) as cache:
        if entry := cache.get(ref):
            return entry.issue
    with github.connected() as client:
        return client.issue(ref).model_dump()


def _ask_after_the_unlisted(client: github.GitHub, cache: Cache, wanted: Fetch, since: str) -> None:
    """An open issue that the listing lacks was closed or deleted, or slipped between two pages."""
    for entry in [each for each in cache.open_in(wanted.repo) if each.fetched_at < since]:
        try:
            found = client.issue(entry.ref)
        except github.LookupFailed as failure:
            if failure.details["status"] not in (404, 410):
                raise
            found = None
        if found and found.number == entry.ref.number:
            cache.put(wanted.repo, [found], clock.now(), wanted.ttl)
        else:
            cache.remove([entry.ref])
        cache.db.commit()
