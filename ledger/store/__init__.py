"""The append-only log: envelopes, streams and SQLite."""
