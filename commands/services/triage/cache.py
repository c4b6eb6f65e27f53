"""Filling, reading and pruning the issue cache.

Most of these need neither the ledger nor GitHub, so the code for each is imported only where it is used.
"""

from datetime import timedelta
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.issue_cache import SOURCE, TTL, Entry
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.ledger.errors import BadUsage, LedgerError, Refusal, command
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.formats.issues import Ref, ref_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import before, exact

if TYPE_CHECKING:
    from xledger.ledger.formats.github import Issue

_MAX_ENTRIES = 10_000


class JsonFile(NamedTuple):
    name: str
    """For messages."""
    content: object


class FillRequest(NamedTuple):
    repo: str | None = None
    file: JsonFile | None = None
    """A list of issues, to be read instead of asking GitHub."""
    state: str | None = None
    """`open`, `closed` or `all`. By default, GitHub's open issues or all of a file's."""
    limit: int | None = None
    batch_size: int = 100
    delay_ms: int = 0
    ttl_seconds: int | None = None


class Filled(NamedTuple):
    repo: str
    issues_written: int
    resumed: bool

    def as_json(self) -> Object:
        return {"source": SOURCE, **self._asdict()}


class Found(NamedTuple):
    entry: Entry
    stale: bool

    def as_json(self) -> Object:
        entry = self.entry
        meta = {"fetched_at": entry.fetched_at, "expires_at": entry.expires_at}
        return {"source": SOURCE, "key": entry.ref.key, "stale": self.stale, "meta": meta, "issue": entry.issue}


class Stored(NamedTuple):
    ref: Ref

    def as_json(self) -> Object:
        return {"source": SOURCE, "key": self.ref.key}


class Invalidated(NamedTuple):
    ref: Ref
    existed: bool

    def as_json(self) -> Object:
        return {"existed": self.existed}


class Pruned(NamedTuple):
    removed: list[Ref]
    dry_run: bool

    def as_json(self) -> Object:
        keys = [each.key for each in self.removed]
        return {"dry_run": self.dry_run, "removed_count": len(keys), "removed": keys}


@service
def fill(caller: Caller, request: FillRequest) -> Filled:
    if request.file:
        return _fill_from_file(caller, request, request.file)
    from xledger.commands.services.triage.fetch import Fetch, fetch

    repo = repos.required(caller.checkout, request.repo)
    state, ttl = request.state or "open", _ttl(request.ttl_seconds)
    count, resumed = fetch(
        caller.checkout, Fetch(repo, state, request.limit, request.batch_size, request.delay_ms, ttl)
    )
    return Filled(repo.name, count, resumed)


@service
def refresh(caller: Caller, repo: str | None = None) -> None:
    """Fetch that repository again, or each in the cache that is stale. A failure only warns."""
    with issue_cache.opened(caller.checkout) as cache:
        stale = [each for each in cache.repos() if issue_cache.staleness(cache.finished_at(each), clock.now())]
        # The cache knows a repository by its name alone. Its issues' addresses say which host that is on.
        hosts = {each: next((entry.host for entry in cache.all_in(each)), "") for each in stale}
    for each in [repo] if repo else (f"{host}/{name}".lstrip("/") for name, host in hosts.items()):
        try:
            fill(caller, FillRequest(each))
        except LedgerError as error:
            caller.warn(f"The issues of {each} could not be fetched. {error.message}")


@service
def get(caller: Caller, issue: str, *, allow_stale: bool = True) -> Found:
    ref = repos.issue_named(caller.checkout, issue, None)
    with issue_cache.opened(caller.checkout) as cache:
        entry = cache.get(ref)
    fix = command("cache:fetch-all", "--repo", ref.repo)
    if entry is None:
        raise Refusal("cache-miss", f"{ref} is not in the cache.", fix)
    stale = entry.expires_at <= exact(clock.now())
    if stale and not allow_stale:
        raise Refusal("cache-miss", f"{ref} is stale.", fix)
    return Found(entry, stale)


