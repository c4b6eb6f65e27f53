"""The schema of the PostgreSQL hub, and its Alembic history."""

FIRST = "0001"
"""A hub stays at this revision, which release 0.1.0 can share, until it is given an event that would mislead that."""
HEAD = "0002"
VERSION_TABLE = "xledger_version"
