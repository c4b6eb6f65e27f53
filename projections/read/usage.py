"""The snapshot of what each host session has used."""

import orjson

from xledger.ledger.store.stream import Stream
from xledger.ledger.usage.events import Usage
from xledger.projections.tables import Rows


def rows(stream: Stream[Usage]) -> Rows:
    return {"snapshots": [(None, orjson.dumps(stream.state).decode())]}
