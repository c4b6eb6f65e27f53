"""Reports on what the ledger holds. None of them records an event."""
