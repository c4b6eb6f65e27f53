"""Alembic's entry point for the hub. The caller owns the connection and its transaction."""

from alembic import context

from xledger.migrations.hub import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
