"""The schema of the PostgreSQL hub, and its Alembic history."""

HEAD = "0001"
VERSION_TABLE = "xledger_version"
