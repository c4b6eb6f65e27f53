"""Checking that the issue cache is recent enough to work from."""

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple


class CacheAge(NamedTuple):
    has_cache: bool
    fetched_at: str | None

    def as_json(self) -> Object:
        return {"ok": True, "fetched_at": self.fetched_at}


@service
def verify_fresh(
    caller: Caller,
    repo: str | None = None,
    max_age_hours: int | None = None,
    accepted_issue: str | None = None,
    *,
    allow_stale: bool = False,
    allow_missing: bool = False,
) -> CacheAge:
    """Refuse a cache that is stale or missing. Given `accepted_issue`, also refuse unless that issue was accepted."""
    checkout = caller.checkout
    if not issue_cache.exists(checkout):
        if allow_missing:
            return CacheAge(has_cache=False, fetched_at=None)
        raise BadUsage("no-cache", "There is no issue cache.", command("triage:bootstrap"))
    with issue_cache.opened(checkout) as cache:
        fetched_at = cache.finished_at(repo and repos.required(checkout, repo).name)
    hours = issue_cache.FRESH_HOURS if max_age_hours is None else max_age_hours
    if cause := issue_cache.staleness(fetched_at, clock.now(), hours):
        message = f"The issue cache is stale: {cause}."
        if not allow_stale:
            raise Refusal("cache-stale", message, command("cache:fetch-all"))
        caller.warn(message)
    if accepted_issue:
        _require_accepted(caller, repos.issue_named(checkout, accepted_issue, repo))
    return CacheAge(has_cache=True, fetched_at=fetched_at)


def _require_accepted(caller: Caller, ref: Ref) -> None:
    """Only this part of the check opens the ledger, so the code for that is imported here."""
    from xledger.commands.services.triage import decision_log
    from xledger.commands.work.write import preview
    from xledger.ledger import triage

    with preview(caller) as work:
        triage.require_accepted(decision_log.state_of(work, ref), ref, strict=True)
