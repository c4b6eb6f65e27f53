"""Scopes and project documents as subjects of the log."""

from xledger.ledger.scope import events
from xledger.ledger.scope.departures import latest_join, surviving
from xledger.ledger.scope.evolve import evolve
from xledger.ledger.scope.merge import likeness, merge, rank
from xledger.ledger.store.stream import Subject

SCOPE = Subject(events.OF_SCOPES, evolve, merge, rank, likeness, surviving, latest_join)
DOCUMENT = Subject(events.OF_DOCUMENTS, evolve, merge, likeness=likeness)
