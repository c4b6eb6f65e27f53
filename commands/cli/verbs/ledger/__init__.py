"""The `ledger:` verbs, one to a module."""
