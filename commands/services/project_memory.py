"""Scanning the documents that agents work from, and having a person approve them."""

from hashlib import sha256

from xledger.commands.adapters import git_ignore
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import plain
from xledger.commands.services import signatures
from xledger.commands.services.service import service
from xledger.commands.work.surfaces import files_matching
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object, encodable
from xledger.ledger.formats.globs import matches_any
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.project_checks import memory
from xledger.ledger.project_checks.judgment import digest_of
from xledger.ledger.project_checks.memory import APPROVED, CANONICAL, STALE, UNAPPROVED, Memory
from xledger.ledger.store import log
from xledger.ledger.tool_guard.fence import CACHES
from xledger.ledger.wording import first_few


class Scan(NamedTuple):
    sources: dict[str, dict[str, str]]
    digest: str
    standing: str
    revision: int
    changed_files: list[str]
    """Since the revision that was last approved."""

    def as_json(self) -> Object:
        listed = [
            {
                "path": path,
                "category": name,
                "role": "canonical" if name in CANONICAL else "supporting",
                "sha256": digest,
            }
            for name, files in self.sources.items()
            for path, digest in files.items()
        ]
        faults = {
            "conflicts": memory.conflicts(self.sources),
            "gaps": [name for name, e in self.sources.items() if not e],
        }
        state = {"status": self.standing, "revision": self.revision, "sha256": self.digest}
        return state | {"changed_files": self.changed_files, **faults, "sources": listed}


def scan(work: UnitOfWork) -> Scan:
    """Only what this checkout holds counts: its documents, and its events."""
    checkout, sources = work.checkout, dict[str, dict[str, str]]()
    for category, patterns in ({"dependencies": memory.DEPENDENCIES} | work.policy["freshnessSurfaces"]).items():
        paths = {
            path
            for each in patterns
            for path in files_matching(checkout, each, with_hidden=True)
            if not matches_any(path, CACHES)
        }
        shared = sorted(paths - git_ignore.ignored(checkout, paths))
        sources[category] = {encodable(each): _digest_at(checkout.full(each)) for each in shared}
    digest, signers = digest_of(sources), signatures.allowed_signers(work.project)
    present: Memory = work.in_checkout(memory.stream_of(digest)).state or Memory()
    if any(not signers or signatures.approver(each, signers) for each in present.approvals):
        return Scan(sources, digest, APPROVED, present.revision, [])
    earlier = filter(None, (work.in_checkout(each).state for each in log.streams_under(work.db, "memory")))
    last = max((each for each in earlier if each.approvals), key=lambda each: each.revision, default=Memory())
    return Scan(
        sources,
        digest,
        UNAPPROVED if present.revision else STALE,
        present.revision,
        memory.changes(last.sources, sources),
    )


@service
def require_approved(caller: Caller) -> None:
    with preview(caller) as work:
        if work.policy["requireProjectMemory"]:
            memory.require_approved(scan(work).standing)


@service
def reconcile(caller: Caller) -> tuple[Scan, bool]:
    """Record the documents as a revision to approve. Also returns whether that is a new one."""
    with write(caller, "project-memory:reconcile") as work:
        found = scan(work)
        if found.standing != STALE:
            return found, False
        revision = len(log.streams_under(work.db, "memory")) + 1
        work.record(memory.stream_of(found.digest), [memory.Reconciled(revision, found.sources)])
    return found._replace(standing=UNAPPROVED, revision=revision), True


@service
def approve(caller: Caller, reason: str | None, key: str | None) -> tuple[Scan, bool]:
    """It needs a person, and is for the documents as they were when that person was asked."""
    with preview(caller) as work:
        found = scan(work)
    if found.standing == APPROVED:
        return found, False
    if found.standing == STALE:
        raise Refusal(
            "memory-stale", "The documents have changed since the last scan.", command("project-memory:reconcile")
        )
    caller = caller.confirmed(f"approve revision {found.revision}, with {', '.join(first_few(found.changed_files, 8))}")
    stream = memory.stream_of(found.digest)
    with preview(caller) as work:  # without the write lock, since the key may ask for its passphrase
        approved = signatures.signed(work.project, stream, memory.Approved(reason), caller.actor, key)
    with write(caller, "project-memory:approve") as work:
        work.record(stream, [approved])
    return found._replace(standing=APPROVED), True


def _digest_at(path: str) -> str:
    with open(path, "rb") as file:
        return sha256(plain(file.read())).hexdigest()
