"""The unit of work: opening a ledger, and committing one command's events and file writes together."""
