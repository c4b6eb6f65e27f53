"""What the audit's rules look up outside the stream that they are judging."""

from functools import cache

from xledger.commands.services import signatures
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import finding
from xledger.ledger.audit import Lookup
from xledger.projections.read import queue


def lookup_in(work: UnitOfWork, as_of: str | None = None) -> Lookup:
    def is_acknowledged(found: str) -> bool:
        stream = work.stream(finding.stream_of(found))
        return signatures.acknowledgement(signatures.allowed_signers(work.project), stream) is not None

    return Lookup(
        here=cache(work.in_checkout),
        live=lambda name: work.stream(name).as_of(as_of),
        present_name=lambda name: queue.named(work.db, name),
        is_acknowledged=is_acknowledged,
    )
