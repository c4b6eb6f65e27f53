"""Services for the ledger as a whole: starting it, checking it, repairing it and moving its events."""