@service
def put(caller: Caller, issue: str, file: JsonFile, ttl_seconds: int | None = None) -> Stored:
    ref = repos.issue_named(caller.checkout, issue, None)
    try:
        parsed = _issue_numbered(ref.number, file.content)
    except Unreadable as cause:
        raise BadUsage("unreadable", f"Cannot use {file.name}: {cause}.", "Give one issue as a JSON object.") from None
    with issue_cache.opened(caller.checkout, create=True) as cache:
        cache.put(ref.repo, [parsed], clock.now(), _ttl(ttl_seconds))
    return Stored(ref)


@service
def invalidate(caller: Caller, issue: str, reason: str | None = None) -> Invalidated:
    from xledger.commands.work.local import local_events
    from xledger.commands.work.write import write_local

    ref = repos.issue_named(caller.checkout, issue, None)
    with write_local(caller, "cache:invalidate") as work, issue_cache.opened(caller.checkout) as cache:
        existed = cache.remove([ref]) > 0
        if existed:
            local_events.emit(work, "cache:invalidate", {"key": ref.key, "reason": reason})
    return Invalidated(ref, existed)


@service
def prune(caller: Caller, days: int, *, to_cap: bool = False, dry_run: bool = False) -> Pruned:
    """Remove the entries that expired at least `days` ago or, with `to_cap`, all but those that were fetched last."""
    with issue_cache.opened(caller.checkout) as cache:
        if to_cap:
            entries = cache.all_but_newest(_MAX_ENTRIES)
        else:
            entries = cache.expired_by(exact(before(clock.now(), timedelta(days=days))))
        refs = [each.ref for each in entries]
        if not dry_run:
            cache.remove(refs)
    return Pruned(refs, dry_run)


def _ttl(seconds: int | None) -> timedelta:
    return TTL if seconds is None else timedelta(seconds=seconds)


def _issue_numbered(number: int, fields: object) -> "Issue":
    """The fields may leave the number out, but must not give another."""
    from xledger.ledger.formats.github import issue_of

    issue = issue_of({"number": number} | fields if isinstance(fields, dict) else fields)
    if issue.number != number:
        raise Unreadable(f"it is issue {issue.number}, not {number}")
    return issue


def _fill_from_file(caller: Caller, request: FillRequest, file: JsonFile) -> Filled:
    from xledger.ledger.formats.github import issues_in

    try:
        listed = issues_in(file.content)
    except Unreadable as cause:
        fix = "gh issue list --json number,title,body,state,labels,author,url,milestone,createdAt,updatedAt,closedAt"
        raise BadUsage("unreadable", f"Cannot read {file.name}: {cause}.", fix) from None
    issues = [each for each in listed if request.state in (None, "all", each.state)][: request.limit]
    repo = _repo_of(caller, issues, request.repo)
    if issues and not any("body" in each.model_fields_set for each in issues):
        caller.warn("The file has no `body`, so scopes made from these issues will have no criteria.")
    with issue_cache.opened(caller.checkout, create=True) as cache:
        cache.put(repo, issues, clock.now(), _ttl(request.ttl_seconds))
        cache.finish_fetch(repo, exact(clock.now()))
    return Filled(repo, len(issues), resumed=False)


def _repo_of(caller: Caller, issues: list["Issue"], given: str | None) -> str:
    """The repository to cache a file's issues under: the given one, or else the one in their addresses."""
    in_addresses = {ref.repo for each in issues if (ref := ref_of(each.url))}
    if len(in_addresses) > 1 and not given:
        message = f"The file has issues of {len(in_addresses)} repositories."
        raise BadUsage("bad-usage", message, "Give each repository a file of its own.")
    repo = repos.required(caller.checkout, given or next(iter(in_addresses), None)).name
    if others := in_addresses - {repo}:
        caller.warn(f"The file's addresses are of {min(others)}, not {repo}.")
    return repo
