"""Events that no verb made, as they could arrive from elsewhere."""

import json

from tests.support.given import NAME, author, authored
from xledger.ledger.digest import digest
from xledger.ledger.scope import events
from xledger.ledger.store import event_files
from xledger.ledger.store.event import seal, unseal


def forged(payload=None, stream=NAME, parents=(), version=1, **changes):
    event = seal(stream, payload or authored(events.Created), author(), parents, version)
    envelope = json.dumps(json.loads(event.envelope) | changes).encode()
    return unseal(digest(envelope), envelope, event.data)


def plant(world, event, content=None):
    path = event_files.path_of(event_files.name_of([event.id]))
    world.put(path, event_files.line_of(event) if content is None else content)
    return path
