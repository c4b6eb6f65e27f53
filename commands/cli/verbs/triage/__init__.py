"""The `triage:` verbs, one to a module."""
