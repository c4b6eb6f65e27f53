"""Where each event came from, what is shelved, how each scope ended, and what a merge has left unproven."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "origins",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("via", sa.Text(), nullable=False),
        sa.Column("branch", sa.Text(), nullable=True),
        sa.Column("branch_created", sa.Text(), nullable=True),
        sa.Column("checkout", sa.Text(), nullable=True),
        sa.Column("worktree", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "event_origins",
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("position", "origin"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_event_origins_origin", "event_origins", ["origin"])
    op.create_table(
        "shelved_events",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "event"),
    )
    op.create_table(
        "endings",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("path", sa.Text(), nullable=False),
    )
    op.create_index("ix_endings_stream", "endings", ["stream"])
    op.create_table(
        "unproven_scopes",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
