"""The archive of closed issues, laid out as Directive's is: a folder for each issue, with two JSON files in it."""

import os
from collections.abc import Iterator
from contextlib import suppress

import orjson

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.issue_cache import SOURCE, Entry
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.issues import Ref, ref_of
from xledger.ledger.named_tuple import NamedTuple

_ARCHIVE = f".deft-cache/archived/{SOURCE}"
_ISSUE_FILE = "raw.json"
_META_FILE = "archive-meta.json"


class Archived(NamedTuple):
    entry: Entry
    archived_at: str


def put(checkout: Checkout, entry: Entry, archived_at: str) -> None:
    meta = {
        "key": entry.ref.key,
        "archived_at": archived_at,
        "fetched_at": entry.fetched_at,
        "expires_at": entry.expires_at,
    }
    checkout.write(f"{_folder(entry.ref)}/{_ISSUE_FILE}", orjson.dumps(entry.issue))
    checkout.write(f"{_folder(entry.ref)}/{_META_FILE}", orjson.dumps(meta))


def get(checkout: Checkout, ref: Ref) -> Archived | None:
    """None if the issue is not in the archive, or if its files are damaged."""
    from xledger.ledger.formats.github import issue_of

    try:
        issue = issue_of(orjson.loads(checkout.read(f"{_folder(ref)}/{_ISSUE_FILE}") or b""))
        meta = orjson.loads(checkout.read(f"{_folder(ref)}/{_META_FILE}") or b"")
        fetched_at = str(meta.get("fetched_at") or meta["archived_at"])
        expires_at = str(meta.get("expires_at") or meta["archived_at"])
    except (Unreadable, ValueError, LookupError, TypeError, AttributeError):
        return None
    return Archived(Entry(ref, fetched_at, expires_at, issue.model_dump()), str(meta.get("archived_at")))


def all_in(checkout: Checkout, repo: str | None) -> Iterator[Archived]:
    """The archived issues of one repository or, given None, of all."""
    for path in checkout.walk(_ARCHIVE):
        ref = ref_of(path.removeprefix(f"{_ARCHIVE}/").removesuffix(f"/{_META_FILE}"))
        if ref and ref.is_in(repo) and (found := get(checkout, ref)):
            yield found


def remove(checkout: Checkout, ref: Ref) -> None:
    """The issue's folder stays if anything else is in it."""
    for name in (_ISSUE_FILE, _META_FILE):
        checkout.write(f"{_folder(ref)}/{name}", None)
    with suppress(OSError):
        os.rmdir(checkout.full(_folder(ref)))


def _folder(ref: Ref) -> str:
    return f"{_ARCHIVE}/{ref.key}"
