"""Shelved work. No table changes, but release 0.1.0 would take that work for live, and now asks for an upgrade."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """The revision's number is all that there is to it."""
