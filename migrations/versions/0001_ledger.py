"""The log, its triggers, the bookkeeping and the read tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

REFUSE = "BEGIN SELECT RAISE(ABORT, 'events are append-only'); END"
KEPT = ("position", "id", "stream", "type", "at", "actor", "session", "command", "envelope", "chain")
REDACTS = f"""
    NEW.data IS NULL AND {" AND ".join(f"NEW.{column} IS OLD.{column}" for column in KEPT)} AND EXISTS (
        SELECT 1 FROM events WHERE stream = OLD.stream AND type = 'ledger.redacted'
        AND instr(data, '"' || OLD.id || '"')
    )
"""


def upgrade() -> None:
    op.create_table(
        "candidates",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("sort_key", sa.Text(), nullable=False),
        sa.Column("issue", sa.Text(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=True),
        sa.Column("line", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "sort_key"),
    )
    op.create_index("ix_candidates_standing", "candidates", ["standing", "issue"])
    op.create_table(
        "costs",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("ms", sa.Integer(), nullable=True),
    )
    op.create_index("ix_costs_kind", "costs", ["kind", "at", "label", "ms"])
    op.create_index("ix_costs_stream", "costs", ["stream"])
    op.create_table(
        "decisions",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("json", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_table(
        "documents",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("conflicted", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_table(
        "due_writes",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("checkout", sa.Text(), nullable=False),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=True),
        sa.Column("replaces", sa.Text(), nullable=True),
        sa.Column("offset", sa.Integer(), nullable=True),
        sa.Column("awaits", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "event_files",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", "position"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_event_files_position", "event_files", ["position"])
    op.create_table(
        "events",
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("envelope", sa.Text(), nullable=False),
        sa.Column("data", sa.Text(), nullable=True),
        sa.Column("chain", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("position"),
        sa.UniqueConstraint("id"),
    )
    op.create_index("ix_events_at", "events", ["at"])
    op.create_index("ix_events_command", "events", ["command"])
    op.create_index("ix_events_stream", "events", ["stream"])
    op.create_table(
        "findings",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "id"),
    )
    op.create_table("instance", sa.Column("id", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("id"))
    op.create_table(
        "log_lines",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("line", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("ix_log_lines_key", "log_lines", ["key"])
    op.create_table(
        "memos",
        sa.Column("checkout", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("checkout", "key"),
    )
    op.create_table(
        "roadmap_entries",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("sort_key", sa.Text(), nullable=False),
        sa.Column("bullet", sa.Text(), nullable=False),
        sa.Column("section", sa.Text(), nullable=True),
        sa.Column("phase", sa.Text(), nullable=True),
        sa.Column("phase_description", sa.Text(), nullable=True),
        sa.Column("tier", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("ix_roadmap_entries_folder", "roadmap_entries", ["folder", "sort_key"])
    op.create_table(
        "roadmaps",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("json", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_table(
        "running_scopes",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("worktree", sa.Text(), nullable=True),
        sa.Column("fence", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("ix_running_scopes_actor", "running_scopes", ["actor"])
    op.create_index("ix_running_scopes_session", "running_scopes", ["session"])
    op.create_index("ix_running_scopes_worktree", "running_scopes", ["worktree"])
    op.create_table(
        "scope_links",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "kind", "target"),
    )
    op.create_index("ix_scope_links_target", "scope_links", ["target"])
    op.create_table(
        "scope_references",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("json", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_table(
        "scope_tags",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "tag"),
    )
    op.create_index("ix_scope_tags_tag", "scope_tags", ["tag"])
    op.create_table(
        "scope_texts",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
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
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("ix_scopes_folder", "scopes", ["folder", "status", "stamped_at"])
    op.create_index("ix_scopes_plan_id", "scopes", ["plan_id"])
    op.create_index("ix_scopes_rank", "scopes", ["folder", "rank", "stream"])
    op.create_table(
        "sheets",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_table(
        "snapshots",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stream"),
    )
    op.create_index("ix_snapshots_key", "snapshots", ["key", "stream"])
    op.create_table(
        "transitions",
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("lead_seconds", sa.Float(), nullable=True),
        sa.Column("cycle_seconds", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("stream", "event"),
    )
    op.create_index("ix_transitions_kind", "transitions", ["kind", "at", "lead_seconds", "cycle_seconds"])
    op.execute(f"CREATE TRIGGER events_no_update BEFORE UPDATE ON events WHEN NOT ({REDACTS}) {REFUSE}")
    op.execute(f"CREATE TRIGGER events_no_delete BEFORE DELETE ON events {REFUSE}")
    # INSERT OR REPLACE deletes without firing the delete trigger.
    taken = "EXISTS (SELECT 1 FROM events WHERE id = NEW.id OR position = NEW.position)"
    op.execute(f"CREATE TRIGGER events_no_replace BEFORE INSERT ON events WHEN {taken} {REFUSE}")
