"""The read table of the project definition and the specification."""

from xledger.ledger.formats.xbrief import fingerprint
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.stream import Stream
from xledger.projections.tables import Rows


def rows(stream: Stream[Scope]) -> Rows:
    document = stream.state
    assert document is not None
    return {"documents": [(document.place.path, fingerprint(document.brief.text), bool(document.conflicts))]}
