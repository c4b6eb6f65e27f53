"""The hub's log, its marks and their triggers."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# A row is numbered under its project's lock, which is held until the commit. So a project's rows
# commit in the order of their numbers, whoever inserts them, and a puller's cursor skips none.
NUMBER = """
    CREATE FUNCTION xledger_number() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_advisory_xact_lock(hashtextextended('xledger ' || NEW.project, 0));
        NEW.sequence := nextval('xledger_sequence');
        RETURN NEW;
    END $$
"""
REFUSE = """
    CREATE FUNCTION xledger_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        RAISE EXCEPTION 'events are append-only';
    END $$
"""
REDACT = """
    CREATE FUNCTION xledger_redact() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF NEW.data IS NULL AND to_jsonb(NEW) - 'data' = to_jsonb(OLD) - 'data' AND EXISTS (
            SELECT FROM xledger_events WHERE project = OLD.project AND stream = OLD.stream
            AND type = 'ledger.redacted' AND strpos(data, '"' || OLD.id || '"') > 0
        ) THEN RETURN NEW; END IF;
        RAISE EXCEPTION 'events are append-only';
    END $$
"""


def upgrade() -> None:
    op.create_table(
        "xledger_events",
        sa.Column("project", sa.Text(), primary_key=True),
        sa.Column("sequence", sa.BigInteger(), primary_key=True, server_default="0"),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("id", "stream", "type", "at", "envelope")),
        sa.Column("data", sa.Text()),
        sa.UniqueConstraint("project", "id", name="xledger_events_id"),
    )
    op.create_table("xledger_marks", *(sa.Column(name, sa.Text(), primary_key=True) for name in ("mark", "project")))
    for statement in ("CREATE SEQUENCE xledger_sequence", NUMBER, REFUSE, REDACT):
        op.execute(statement)
    op.execute("CREATE TRIGGER number BEFORE INSERT ON xledger_events FOR EACH ROW EXECUTE FUNCTION xledger_number()")
    op.execute("CREATE TRIGGER redact BEFORE UPDATE ON xledger_events FOR EACH ROW EXECUTE FUNCTION xledger_redact()")
    for changes in ("DELETE OR TRUNCATE ON xledger_events", "UPDATE OR DELETE OR TRUNCATE ON xledger_marks"):
        op.execute(f"CREATE TRIGGER append_only BEFORE {changes} EXECUTE FUNCTION xledger_refuse()")
