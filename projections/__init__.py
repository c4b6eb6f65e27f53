"""Pure functions from events to read tables, files and reports."""
