"""The schema as it stands. A test holds the migrations equal to it."""

from sqlalchemy import Column, Float, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

events = Table(
    "events",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("stream", Text, nullable=False, index=True),
    Column("type", Text, nullable=False),
    Column("at", Text, nullable=False, index=True),
    Column("actor", Text),
    Column("session", Text),
    Column("command", Text, nullable=False, index=True),
    Column("envelope", Text, nullable=False),
    Column("data", Text),
    Column("chain", Text, nullable=False),
)

# One random id. It names this database's local streams, so that those from elsewhere never count as its own.
Table("instance", metadata, Column("id", Text, primary_key=True))

Table(
    "event_files",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", Integer, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

# Where each event came from. Losing this loses no history, but shelved events then stand elsewhere.

Table(
    "origins",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("via", Text, nullable=False),
    Column("branch", Text),
    Column("branch_created", Text),
    Column("checkout", Text),
    Column("worktree", Text),
)

Table(
    "event_origins",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("origin", Integer, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

# Bookkeeping for each checkout. Losing it loses no history.

Table(
    "due_writes",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("checkout", Text, nullable=False),
    Column("command", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("content", LargeBinary),
    Column("replaces", Text),
    Column("offset", Integer),
    Column("awaits", Text),
)

Table(
    "memos",
    metadata,
    Column("checkout", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# What the audit found when it last looked, so that `attention` need judge only what has changed since.

Table(
    "known_findings",
    metadata,
    Column("stream", Text, nullable=False, index=True),
    Column("status", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("at", Text, nullable=False),
    Column("json", Text, nullable=False),
    Index("ix_known_findings_status", "status", "kind", "at", "stream"),
)

# The number under which each scope is in the full-text index. `projections/search.py` makes the index itself.

Table(
    "search_numbers",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("stream", Text, nullable=False, unique=True),
)

# Read tables. The first column of each names the stream that the row derives from.

Table(
    "scopes",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("path", Text, nullable=False),
    Column("folder", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("plan_id", Text, index=True),
    Column("rank", Integer),
    Column("stamped_at", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("conflicted", Integer, nullable=False, index=True),
    Column("short_id", Text, nullable=False, index=True),
    Column("first_name", Text, nullable=False),
    Column("queue_key", Text, nullable=False),
    Column("priority", Text),
    Column("assignee", Text),
    Column("due", Text),
    Column("since", Text, nullable=False),
    Column("worked_at", Text, nullable=False),
    Column("changed_at", Text, nullable=False),
    Column("holder_actor", Text),
    Column("holder_session", Text),
    Column("holder_worktree", Text),
    Column("block_reason", Text),
    Index("ix_scopes_folder", "folder", "status", "stamped_at"),
    Index("ix_scopes_due", "folder", "due"),
    Index("ix_scopes_queue", "folder", "queue_key"),
)

Table(
    "periods",
    metadata,
    Column("stream", Text, nullable=False, index=True),
    Column("status", Text, nullable=False),
    Column("started_at", Text, nullable=False),
    Column("ended_at", Text),
)

Table(
    "reviews",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("worked_at", Text, nullable=False),
    Column("failed_at", Text, index=True),
    Column("failures", Integer, nullable=False),
    Column("findings", Text, nullable=False),
)

Table(
    "documents",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("path", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("conflicted", Integer, nullable=False),
)

Table(
    "scope_texts",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("folded", Text, nullable=False),
)

Table(
    "scope_references",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("json", Text, nullable=False),
)

Table(
    "scope_tags",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("tag", Text, primary_key=True, index=True),
)

Table(
    "scope_links",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("target", Text, primary_key=True, index=True),
)

Table(
    "roadmap_entries",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("folder", Text, nullable=False),
    Column("sort_key", Text, nullable=False),
    Column("bullet", Text, nullable=False),
    Column("section", Text),
    Column("phase", Text),
    Column("phase_description", Text),
    Column("tier", Text),
    Index("ix_roadmap_entries_folder", "folder", "sort_key"),
)

Table(
    "transitions",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("event", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("at", Text, nullable=False),
    Column("lead_seconds", Float),
    Column("cycle_seconds", Float),
    Index("ix_transitions_kind", "kind", "at", "lead_seconds", "cycle_seconds"),
)

Table(
    "running_scopes",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("actor", Text, index=True),
    Column("session", Text, index=True),
    Column("worktree", Text, index=True),
    Column("fence", Text, nullable=False),
)

Table(
    "endings",
    metadata,
    Column("stream", Text, nullable=False, index=True),
    Column("event", Text),
    Column("path", Text, nullable=False),
)

Table("unproven_scopes", metadata, Column("stream", Text, primary_key=True))

Table(
    "shelved_events",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("event", Text, primary_key=True),
)

Table(
    "findings",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("domain", Text, nullable=False),
    Column("text", Text, nullable=False),
)

Table(
    "sheets",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("path", Text, nullable=False),
)

Table(
    "decisions",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("path", Text, nullable=False),
    Column("json", Text, nullable=False),
)

Table(
    "roadmaps",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("path", Text, nullable=False),
    Column("json", Text, nullable=False),
)

Table(
    "candidates",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("sort_key", Text, primary_key=True),
    Column("issue", Text, nullable=False),
    Column("standing", Text),
    Column("line", Text, nullable=False),
    Index("ix_candidates_standing", "standing", "issue"),
)

Table(
    "snapshots",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("key", Text),
    Column("state", Text, nullable=False),
    Index("ix_snapshots_key", "key", "stream"),
)

Table(
    "log_lines",
    metadata,
    Column("stream", Text, primary_key=True),
    Column("path", Text, nullable=False),
    Column("key", Text, index=True),
    Column("line", Text, nullable=False),
)

Table(
    "costs",
    metadata,
    Column("stream", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("at", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("ms", Integer),
    Index("ix_costs_kind", "kind", "at", "label", "ms"),
)
