"""Read tables for planning: the order of the queue, who holds what, periods, reviews, search and findings."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # Every upgrade ends with a replay, which fills the read tables.
    op.execute("DROP TABLE IF EXISTS scopes")
    op.create_table(
        "scopes",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("plan_id", sa.Text(), nullable=True),
        sa.Column("rank", sa.Integer(), nullable=True),
        sa.Column("stamped_at", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("conflicted", sa.Integer(), nullable=False),
        sa.Column("short_id", sa.Text(), nullable=False),
        sa.Column("first_name", sa.Text(), nullable=False),
        sa.Column("queue_key", sa.Text(), nullable=False),
        sa.Column("priority", sa.Text(), nullable=True),
        sa.Column("assignee", sa.Text(), nullable=True),
        sa.Column("due", sa.Text(), nullable=True),
        sa.Column("since", sa.Text(), nullable=False),
        sa.Column("worked_at", sa.Text(), nullable=False),
        sa.Column("changed_at", sa.Text(), nullable=False),
        sa.Column("holder_actor", sa.Text(), nullable=True),
        sa.Column("holder_session", sa.Text(), nullable=True),
        sa.Column("holder_worktree", sa.Text(), nullable=True),
        sa.Column("block_reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("ix_scopes_plan_id", "scopes", ["plan_id"])
    op.create_index("ix_scopes_short_id", "scopes", ["short_id"])
    op.create_index("ix_scopes_folder", "scopes", ["folder", "status", "stamped_at"])
    op.create_index("ix_scopes_conflicted", "scopes", ["conflicted"])
    op.create_index("ix_scopes_due", "scopes", ["folder", "due"])
    op.create_index("ix_scopes_queue", "scopes", ["folder", "queue_key"])
    op.create_table(
        "periods",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Text(), nullable=False),
        sa.Column("ended_at", sa.Text(), nullable=True),
    )
    op.create_index("ix_periods_stream", "periods", ["stream"])
    op.create_table(
        "reviews",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("worked_at", sa.Text(), nullable=False),
        sa.Column("failed_at", sa.Text(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("findings", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("ix_reviews_failed_at", "reviews", ["failed_at"])
    op.create_table(
        "search_numbers",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("stream"),
    )
    op.create_table(
        "known_findings",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("json", sa.Text(), nullable=False),
    )
    op.create_index("ix_known_findings_stream", "known_findings", ["stream"])
    op.create_index("ix_known_findings_status", "known_findings", ["status", "kind", "at", "stream"])
