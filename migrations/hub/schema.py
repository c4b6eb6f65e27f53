"""The hub's schema as it stands. A test holds the migrations equal to it."""

from sqlalchemy import BigInteger, Column, MetaData, Table, Text, UniqueConstraint

metadata = MetaData()

events = Table(
    "xledger_events",
    metadata,
    Column("project", Text, primary_key=True),
    Column("sequence", BigInteger, primary_key=True, server_default="0"),
    Column("id", Text, nullable=False),
    Column("stream", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("at", Text, nullable=False),
    Column("envelope", Text, nullable=False),
    Column("data", Text),
    UniqueConstraint("project", "id", name="xledger_events_id"),
    implicit_returning=False,
)

# What a clone with no project name finds its project by.
marks = Table(
    "xledger_marks", metadata, Column("mark", Text, primary_key=True), Column("project", Text, primary_key=True)
)
