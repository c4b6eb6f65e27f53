"""The `scope:` verbs, one to a module."""
