"""The reversible archive of closed issues."""

import os
from contextlib import suppress
from datetime import timedelta

import click
import orjson

from xledger.commands.adapters import clock, issue_cache
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.issue_cache import SOURCE, Entry
from xledger.commands.cli.options import Since, dry_run_option, limit_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.call import Call, verb
from xledger.commands.services.triage import repos
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.services.triage.repos import issue_options, repo_option
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.formats.issues import Ref, ref_of
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.times import before, exact
from xledger.ledger.wording import counted

_FOLDER = f".deft-cache/archived/{SOURCE}"
_FILES = ("raw.json", "archive-meta.json")


def _read(checkout: Checkout, ref: Ref) -> tuple[Entry, Object] | None:
    from xledger.ledger.formats.github import issue_of

    with suppress(Unreadable, ValueError, LookupError, TypeError):
        issue, meta = (
            orjson.loads(checkout.read(f"{_FOLDER}/{ref.repo}/{ref.number}/{name}") or b"") for name in _FILES
        )
        times = (str(meta.get(key) or meta["archived_at"]) for key in ("fetched_at", "expires_at"))
        return Entry(ref, next(times), next(times), issue_of(issue).model_dump()), meta
    return None


@verb("triage:cache-archive", "--dry-run")
@repo_option
@click.option(
    "--older-than-days", "days", type=click.IntRange(0, 10**6), default=30, metavar="N", help="Since closing (30)."
)
@dry_run_option
def archive(call: Call, repo: str | None, days: int, dry_run: bool) -> Reply:
    """Move closed issues from the cache to its archive, but for those that open work refers to."""
    now, archived, skipped = clock.now(), list[str](), list[str]()
    with call.acts(dry_run=True) as acts, issue_cache.opened(call.checkout) as cache:
        for entry in cache.entries("state = 'closed' AND repo = coalesce(?, repo)", repo and repo.lower()):
            key = f"{entry.ref.repo}/{entry.ref.number}"
            if (entry.issue["closed_at"] or entry.fetched_at) > exact(before(now, timedelta(days=days))):
                continue
            in_use = any(progress(each.status) < ENDED for each in scopes_of(acts.work, *entry.ref))
            (skipped if in_use else archived).append(key)
            if not (in_use or dry_run):
                meta = {
                    "key": key,
                    "archived_at": exact(now),
                    "fetched_at": entry.fetched_at,
                    "expires_at": entry.expires_at,
                }
                for name, content in zip(_FILES, (entry.issue, meta), strict=True):
                    call.checkout.write(f"{_FOLDER}/{key}/{name}", orjson.dumps(content))
                cache.remove([entry.ref])
    data = {"dry_run": dry_run, "archived_count": len(archived), "archived": archived, "skipped": skipped}
    done = f"{'Would archive' if dry_run else 'Archived'} {counted(len(archived), 'issue')}"
    return Reply(data, f"{done}; open work refers to {len(skipped)} more.")


@verb("triage:archive-list", "--limit 10", formats=True)
@repo_option
@click.option("--since", type=Since(), help="Only those archived from then on.")
@limit_option
def list_archive(call: Call, repo: str | None, since: str | None, limit: int | None) -> Reply:
    """List the archived issues, newest first."""
    keys = (path.removeprefix(f"{_FOLDER}/").removesuffix(f"/{_FILES[1]}") for path in call.checkout.walk(_FOLDER))
    found = (_read(call.checkout, ref) for ref in filter(None, map(ref_of, keys)) if ref.is_in(repo and repo.lower()))
    entries = [
        {
            "key": f"{each.ref.repo}/{each.ref.number}",
            "archived_at": str(meta.get("archived_at")),
            "title": each.issue["title"],
        }
        for each, meta in filter(None, found)
    ]
    entries = sorted(
        (e for e in entries if e["archived_at"] >= (since or "")), key=lambda e: (e["archived_at"], e["key"])
    )
    rows = [list(each.values()) for each in entries[::-1][:limit]]
    return Reply(
        {"count": len(rows), "entries": entries[::-1][:limit]}, Table(("Key", "Archived", "Title"), rows, "None.")
    )


@verb("triage:restore-from-archive", "412")
@issue_options
@click.option("--key", metavar="OWNER/NAME/N", help="The issue, by its key.")
@click.option("--force", is_flag=True, help="Replace a live entry that differs.")
def restore(
    call: Call, issue: str | None, flagged: str | None, repo: str | None, key: str | None, force: bool
) -> Reply:
    """Move an issue from the archive back into the cache."""
    ref = repos.issue_named(call.checkout, issue or key, flagged, repo)
    found, folder = _read(call.checkout, ref), f"{_FOLDER}/{ref.repo}/{ref.number}"
    with issue_cache.opened(call.checkout, create=True) as cache:
        live = cache.get(ref)
        if not (found or live):
            raise Refusal("not-archived", f"{ref} is not in the archive.", command("triage:archive-list"))
        if found and live and live.issue != found[0].issue and not force:
            raise Refusal("live-differs", f"The cache has another version of {ref}.", "To replace it, add --force.")
        cache.restore(found[:1] if found else ())
    for name in _FILES if found else ():
        call.checkout.write(f"{folder}/{name}", None)
    with suppress(OSError):
        os.rmdir(call.checkout.full(folder))
    return Reply({"restored": bool(found)}, f"Restored {ref}." if found else f"No-op: {ref} is in the cache.")
