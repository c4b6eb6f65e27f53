"""The `verify:` verbs, one to a module."""
