CREATE TABLE alembic_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);

CREATE TABLE candidates (
    stream TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    issue TEXT NOT NULL,
    standing TEXT,
    line TEXT NOT NULL,
    PRIMARY KEY (stream, sort_key)
);

CREATE TABLE costs (
    stream TEXT NOT NULL,
    kind TEXT NOT NULL,
    at TEXT NOT NULL,
    label TEXT NOT NULL,
    ms INTEGER
);

CREATE TABLE decisions (
    stream TEXT NOT NULL,
    path TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE documents (
    stream TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    conflicted INTEGER NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE due_writes (
    number INTEGER NOT NULL,
    checkout TEXT NOT NULL,
    command TEXT NOT NULL,
    path TEXT NOT NULL,
    content BLOB,
    replaces TEXT,
    "offset" INTEGER,
    awaits TEXT,
    PRIMARY KEY (number)
);

CREATE TABLE endings (
    stream TEXT NOT NULL,
    event TEXT,
    path TEXT NOT NULL
);

CREATE TABLE event_files (
    name TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (name, position)
)
 WITHOUT ROWID;

CREATE TABLE event_origins (
    position INTEGER NOT NULL,
    origin INTEGER NOT NULL,
    PRIMARY KEY (position, origin)
)
 WITHOUT ROWID;

CREATE TABLE events (
    position INTEGER NOT NULL,
    id TEXT NOT NULL,
    stream TEXT NOT NULL,
    type TEXT NOT NULL,
    at TEXT NOT NULL,
    actor TEXT,
    session TEXT,
    command TEXT NOT NULL,
    envelope TEXT NOT NULL,
    data TEXT,
    chain TEXT NOT NULL,
    PRIMARY KEY (position),
    UNIQUE (id)
);

CREATE TABLE findings (
    stream TEXT NOT NULL,
    id TEXT NOT NULL,
    domain TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (stream, id)
);

CREATE TABLE instance (
    id TEXT NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE known_findings (
    stream TEXT NOT NULL,
    status TEXT NOT NULL,
    kind TEXT NOT NULL,
    at TEXT NOT NULL,
    json TEXT NOT NULL
);

CREATE TABLE log_lines (
    stream TEXT NOT NULL,
    path TEXT NOT NULL,
    "key" TEXT,
    line TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE memos (
    checkout TEXT NOT NULL,
    "key" TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (checkout, "key")
);

CREATE TABLE origins (
    id INTEGER NOT NULL,
    via TEXT NOT NULL,
    branch TEXT,
    branch_created TEXT,
    checkout TEXT,
    worktree TEXT,
    PRIMARY KEY (id)
);

CREATE TABLE periods (
    stream TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at TEXT NOT NULL,
    ended_at TEXT
);

CREATE TABLE reviews (
    stream TEXT NOT NULL,
    worked_at TEXT NOT NULL,
    failed_at TEXT,
    failures INTEGER NOT NULL,
    findings TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE roadmap_entries (
    stream TEXT NOT NULL,
    folder TEXT NOT NULL,
    sort_key TEXT NOT NULL,
    bullet TEXT NOT NULL,
    section TEXT,
    phase TEXT,
    phase_description TEXT,
    tier TEXT,
    PRIMARY KEY (stream)
);

CREATE TABLE roadmaps (
    stream TEXT NOT NULL,
    path TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE running_scopes (
    stream TEXT NOT NULL,
    actor TEXT,
    session TEXT,
    worktree TEXT,
    fence TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE scope_links (
    stream TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (stream, kind, target)
);

CREATE TABLE scope_references (
    stream TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE scope_tags (
    stream TEXT NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (stream, tag)
);

CREATE TABLE scope_texts (
    stream TEXT NOT NULL,
    folded TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE scopes (
    stream TEXT NOT NULL,
    path TEXT NOT NULL,
    folder TEXT NOT NULL,
    status TEXT NOT NULL,
    title TEXT NOT NULL,
    plan_id TEXT,
    rank INTEGER,
    stamped_at TEXT NOT NULL,
    digest TEXT NOT NULL,
    conflicted INTEGER NOT NULL,
    short_id TEXT NOT NULL,
    first_name TEXT NOT NULL,
    queue_key TEXT NOT NULL,
    priority TEXT,
    assignee TEXT,
    due TEXT,
    since TEXT NOT NULL,
    worked_at TEXT NOT NULL,
    changed_at TEXT NOT NULL,
    holder_actor TEXT,
    holder_session TEXT,
    holder_worktree TEXT,
    block_reason TEXT,
    PRIMARY KEY (stream)
);

CREATE TABLE search_numbers (
    number INTEGER NOT NULL,
    stream TEXT NOT NULL,
    PRIMARY KEY (number),
    UNIQUE (stream)
);

CREATE TABLE sheets (
    stream TEXT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE shelved_events (
    stream TEXT NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (stream, event)
);

CREATE TABLE snapshots (
    stream TEXT NOT NULL,
    "key" TEXT,
    state TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TABLE transitions (
    stream TEXT NOT NULL,
    event TEXT NOT NULL,
    kind TEXT NOT NULL,
    at TEXT NOT NULL,
    lead_seconds FLOAT,
    cycle_seconds FLOAT,
    PRIMARY KEY (stream, event)
);

CREATE TABLE unproven_scopes (
    stream TEXT NOT NULL,
    PRIMARY KEY (stream)
);

CREATE TRIGGER events_no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TRIGGER events_no_replace BEFORE INSERT ON events WHEN EXISTS (SELECT 1 FROM events WHERE id = NEW.id OR position = NEW.position) BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TRIGGER events_no_update BEFORE UPDATE ON events WHEN NOT (
    NEW.data IS NULL AND NEW.position IS OLD.position AND NEW.id IS OLD.id AND NEW.stream IS OLD.stream AND NEW.type IS OLD.type AND NEW.at IS OLD.at AND NEW.actor IS OLD.actor AND NEW.session IS OLD.session AND NEW.command IS OLD.command AND NEW.envelope IS OLD.envelope AND NEW.chain IS OLD.chain AND EXISTS (
        SELECT 1 FROM events WHERE stream = OLD.stream AND type = 'ledger.redacted'
        AND instr(data, '"' || OLD.id || '"')
    )
) BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE INDEX ix_candidates_standing ON candidates (standing, issue);

CREATE INDEX ix_costs_kind ON costs (kind, at, label, ms);

CREATE INDEX ix_costs_stream ON costs (stream);

CREATE INDEX ix_endings_stream ON endings (stream);

CREATE INDEX ix_event_files_position ON event_files (position);

CREATE INDEX ix_event_origins_origin ON event_origins (origin);

CREATE INDEX ix_events_at ON events (at);

CREATE INDEX ix_events_command ON events (command);

CREATE INDEX ix_events_stream ON events (stream);

CREATE INDEX ix_known_findings_status ON known_findings (status, kind, at, stream);

CREATE INDEX ix_known_findings_stream ON known_findings (stream);

CREATE INDEX ix_log_lines_key ON log_lines ("key");

CREATE INDEX ix_periods_stream ON periods (stream);

CREATE INDEX ix_reviews_failed_at ON reviews (failed_at);

CREATE INDEX ix_roadmap_entries_folder ON roadmap_entries (folder, sort_key);

CREATE INDEX ix_running_scopes_actor ON running_scopes (actor);

CREATE INDEX ix_running_scopes_session ON running_scopes (session);

CREATE INDEX ix_running_scopes_worktree ON running_scopes (worktree);

CREATE INDEX ix_scope_links_target ON scope_links (target);

CREATE INDEX ix_scope_tags_tag ON scope_tags (tag);

CREATE INDEX ix_scopes_conflicted ON scopes (conflicted);

CREATE INDEX ix_scopes_due ON scopes (folder, due);

CREATE INDEX ix_scopes_folder ON scopes (folder, status, stamped_at);

CREATE INDEX ix_scopes_plan_id ON scopes (plan_id);

CREATE INDEX ix_scopes_queue ON scopes (folder, queue_key);

CREATE INDEX ix_scopes_short_id ON scopes (short_id);

CREATE INDEX ix_snapshots_key ON snapshots ("key", stream);

CREATE INDEX ix_transitions_kind ON transitions (kind, at, lead_seconds, cycle_seconds);

INSERT INTO alembic_version VALUES ('0003');

