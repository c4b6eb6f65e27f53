"""Scopes and project documents as subjects of the log."""

from ledger.scope import events
from ledger.scope.evolve import evolve
from ledger.scope.merge import likeness, merge, rank
from ledger.store.stream import Subject

SCOPE = Subject(events.OF_SCOPES, evolve, merge, rank, likeness)
DOCUMENT = Subject(events.OF_DOCUMENTS, evolve, merge, likeness=likeness)
