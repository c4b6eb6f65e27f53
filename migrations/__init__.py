"""The database schema and its Alembic history."""

HEAD = "0003"
"""The newest revision. Commands compare against it, so that they need not import Alembic."""
